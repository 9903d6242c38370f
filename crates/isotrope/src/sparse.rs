//! The choice between rounding a problem, which makes it dense, and sampling it as it stands.

use isotrope_prepare::{Charted, Maps, Presolved, Unrounded};
use isotrope_riemannian::Rhmc;
use isotrope_walks::{
    BoundWalk, Coordinate, Settings, Space, SparseCoordinate, StepSize, Walk, WalkError, mixes_within,
};

use crate::{Control, Error, Goal, Options, OracleError, Problem, Rounding};

/// Below this dimension, rounding takes about a second at most.
const LEAST_DIMENSION: usize = 2000;
/// The fewest steps that `rhmc` has been seen to take for an effective sample, and about the usual number.
const RHMC_STEPS: (f64, f64) = (12.0, 40.0);
/// The coordinate walk is given up once an effective sample takes more sweeps than this.
const MOST_SWEEPS: f64 = 300.0;

/// A walk that is its own space.
pub(crate) trait SparseWalk: Walk + Space + Send {}

impl<W: Walk + Space + Send> SparseWalk for W {}

/// A problem that is ready for a walk that needs no rounding.
pub(crate) struct Sparse {
    name: &'static str,
    pub walk: Box<dyn SparseWalk>,
    pub maps: Maps,
    /// That of a step of `rhmc`, or of a sweep.
    work: f64,
}

impl Sparse {
    fn by_rhmc(
        problem: &Problem,
        presolved: &Presolved<'_>,
        needed: bool,
        control: &Control<'_>,
    ) -> Result<Option<Self>, Error> {
        let Some(Unrounded { law, maps }) = Unrounded::new(problem, presolved) else { return Ok(None) };
        match Rhmc::new(&law, control).map_err(WalkError::from)? {
            Ok(walk) => {
                Ok(Some(Self { name: Rhmc::FACTORY.name, work: walk.step_work() as f64, walk: Box::new(walk), maps }))
            }
            Err(error) if needed => Err(OracleError(error.into()).into()),
            Err(_) => Ok(None),
        }
    }

    fn by_coordinates(problem: &Problem, presolved: &Presolved<'_>) -> Option<Self> {
        let Charted { rows, limits, maps } = Charted::new(problem, presolved)?;
        let walk = SparseCoordinate::new(rows, limits);
        Some(Self { name: Coordinate::FACTORY.name, work: walk.sweep_work() as f64, walk: Box::new(walk), maps })
    }

    /// The sparse form for the walk of this name, if it has one for the problem.
    pub fn named(
        name: &str,
        problem: &Problem,
        presolved: &Presolved<'_>,
        control: &Control<'_>,
    ) -> Result<Option<Self>, Error> {
        match name.to_lowercase() {
            _ if presolved.findings().dimension == 0 => Ok(None),
            name if name == Rhmc::FACTORY.name => Self::by_rhmc(problem, presolved, true, control),
            name if name == Coordinate::FACTORY.name => Ok(Self::by_coordinates(problem, presolved)),
            _ => Ok(None),
        }
    }

    pub fn bound(&self) -> BoundWalk<'_> {
        BoundWalk { name: self.name, walk: Box::new(&*self.walk) }
    }
}

/// The sparse form, if it was asked for, or if it is the only way or the faster one.
pub(crate) fn choose(
    problem: &Problem,
    presolved: &Presolved<'_>,
    (options, settings): (&Options, &Settings),
    control: &Control<'_>,
) -> Result<Option<Sparse>, Error> {
    let (dense, asked) = (presolved.dense_size(), |name: &str| options.walk.eq_ignore_ascii_case(name));
    let needed = dense.check().is_err();
    if asked(Rhmc::FACTORY.name) || (needed && !asked("auto")) {
        return Sparse::named(&options.walk, problem, presolved, control);
    }
    // A thinning or a step size that is given with `auto` is meant for the billiard, or else for `rhmc`.
    let free = settings.thinning.is_none() && !matches!(settings.step_size, StepSize::Fixed(_));
    if !(needed || (asked("auto") && free && options.rounding == Rounding::Auto && dense.dimension >= LEAST_DIMENSION))
    {
        return Ok(None);
    }
    let (Goal::Draws(ess) | Goal::Ess(ess)) = settings.goal;
    let budget = if needed { f64::INFINITY } else { dense.work(ess.max(400)) / ess.max(400) as f64 };
    let mixes = |sparse: &Sparse, budget| mixes_within(&*sparse.walk, sparse.bound(), budget, settings.seed, control);
    let rhmc = Sparse::by_rhmc(problem, presolved, needed, control);
    let to_beat = if let Ok(Some(rhmc)) = &rhmc { budget.min(RHMC_STEPS.1 * rhmc.work) } else { budget };
    if let Some(sparse) = free.then(|| Sparse::by_coordinates(problem, presolved)).flatten()
        && mixes(&sparse, to_beat.min(MOST_SWEEPS * sparse.work))?
    {
        return Ok(Some(sparse));
    }
    let Some(rhmc) = rhmc? else { return Ok(None) };
    Ok((needed || (RHMC_STEPS.0 * rhmc.work < budget && mixes(&rhmc, budget)?)).then_some(rhmc))
}
