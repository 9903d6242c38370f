//! Fixed-point iteration with Anderson's acceleration, which every implicit equation of this crate is solved by.
//!
//! Each step is corrected along the last few, so far as they show how the corrections respond. A preconditioner that
//! is off by a factor of two or three in a few directions then costs a few more iterations, not divergence.
//!
//! **Reference.** Walker and Ni, "Anderson acceleration for fixed-point iterations", SIAM J. Numer. Anal. 49(4), 2011.

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::{add_scaled, dot};
use isotrope_oracles::OracleError;

/// The steps that are remembered.
const DEPTH: usize = 6;
const MOST_ITERATIONS: usize = 50;
/// The iteration has failed once a correction is this many times longer than the shortest so far.
const DIVERGED: f64 = 30.0;

/// What an equation says about a guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guess {
    /// It is near enough to the solution.
    Solves,
    /// It needs the correction that has been written.
    Misses,
    /// The equation has no meaning there.
    Outside,
}

impl Guess {
    pub fn judged(correction: &[f64], tolerance: f64) -> Self {
        if dot(correction, correction) <= tolerance * tolerance { Self::Solves } else { Self::Misses }
    }
}

/// The numbers of workspace for so many unknowns.
pub(crate) fn workspace_length(unknowns: usize) -> usize {
    (2 * DEPTH + 3) * Lanes::padded(unknowns)
}

/// Iterates from the given `unknowns`, which are padded. `correct(unknowns, correction)` judges a guess; the last one
/// that it has seen is the result. Gives `Misses` if the iteration does not converge.
pub(crate) fn solve(
    unknowns: &mut [f64],
    workspace: &mut [f64],
    mut correct: impl FnMut(&[f64], &mut [f64]) -> Result<Guess, OracleError>,
) -> Result<Guess, OracleError> {
    let length = unknowns.len();
    let (correction, rest) = workspace.split_at_mut(length);
    // The last correction with the guess that it gave, and earlier changes of both. The changes of the correction are
    // kept orthonormal, which makes the least-squares fit a sum of projections.
    let (last, history) = rest.split_at_mut(2 * length);
    let (mut shortest, mut stored) = (f64::INFINITY, 0);
    correction.fill(0.0);
    for iteration in 0..MOST_ITERATIONS {
        let guess = correct(unknowns, correction)?;
        let square = dot(correction, correction);
        if guess != Guess::Misses || square.is_nan() || square > DIVERGED * DIVERGED * shortest {
            return Ok(guess);
        }
        shortest = shortest.min(square);
        add_scaled(unknowns, 1.0, correction);
        if iteration > 0 {
            add_scaled(&mut last[..length], -1.0, correction);
            add_scaled(&mut last[length..], -1.0, unknowns);
            let (slot, before) = (stored % DEPTH, dot(&last[..length], &last[..length]));
            for (_, earlier) in
                history.chunks_exact(2 * length).take(stored.min(DEPTH)).enumerate().filter(|pair| pair.0 != slot)
            {
                add_scaled(last, -dot(&last[..length], earlier), earlier);
            }
            let square = dot(&last[..length], &last[..length]);
            // A change that the others nearly explain would only amplify what is not linear.
            if square > 1e-8 * before {
                let scale = square.sqrt().recip();
                history[2 * slot * length..].iter_mut().zip(&*last).for_each(|(kept, change)| *kept = scale * change);
                stored += 1;
            }
        }
        last[..length].copy_from_slice(correction);
        last[length..].copy_from_slice(unknowns);
        for earlier in history.chunks_exact((2 * length).max(1)).take(stored.min(DEPTH)) {
            add_scaled(unknowns, -dot(correction, earlier), &earlier[length..]);
        }
    }
    Ok(Guess::Misses)
}
