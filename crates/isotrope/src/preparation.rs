//! From a problem to a round target, or to the reason why there is none.

use std::sync::{Arc, OnceLock};

use isotrope_oracles::{FalseGuarantee, OracleError, Target, Transform};
use isotrope_prepare::{self as prepare, Fitted, PrepareError, Presolved, Reduced, Rounded, runaway_variables};
use isotrope_riemannian::Rhmc;
use isotrope_walks::{Roundness, WalkError, is_round_enough, round_by_sampling};

use crate::prepared::Plan;
use crate::{Conflict, Control, Density, Error, Findings, Halt, Insight, Options, Problem, Rounding};

/// Rounding measures a density's spread far better than to this factor.
const SPREAD_LENIENCE: f64 = 2.0;

/// What came of a job. Only input that cannot be used is an [`Error`].
#[derive(Clone, Debug)]
pub enum Outcome<T> {
    /// The problem has a law, and this is the result.
    Done(T),
    /// The set has no point. The conflict is empty if it is the bodies that leave no interior.
    Empty(Conflict),
    /// There is no law, because these variables can grow without limit, and the density does not stop them.
    Unbounded(Vec<usize>),
    /// The job was stopped before it had any result.
    Halted(Halt),
}

impl<T> Outcome<T> {
    /// Changes the result, if there is one.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        self.into_result().map_or_else(|none| none, |result| Outcome::Done(change(result)))
    }

    /// The result, or else the same reason for having none.
    pub(crate) fn into_result<U>(self) -> Result<T, Outcome<U>> {
        match self {
            Self::Done(result) => Ok(result),
            Self::Empty(conflict) => Err(Outcome::Empty(conflict)),
            Self::Unbounded(runaway) => Err(Outcome::Unbounded(runaway)),
            Self::Halted(halt) => Err(Outcome::Halted(halt)),
        }
    }

    /// The result, if there is one.
    pub fn done(self) -> Option<T> {
        if let Self::Done(result) = self { Some(result) } else { None }
    }
}

/// What a job needs of a rounded problem.
pub(crate) trait Form: Sized {
    /// The form of a problem that is round as it is.
    fn of_round_body(problem: &Problem) -> Option<(Self, Findings)>;

    fn finish(reduced: &Reduced<'_>, transform: Transform, rounding: Rounding) -> Result<Self, Error>;

    fn of_plan(problem: &Problem, plan: &Plan) -> Result<Self, Error> {
        Self::finish(&plan.reduced(problem)?, plan.fitted.transform.clone(), plan.rounding)
    }
}

impl Form for Arc<Rounded> {
    fn of_round_body(problem: &Problem) -> Option<(Self, Findings)> {
        let rounded = Rounded::of_round_body(problem)?;
        let dimension = rounded.target().dimension();
        let findings =
            Findings { dimension, point: rounded.to_variables(&vec![0.0; dimension]), ..Findings::default() };
        Some((rounded.into(), findings))
    }

    fn finish(reduced: &Reduced<'_>, transform: Transform, rounding: Rounding) -> Result<Self, Error> {
        Ok(reduced.finish(transform, rounding != Rounding::None).into())
    }

    fn of_plan(problem: &Problem, plan: &Plan) -> Result<Self, Error> {
        if let Some(rounded) = plan.rounded.get() {
            return Ok(rounded.clone());
        }
        // Threads that wait for each other here could deadlock the pool, so each may do the work.
        let rounded = Self::finish(&plan.reduced(problem)?, plan.fitted.transform.clone(), plan.rounding)?;
        Ok(plan.rounded.get_or_init(|| rounded).clone())
    }
}

/// For a job that wants only the findings and the plan.
impl Form for () {
    fn of_round_body(problem: &Problem) -> Option<(Self, Findings)> {
        <Arc<Rounded>>::of_round_body(problem).map(|round| ((), round.1))
    }

    fn finish(_: &Reduced<'_>, _: Transform, _: Rounding) -> Result<Self, Error> {
        Ok(())
    }
}

/// A problem that is ready for a job.
pub(crate) struct Ready<F = Arc<Rounded>> {
    pub rounded: F,
    pub findings: Findings,
    pub settled: bool,
    /// If one was followed or is to be kept.
    pub plan: Option<Arc<Plan>>,
}

/// What a problem is prepared for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// They get an insight, and coordinates that need only be good enough.
    Chains,
    Measure,
    /// Any job that comes later.
    Any,
}

pub(crate) struct Preparation<'a> {
    pub problem: &'a Problem,
    /// Earlier work, which is used unless the options ask for something else.
    pub plan: Option<&'a Arc<Plan>>,
    pub options: &'a Options,
    pub seed: u64,
    pub purpose: Purpose,
    pub control: &'a Control<'a>,
}

impl Preparation<'_> {
    /// Prepares the problem and does the `job`, on the threads that were asked for. A `shortcut` may give the
    /// result from the presolved problem instead.
    pub fn run<F: Form, T: Send>(
        &self,
        shortcut: impl FnOnce(&Presolved<'_>) -> Result<Option<T>, Error> + Send,
        job: impl FnOnce(Ready<F>) -> Result<T, Error> + Send,
    ) -> Result<Outcome<(T, Insight)>, Error> {
        let insight = |findings: &Findings| match self.purpose {
            Purpose::Measure => Insight::default(),
            _ => Insight::new(self.problem, findings, self.control),
        };
        let Options { rounding, walk, .. } = self.options;
        let suits = |plan: &&Arc<Plan>| {
            [Rounding::Auto, plan.rounding].contains(rounding) && !walk.eq_ignore_ascii_case(Rhmc::FACTORY.name)
        };
        let outcome = self.options.on_threads(|| {
            if let Some(plan) = self.plan.filter(suits) {
                let (rounded, findings) = (F::of_plan(self.problem, plan)?, plan.findings.clone());
                let result = job(Ready { rounded, findings, settled: plan.fitted.settled, plan: Some(plan.clone()) })?;
                return Ok(Outcome::Done((result, plan.insight.clone().unwrap_or_else(|| insight(&plan.findings)))));
            }
            if let Some((rounded, findings)) =
                F::of_round_body(self.problem).filter(|_| self.options.rounding == Rounding::Auto)
            {
                let ready = Ready { rounded, findings, settled: true, plan: None };
                return Ok(Outcome::Done((job(ready)?, Insight::default())));
            }
            let presolved = match prepare::presolve_problem(self.problem, self.control)? {
                prepare::Outcome::Empty(conflict) => return Ok(Outcome::Empty(conflict)),
                prepare::Outcome::Unbounded { runaway, .. } => return Ok(Outcome::Unbounded(runaway)),
                prepare::Outcome::Bounded(presolved) => presolved,
            };
            // The insight needs only one thread, so it fills the gaps that rounding and warm-up leave.
            let (result, insight) = rayon::join(
                || {
                    shortcut(&presolved)?
                        .map_or_else(|| self.round(&presolved, job), |result| Ok(Outcome::Done(result)))
                },
                || insight(presolved.findings()),
            );
            Ok(result?.map(|result| (result, insight)))
        });
        match outcome {
            Err(error) => error.into_halt().map(Outcome::Halted),
            outcome => outcome,
        }
    }

    fn round<F: Form, T>(
        &self,
        presolved: &Presolved<'_>,
        job: impl FnOnce(Ready<F>) -> Result<T, Error>,
    ) -> Result<Outcome<T>, Error> {
        let (rounding, mut reduced) = (self.options.rounding, Reduced::new(self.problem, presolved)?);
        let Some(Fitted { mut transform, mut settled }) = reduced.fit(rounding, self.control)? else {
            return Ok(Outcome::Empty(Conflict::default()));
        };
        let (law, for_chains) = (reduced.law(), self.purpose == Purpose::Chains);
        let unknown = law.is_opaque() || !(settled || for_chains);
        if law.dimension() > 0 && (rounding == Rounding::Sampling || (rounding == Rounding::Auto && unknown)) {
            let target = Target::new(law, transform.clone());
            // A refusal should not have to wait for the annealing.
            self.options.registry.choose(&self.options.walk, &target)?;
            // Walks that take short steps suffer far more from a poor fit than the billiard does.
            let forgiving = ["auto", "billiard"].iter().any(|name| name.eq_ignore_ascii_case(&self.options.walk));
            settled = for_chains
                && forgiving
                && rounding == Rounding::Auto
                && is_surely_bounded(self.problem, self.control)?
                && is_round_enough(&target, self.seed, self.control)?;
            if !settled {
                match anneal(self.problem, &reduced, transform, self.seed, self.control)? {
                    Ok(fitted) => Fitted { transform, settled } = fitted,
                    Err(runaway) => return Ok(Outcome::Unbounded(runaway)),
                }
                self.check_spread(&reduced, &transform)?;
            }
        }
        let findings = Findings { point: reduced.variables().apply(&transform.origin), ..presolved.findings().clone() };
        let plan = (self.purpose == Purpose::Any || self.options.aids.are_any()).then(|| {
            let (layout, fitted) = (reduced.layout(), Fitted { transform: transform.clone(), settled });
            Plan { layout, fitted, rounding, findings: findings.clone(), insight: None, rounded: OnceLock::new() }
                .into()
        });
        let rounded = F::finish(&reduced, transform, rounding)?;
        drop(reduced);
        job(Ready { rounded, findings, settled, plan }).map(Outcome::Done)
    }

    fn check_spread(&self, reduced: &Reduced<'_>, transform: &Transform) -> Result<(), WalkError> {
        let Density::Function(oracle) = self.problem.density() else { return Ok(()) };
        let (spread, promised) = (reduced.axes(transform).norm_l2(), oracle.guarantee().outer_radius);
        if spread > SPREAD_LENIENCE * promised {
            return Err(OracleError::from(FalseGuarantee::TooWide(spread, promised)).into());
        }
        Ok(())
    }
}

/// Whether the set is known to be bounded without sampling it.
pub(crate) fn is_surely_bounded(problem: &Problem, control: &Control<'_>) -> Result<bool, PrepareError> {
    let polytope = problem.polytope();
    Ok(problem.region().is_enclosed()
        || runaway_variables(polytope, |subject| polytope.limits(subject), control)?.is_empty())
}

/// Rounds by sampling, or finds the variables that run away.
pub(crate) fn anneal(
    problem: &Problem,
    reduced: &Reduced<'_>,
    start: Transform,
    seed: u64,
    control: &Control<'_>,
) -> Result<Result<Fitted, Vec<usize>>, Error> {
    let finite = !reduced.law().is_opaque() || is_surely_bounded(problem, control)?;
    Ok(match round_by_sampling(reduced.law(), start.clone(), finite, seed, control)? {
        Roundness::Round { transform, settled } => Ok(Fitted { transform, settled }),
        Roundness::Unbounded(direction) => Err(reduced.variables_along(&start, &direction)),
    })
}
