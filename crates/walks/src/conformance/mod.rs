//! The tests that every walk must pass. One call runs them all, on every [`Case`] that the walk says it fits.
//!
//! | Test | What must hold |
//! | --- | --- |
//! | Repeatability | A chain's path depends on its own state alone, not on its neighbours or on how steps are batched. |
//! | Staying inside | No chain leaves the set, by a description of it that the walk never sees. |
//! | Invariance | Chains that start from exact draws keep the law, at two step sizes, and do move. |
//! | Moments | A tuned run converges, and has the moments of exact draws. |
//!
//! The statistics are all first and second moments, and the shares of points near the boundary. The chance that a
//! correct walk fails any test is about 1 in 1,000, and seeds are fixed. Two cases run long enough to show a bias of 2%.
//! A walk whose steps take more than a few microseconds gets shorter runs, by its counted work.
//!
//! ```no_run
//! use isotrope_walks::{BallWalk, conformance};
//!
//! let served = conformance::check(BallWalk::FACTORY).unwrap();
//! assert!(served.contains(&"triangle"));
//! ```

mod case;
mod cases;
mod statistics;

pub use case::Case;
pub use cases::cases;
use isotrope_oracles::{Control, Projection};
use rayon::prelude::*;
use statistics::{Estimates, describe};

use crate::{BoundWalk, Chain, Fit, Goal, Settings, Status, Walk, WalkFactory, run};

/// A difference of this many standard errors arises by chance about once in ten million comparisons.
const MOST_STANDARD_ERRORS: f64 = 5.5;
/// The chains of the invariance test, the steps of each, and the share that must have moved.
const STARTS: usize = 12_000;
const STEPS: u64 = 6;
const LEAST_MOVED: f64 = 0.25;
/// The work of a step, about 3 µs, past which the runs are cut in proportion, and the most that they are cut by.
const COSTLY: (f64, f64) = (20_000.0, 24.0);
/// Multiples of the first step size. At the larger, rejections are common.
const STEP_SIZES: [f64; 2] = [1.0, 2.5];
/// Stretches of each chain of the long run, whose means are nearly independent.
const BATCHES: usize = 16;

/// The first test that a walk has failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {walk} walk fails the {test} test on the case `{case}`: {detail}")]
pub struct Failure {
    /// The walk's name.
    pub walk: &'static str,
    /// The case's name.
    pub case: &'static str,
    /// `set-up`, `repeatability`, `inside`, `invariance` or `moments`.
    pub test: &'static str,
    /// What was seen.
    pub detail: String,
}

/// A test's name, and what it saw.
type Fault = (&'static str, String);

/// Tests a walk on the standard [`cases()`], and gives the names of those that it fits. It must fit one.
pub fn check(factory: WalkFactory) -> Result<Vec<&'static str>, Failure> {
    check_on(factory, cases())
}

/// The same on any cases.
pub fn check_on(factory: WalkFactory, cases: &[Case]) -> Result<Vec<&'static str>, Failure> {
    let fitting: Vec<_> = cases.iter().filter(|case| (factory.fit)(case.target()) != Fit::Unable).collect();
    let failure = |case, (test, detail): Fault| Failure { walk: factory.name, case, test, detail };
    if fitting.is_empty() {
        return Err(failure("any", ("set-up", "it fits none".into())));
    }
    fitting
        .into_iter()
        .map(|case| check_case(factory, case).map(|()| case.name()).map_err(|fault| failure(case.name(), fault)))
        .collect()
}

fn check_case(factory: WalkFactory, case: &Case) -> Result<(), Fault> {
    let walk = (factory.bind)(case.target()).map_err(during("set-up"))?;
    let cut = (repeats(&*walk, case)? / COSTLY.0).clamp(1.0, COSTLY.1);
    let sizes = if walk.first_step_size().is_some() { &STEP_SIZES[..] } else { &STEP_SIZES[..1] };
    for multiple in sizes {
        keeps_the_law(&*walk, case, multiple * walk.first_step_size().unwrap_or(0.0), (STARTS as f64 / cut) as usize)?;
    }
    has_the_moments(
        BoundWalk { name: factory.name, walk },
        case,
        ((case.ess() as f64 / cut / cut.sqrt()) as usize).max(1000),
    )
}

fn during<E: ToString>(test: &'static str) -> impl Fn(E) -> Fault {
    move |error| (test, error.to_string())
}

/// Gives the work of a step.
fn repeats(walk: &dyn Walk, case: &Case) -> Result<f64, Fault> {
    const TEST: &str = "repeatability";
    let step_size = walk.first_step_size().unwrap_or(0.0);
    let mut together = [0, 1, 2].map(|k| Chain::new(case.exact_cursor(k), walk.memory(), 1, k as u64));
    let mut apart = together.clone();
    let tally = walk.steps(&mut together, step_size, 100).map_err(during(TEST))?;
    for chain in apart.iter_mut().rev() {
        (0..100).try_for_each(|_| walk.step(chain, step_size).map(drop)).map_err(during(TEST))?;
    }
    let differs = |(a, b): (&Chain, &Chain)| a.cursor != b.cursor || a.rng != b.rng;
    if together.iter().zip(&apart).any(differs) {
        Err((TEST, "equal chains took different paths".into()))
    } else {
        Ok(tally.work as f64 / tally.steps as f64)
    }
}

/// The ends of short chains from exact starts are independent, so this test is exact and mixing plays no part.
fn keeps_the_law(walk: &dyn Walk, case: &Case, step_size: f64, starts: usize) -> Result<(), Fault> {
    let (target, memory) = (case.target(), walk.memory());
    let change = |index: usize| {
        let mut chain = [Chain::new(case.exact_cursor(index), memory.clone(), 2, index as u64)];
        let start = target.point(&chain[0].cursor);
        walk.steps(&mut chain, step_size, STEPS).map_err(during("invariance"))?;
        let end = target.point(&chain[0].cursor);
        let changes =
            statistics_inside(case, &end)?.into_iter().zip(case.statistics(&start)).map(|(end, start)| end - start);
        Ok((changes.collect(), start != end))
    };
    let (changes, moved): (Vec<Vec<f64>>, Vec<bool>) =
        (0..starts).into_par_iter().map(change).collect::<Result<_, Fault>>()?;
    let moved = moved.iter().filter(|&&moved| moved).count() as f64 / starts as f64;
    if moved < LEAST_MOVED {
        return Err((
            "invariance",
            format!("only {:.0}% of the chains moved, at step size {step_size:.3}", 100.0 * moved),
        ));
    }
    judge("invariance", Estimates::of(changes.iter()).scores(None), case)
}

fn has_the_moments(walk: BoundWalk<'_>, case: &Case, ess: usize) -> Result<(), Fault> {
    let (target, settings) = (case.target(), Settings { goal: Goal::Ess(ess), seed: 3, ..Settings::default() });
    let series = target.readout_units().1.len();
    let run = run(target, &Projection::identity(series), &[walk], &settings, &Control::default())
        .map_err(during("moments"))?;
    if run.status != Status::Converged {
        return Err(("moments", format!("the run did not converge; its ESS is {:.0}", run.verdict.min_ess)));
    }
    let length = run.draws.chain_lengths()[0] / BATCHES;
    let batch_mean = |batch: usize| {
        let draw = |t: usize| {
            (0..series).map(|k| run.draws.value(batch / BATCHES, batch % BATCHES * length + t, k)).collect::<Vec<_>>()
        };
        let all =
            (0..length).map(|t| statistics_inside(case, &target.point_of(&draw(t)))).collect::<Result<Vec<_>, _>>()?;
        Ok(Estimates::of(all.iter()).means)
    };
    let means = (0..settings.chains * BATCHES).into_par_iter().map(batch_mean).collect::<Result<Vec<_>, Fault>>()?;
    judge("moments", Estimates::of(means.iter()).scores(Some(case.exact_moments())), case)
}

fn statistics_inside(case: &Case, point: &[f64]) -> Result<Vec<f64>, Fault> {
    if case.nearly_holds(point) {
        Ok(case.statistics(point))
    } else {
        Err(("inside", format!("a chain reached {point:?}")))
    }
}

fn judge(test: &'static str, scores: Vec<f64>, case: &Case) -> Result<(), Fault> {
    let worst = scores.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
    match worst.filter(|worst| worst.1 > MOST_STANDARD_ERRORS) {
        None => Ok(()),
        Some((index, score)) => {
            Err((test, format!("{} is off by {score:.1} standard errors", describe(case.target().dimension(), index))))
        }
    }
}
