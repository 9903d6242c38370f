//! The choice between rounding a problem, which makes it dense, and sampling it as it stands with `rhmc`.

use isotrope_prepare::{Presolved, Unrounded};
use isotrope_riemannian::Rhmc;
use isotrope_walks::{BoundWalk, Settings, StepSize, mixes_within};

use crate::{Control, Error, Goal, Options, OracleError, Problem, Rounding};

/// Below this dimension, rounding takes about a second at most, and the dense walks are faster.
const LEAST_DIMENSION: usize = 2000;
/// No law has been seen to take `rhmc` fewer steps for an effective sample.
const FEWEST_STEPS: f64 = 12.0;

/// A problem that is ready for `rhmc`.
pub(crate) struct Sparse {
    pub problem: Unrounded,
    pub walk: Rhmc<'static>,
}

impl Sparse {
    pub fn bound(&self) -> BoundWalk<'_> {
        BoundWalk { name: Rhmc::FACTORY.name, walk: Box::new(&self.walk) }
    }
}

/// The sparse form, if `rhmc` was asked for, or if `auto` was and `rhmc` is the only way or the faster one.
pub(crate) fn choose(
    problem: &Problem,
    presolved: &Presolved<'_>,
    (options, settings): (&Options, &Settings),
    control: &Control<'_>,
) -> Result<Option<Sparse>, Error> {
    let (dense, asked) = (presolved.dense_size(), |name: &str| options.walk.eq_ignore_ascii_case(name));
    let needed = asked(Rhmc::FACTORY.name) || (asked("auto") && dense.check().is_err());
    // A thinning or a step size that is given with `auto` is meant for the billiard.
    let free = settings.thinning.is_none() && !matches!(settings.step_size, StepSize::Fixed(_));
    let worth_trying =
        asked("auto") && free && options.rounding == Rounding::Auto && dense.dimension >= LEAST_DIMENSION;
    let Some(problem) =
        (dense.dimension > 0 && (needed || worth_trying)).then(|| Unrounded::new(problem, presolved)).flatten()
    else {
        return Ok(None);
    };
    let walk = match Rhmc::new(&problem.law, control).map_err(isotrope_walks::WalkError::from)? {
        Ok(walk) => walk,
        Err(error) if needed => return Err(OracleError(error.into()).into()),
        Err(_) => return Ok(None),
    };
    let (Goal::Draws(ess) | Goal::Ess(ess)) = settings.goal;
    let budget = dense.work(ess.max(400)) / ess.max(400) as f64;
    let sparse = Sparse { problem, walk };
    let chosen = needed
        || (FEWEST_STEPS * (sparse.walk.step_work() as f64) < budget
            && mixes_within(&sparse.walk, sparse.bound(), budget, settings.seed, control)?);
    Ok(chosen.then_some(sparse))
}
