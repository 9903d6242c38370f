//! Gauss collocation: on each step, the polynomial whose slope is right at the Gauss-Legendre nodes.
//!
//! With `s` nodes the order is `2 s`. The method is symmetric in time, and keeps volume in a Hamiltonian system, which
//! is what lets a Metropolis filter use it.
//!
//! **Reference.** Hairer, Lubich and Wanner, "Geometric numerical integration", 2006, section II.1.

use isotrope_linalg_kernels::{Lanes, gauss_legendre};
use isotrope_oracles::{Answer, OracleError};

use crate::anderson::{self, Guess};

const MOST_ORDER: usize = 24;
const MOST_STEPS: usize = 100_000;
/// The equations of a step are solved to this share of the tolerance, but no closer than rounding allows.
const SOLVED: (f64, f64) = (0.01, 4e-15);

/// Why an equation has no solution here.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OdeError {
    /// There is no such method, or no such tolerance or span.
    #[error(
        "collocation needs an even order from 2 to {MOST_ORDER}, a finite span, and a positive tolerance or number of steps"
    )]
    BadSetting,
    /// The right-hand side has no value on the way.
    #[error("the solution leaves the domain of the equation after time {0}")]
    LeftDomain(f64),
    /// The steps are too long for the equation, or have become too short to go on.
    #[error("collocation does not converge after time {0}; the solution may blow up there, or the steps are too few")]
    NoConvergence(f64),
    /// The right-hand side has failed.
    #[error(transparent)]
    Oracle(#[from] OracleError),
}

/// How the span is cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Steps {
    /// Into so many equal steps.
    Fixed(usize),
    /// So that the error of each step is at most this share of `1 + |y|`, in each component. It is estimated by
    /// comparing with two half steps.
    Tolerance(f64),
}

/// The method of one order.
///
/// ```
/// use isotrope_riemannian::{Collocation, Steps};
///
/// let swing = |_: f64, y: &[f64], slope: &mut [f64]| {
///     slope.copy_from_slice(&[y[1], -y[0]]);
///     true
/// };
/// let mut y = [0.0, 1.0];
/// Collocation::new(8)?.solve(swing, &mut y, (0.0, 10.0), Steps::Tolerance(1e-12))?;
/// assert!((y[0] - 10f64.sin()).abs() < 1e-11);
/// # Ok::<(), isotrope_riemannian::OdeError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Collocation {
    pub(crate) nodes: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    /// For each node, the weights of the integral up to it.
    pub(crate) integrals: Vec<Vec<f64>>,
}

/// `out = start + length * Σ weights[j] * slopes[j]`, for slopes that lie end to end.
pub(crate) fn advance(out: &mut [f64], start: &[f64], length: f64, weights: &[f64], slopes: &[f64]) {
    out.copy_from_slice(start);
    for (weight, slope) in weights.iter().zip(slopes.chunks_exact(start.len().max(1))) {
        out.iter_mut().zip(slope).for_each(|(out, slope)| *out += length * weight * slope);
    }
}

impl Collocation {
    /// The method of the given even order.
    pub fn new(order: usize) -> Result<Self, OdeError> {
        (order.is_multiple_of(2) && (2..=MOST_ORDER).contains(&order))
            .then(|| Self::with_nodes(order / 2))
            .ok_or(OdeError::BadSetting)
    }

    pub(crate) fn with_nodes(count: usize) -> Self {
        let (nodes, weights) =
            gauss_legendre(count).into_iter().map(|(node, weight)| ((1.0 - node) / 2.0, weight / 2.0)).unzip();
        let mut method = Self { nodes, weights, integrals: Vec::new() };
        let integral = |end: f64, j: usize| -> f64 {
            method
                .nodes
                .iter()
                .zip(&method.weights)
                .map(|(node, weight)| end * weight * method.interpolation(end * node)[j])
                .sum()
        };
        method.integrals = method.nodes.iter().map(|&end| (0..count).map(|j| integral(end, j)).collect()).collect();
        method
    }

    /// The weights that give a polynomial's value at `time` from those at the nodes.
    pub(crate) fn interpolation(&self, time: f64) -> Vec<f64> {
        let others = |own: f64| self.nodes.iter().filter(move |&&node| node != own);
        self.nodes.iter().map(|&own| others(own).map(|node| (time - node) / (own - node)).product()).collect()
    }

    /// Solves `y' = f(t, y)` over the `span`, from the given `state` to the final one. `slope(t, y, out)` writes `f`, or
    /// gives false where that has no value. Gives the number of steps. After a failure, `state` is the last good one.
    pub fn solve<A: Answer<bool>>(
        &self,
        mut slope: impl FnMut(f64, &[f64], &mut [f64]) -> A,
        state: &mut [f64],
        (mut time, end): (f64, f64),
        steps: Steps,
    ) -> Result<usize, OdeError> {
        let (tolerance, mut length) = match steps {
            Steps::Fixed(count) if count > 0 => (0.0, (end - time) / count as f64),
            Steps::Tolerance(tolerance) if tolerance > 0.0 => (tolerance.max(SOLVED.1), end - time),
            _ => return Err(OdeError::BadSetting),
        };
        if !length.is_finite() {
            return Err(OdeError::BadSetting);
        }
        let mut step = |time: f64, length: f64, start: &[f64]| {
            self.step(
                &mut |t, y, out| slope(t, y, out).into_result(),
                (time, length),
                start,
                (SOLVED.0 * tolerance).max(SOLVED.1),
            )
        };
        if let Steps::Fixed(count) = steps {
            for done in 0..count {
                let next = step(time + done as f64 * length, length, state)?;
                state.copy_from_slice(&next);
            }
            return Ok(count);
        }
        let (order, mut taken) = (2 * self.nodes.len() as i32, 0);
        while time != end {
            let last = length.abs() >= (end - time).abs();
            length = if last { end - time } else { length };
            let attempt = step(time, length, state).and_then(|whole| {
                let middle = step(time, length / 2.0, state)?;
                let halves = step(time + length / 2.0, length / 2.0, &middle)?;
                let difference =
                    whole.iter().zip(&halves).map(|(a, b)| (a - b).abs() / (1.0 + b.abs())).fold(0.0, f64::max);
                Ok((difference / tolerance, halves))
            });
            let hopeless = time + length / 8.0 == time || taken == MOST_STEPS;
            match attempt {
                Err(OdeError::LeftDomain(_) | OdeError::NoConvergence(_)) if !hopeless => length /= 2.0,
                Err(error) => return Err(error),
                Ok(_) if hopeless && !last => return Err(OdeError::NoConvergence(time)),
                Ok((error, next)) => {
                    if error <= 1.0 {
                        state.copy_from_slice(&next);
                        (time, taken) = (if last { end } else { time + length }, taken + 1);
                    }
                    length *= (0.85 * error.powf(-1.0 / f64::from(order + 1))).clamp(0.2, 2.0);
                }
            }
        }
        Ok(taken)
    }

    /// The end of one step. The unknowns are the slopes at the nodes times the length, as shares of `1 + |y|`.
    fn step(
        &self,
        slope: &mut impl FnMut(f64, &[f64], &mut [f64]) -> Result<bool, OracleError>,
        (time, length): (f64, f64),
        start: &[f64],
        tolerance: f64,
    ) -> Result<Vec<f64>, OdeError> {
        let (n, count) = (start.len(), start.len() * self.nodes.len());
        let units: Vec<_> = start.iter().map(|y| 1.0 + y.abs()).cycle().take(count).collect();
        let [mut unknowns, mut workspace] =
            [count, anderson::workspace_length(count)].map(|length| Lanes::filled(length, 0.0));
        let (mut moves, mut stage) = (vec![0.0; count], vec![0.0; n]);
        let outcome = anderson::solve(&mut unknowns, &mut workspace, |unknowns, correction| {
            moves
                .iter_mut()
                .zip(unknowns.iter().zip(&units))
                .for_each(|(moved, (unknown, unit))| *moved = unknown * unit);
            for (i, (node, integral)) in self.nodes.iter().zip(&self.integrals).enumerate() {
                advance(&mut stage, start, 1.0, integral, &moves);
                if !slope(time + node * length, &stage, &mut correction[i * n..][..n])? {
                    return Ok(Guess::Outside);
                }
            }
            (0..count).for_each(|k| correction[k] = length * correction[k] / units[k] - unknowns[k]);
            let largest = unknowns.iter().fold(1.0, |largest: f64, unknown| largest.max(unknown.abs()));
            Ok(Guess::judged(correction, tolerance * largest * (count as f64).sqrt()))
        })?;
        advance(&mut stage, start, 1.0, &self.weights, &moves);
        match outcome {
            Guess::Solves => Ok(stage),
            Guess::Misses => Err(OdeError::NoConvergence(time)),
            Guess::Outside => Err(OdeError::LeftDomain(time)),
        }
    }
}
