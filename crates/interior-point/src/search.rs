//! The search for an interior point, by an infeasible method with no objective.
//!
//! The residual of `A x = b` is made to fall at the same rate as the barrier weight. A slack that keeps falling with
//! them is suspected of being zero on the whole set (Tapia's indicator), and [`certify`] settles the suspicion.

use isotrope_linalg_kernels::Wide;
use isotrope_oracles::{Control, Side, Stage};

use crate::certificate::{Certificate, certify};
use crate::independent::Independent;
use crate::iterate::{Directions, Iterate, MOST_CLEAN_STEPS, Step};
use crate::start::starting_point;
use crate::{Interior, SolverError, System};

const MOST_ITERATIONS: usize = 400;
/// A path stalls when the set lies far beyond its start. Each further attempt starts this much farther from the
/// bounds, and waits twice as long before it gives up.
const WIDENING: f64 = 1e6;
const ATTEMPTS: i32 = 5;
const FIRST_PATIENCE: usize = 20;
/// The point is interior once the whole residual can go at the cost of at most this share of any slack.
const SAFE_SHRINKAGE: f64 = 0.9;
/// A slack is suspect if it shrinks by this share of the fastest one's rate.
const SUSPECT: f64 = 0.3;
/// A proof is tried whenever the suspects stay the same, and at least this often.
const PROOF_INTERVAL: usize = 6;

/// What ends a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Any [`Finding`].
    AnyProof,
    /// Anything but [`Finding::Flat`]: for a set that is known to be empty, to learn why.
    Conflict,
}

/// What a search has proved.
#[derive(Clone, Debug)]
pub enum Finding {
    /// A point lies strictly inside all bounds.
    Interior(Interior),
    /// Some bounds hold with equality on the whole set. Fix those columns and search again.
    Flat {
        /// The columns, and the bounds that they sit on.
        tight: Vec<(usize, Side)>,
        /// Where the search stood, as a start for the next one.
        point: Vec<Wide>,
    },
    /// The set is empty: for these multipliers `y` of the rows, `(Aᵀy) · x > y · b` throughout the bounds.
    Empty(Vec<f64>),
}

/// Finds out whether `system` has an interior. It may be unbounded. A `start` that is not strictly inside the bounds
/// is moved there.
pub fn search(
    system: &System,
    mut start: Option<Vec<Wide>>,
    goal: Goal,
    control: &Control<'_>,
) -> Result<Finding, SolverError> {
    let independent = match Independent::new(system, control)? {
        Ok(independent) => independent,
        Err(multipliers) => return Ok(Finding::Empty(multipliers)),
    };
    let (columns, sizes) = (&independent.columns, &independent.sizes);
    for attempt in 0..ATTEMPTS {
        let mut x = starting_point(system, columns, sizes, WIDENING.powi(attempt));
        for ((x, given), (lower, upper)) in x.iter_mut().zip(start.take().unwrap_or_default()).zip(&system.bounds) {
            if Wide::from(lower.value) < given && given < Wide::from(upper.value) {
                *x = given;
            }
        }
        let fenced = independent.fenced(&x);
        let mut iterate = Iterate::new(&fenced, sizes, &[], x, 1.0)?;
        match follow_path(&mut iterate, goal, FIRST_PATIENCE << attempt, control) {
            Err(SolverError::Undecided) => {}
            Err(error) => return Err(error),
            Ok(None) => return Ok(Finding::Interior(Interior::new(independent.system, iterate.x, sizes.clone()))),
            Ok(Some(Certificate::Flat(tight))) => return Ok(Finding::Flat { tight, point: iterate.x }),
            Ok(Some(Certificate::Empty(multipliers))) => return Ok(Finding::Empty(independent.spread(&multipliers))),
        }
    }
    Err(SolverError::Undecided)
}

/// Gives no certificate if it has brought `iterate` to an interior point. It gives up if the residual fails to halve
/// in `patience` iterations.
fn follow_path(
    iterate: &mut Iterate<'_>,
    goal: Goal,
    patience: usize,
    control: &Control<'_>,
) -> Result<Option<Certificate>, SolverError> {
    // This pull makes the start a centre, and gives an unbounded set a centre at all.
    let (no_cost, pull) = (vec![0.0; iterate.x.len()], iterate.barrier_descent());
    let (mut mu, mut previous, mut last_halving, mut clean_steps) = (1.0, Vec::new(), (0, 1.0), 0);
    for iteration in 1..=MOST_ITERATIONS {
        control.report(Stage::Presolve, None);
        let directions = iterate.directions(&no_cost, &pull, control)?;
        let to_feasible = iterate.step(&directions, 1.0, 0.0);
        let fastest = 1.0 / to_feasible.reach().0;
        if fastest <= SAFE_SHRINKAGE {
            iterate.advance(&to_feasible, (1.0, 0.0))?;
            // A row whose terms are all zero never passes the test, so a few clean steps are proof too.
            clean_steps += 1;
            if clean_steps == MOST_CLEAN_STEPS || iterate.meets_rows() {
                return Ok(None);
            }
            continue;
        }
        clean_steps = 0;

        let shrinking = iterate
            .walls
            .iter()
            .filter(|wall| -wall.sign() * directions.affine.step[wall.column] >= SUSPECT * fastest * wall.slack);
        let suspects: Vec<_> = shrinking.copied().collect();
        let columns: Vec<_> = suspects.iter().map(|wall| wall.column).collect();
        if columns == previous || iteration % PROOF_INTERVAL == 0 {
            let multipliers: Vec<_> = directions.affine.multipliers.iter().map(|y| -y).collect();
            match certify(iterate.system, &iterate.scales(), &suspects, &multipliers, control)? {
                Certificate::Flat(tight) if tight.is_empty() || goal == Goal::Conflict => {}
                certificate => return Ok(Some(certificate)),
            }
        }
        previous = columns;

        let (step, length, centring) = choose_step(iterate, &directions, mu);
        iterate.advance(&step, (length, length))?;
        mu *= 1.0 - length * (1.0 - centring);
        if mu < 0.5 * last_halving.1 {
            last_halving = (iteration, mu);
        } else if iteration > last_halving.0 + patience {
            break;
        }
    }
    Err(SolverError::Undecided)
}

/// The boldest step that keeps the point near the path, with its length and the share of `mu` that it aims to keep.
fn choose_step(iterate: &Iterate<'_>, directions: &Directions, mu: f64) -> (Step, f64, f64) {
    let towards = |centring: f64| {
        let step = iterate.step(directions, 1.0 - centring, centring * mu);
        let (primal, dual) = step.lengths(0.9);
        (step, primal.min(dual), centring)
    };
    for centring in [0.01, 0.05, 0.2] {
        let (step, ..) = towards(centring);
        if iterate.products_after(&step, (1.0, 1.0)).all(|product| product >= 0.1 * centring * mu) {
            return (step, 1.0, centring);
        }
    }
    Some(towards(0.2)).filter(|bold| bold.1 >= 0.3).unwrap_or_else(|| towards(0.8))
}
