//! The whole way from a problem to its volume or its integral.

use std::sync::Arc;

use isotrope_oracles::Transform;
use isotrope_prepare::{Measure, Reduced};
use isotrope_volume::Settings;

use crate::aids::{Brief, Escort, Task};
use crate::preparation::{Form, Preparation, Purpose, Ready};
use crate::prepared::Plan;
use crate::{
    Aids, Control, Density, Error, Findings, LogEstimate, Options, Outcome, Prepared, Problem, ProblemError, Rounding,
    Status, VolumeMethod,
};

/// How to measure a volume or an integral.
#[derive(Clone, Debug)]
pub struct VolumeOptions {
    /// The standard error of the logarithm, which is about the relative error. Default: 0.1.
    pub error: f64,
    /// Default: the faster one for the body.
    pub method: VolumeMethod,
    /// Default: a fresh one, which the result reports.
    pub seed: Option<u64>,
    /// Default: the current rayon pool, which uses all cores. The result does not depend on it.
    pub threads: Option<usize>,
    /// A checkpoint and workers. Default: neither.
    pub aids: Aids,
}

impl Default for VolumeOptions {
    fn default() -> Self {
        let Settings { error, method, .. } = Settings::default();
        Self { error, method, seed: None, threads: None, aids: Aids::default() }
    }
}

/// A volume or an integral, with all that is known about how far to trust it.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    /// [`Status::Converged`] once the asked error is met.
    pub status: Status,
    /// `None` if the run ended before it could tell its own error.
    pub estimate: Option<LogEstimate>,
    /// For a Gaussian density and a set that is not flat, the probability of the set.
    pub probability: Option<LogEstimate>,
    /// That of the affine hull, within which the set is measured.
    pub dimension: usize,
    /// The method that was used.
    pub method: VolumeMethod,
    /// The independent replicas that the estimate rests on.
    pub replicas: usize,
    /// Their counted work, with that of the pilots: about one unit for each number that a SIMD pass touches.
    pub work: u64,
    /// The logarithm of the mass of the first law, and of that after each leg of the route to the wanted one.
    pub curve: Vec<f64>,
    /// The seed that repeats it.
    pub seed: u64,
}

/// The Euclidean volume of the problem's set within its affine hull. The density plays no part.
///
/// ```
/// use isotrope::{Control, VolumeOptions, families};
///
/// let options = VolumeOptions { error: 0.02, seed: Some(1), ..VolumeOptions::default() };
/// let found = isotrope::volume(&families::simplex(5).into(), &options, &Control::default())?.done().unwrap();
/// let volume = found.estimate.unwrap();
/// assert!((volume.log_value + 120f64.ln()).abs() < 5.0 * volume.std_error);
/// # Ok::<(), isotrope::Error>(())
/// ```
pub fn volume(
    problem: &Problem,
    options: &VolumeOptions,
    control: &Control<'_>,
) -> Result<Outcome<Measurement>, Error> {
    integrate(&problem.clone().with_density(Density::Uniform)?, options, control)
}

/// The integral of the problem's density, which is not normalized, over its set.
pub fn integrate(
    problem: &Problem,
    options: &VolumeOptions,
    control: &Control<'_>,
) -> Result<Outcome<Measurement>, Error> {
    integrate_by(problem, None, options, control)
}

impl Prepared {
    /// As [`volume`]. The work is done again if it was done for a density.
    pub fn volume(&self, options: &VolumeOptions, control: &Control<'_>) -> Result<Outcome<Measurement>, Error> {
        match self.problem().density() {
            Density::Uniform => self.integrate(options, control),
            _ => volume(self.problem(), options, control),
        }
    }

    /// As [`integrate`].
    pub fn integrate(&self, options: &VolumeOptions, control: &Control<'_>) -> Result<Outcome<Measurement>, Error> {
        // The error of an estimate holds only in round coordinates.
        let is_round = |plan: &&Arc<Plan>| [Rounding::Auto, Rounding::Sampling].contains(&plan.rounding);
        integrate_by(self.problem(), self.plan.as_ref().filter(is_round), options, control)
    }
}

fn integrate_by(
    problem: &Problem,
    plan: Option<&Arc<Plan>>,
    options: &VolumeOptions,
    control: &Control<'_>,
) -> Result<Outcome<Measurement>, Error> {
    let escort = Escort::new(&options.aids, Task::Measure(options.method))?;
    let (seed, aids) = (escort.seed(options.seed), options.aids.clone());
    let preparing = Options { seed, threads: options.threads, aids, ..Options::default() };
    let settings = Settings { error: options.error, method: options.method, seed: preparing.settings()?.seed };
    settings.check()?;
    let seed = settings.seed;
    let job = |Ready { rounded: Measure { law, transform, log_scale }, findings, settled, plan }| {
        if !log_scale.is_finite() {
            let cause =
                "the density is zero or infinite on the whole set: a variable with an alpha other than 1 is fixed at 0";
            return Err(ProblemError::invalid(cause).into());
        }
        let brief = |task| Brief { problem: problem.into(), task, seed, plan, walks: Vec::new(), sparse: false };
        let run = escort.accompany(brief, control, |support| {
            isotrope_volume::integrate_with((law, transform), &settings, support, control)
        })?;
        let estimate = run.estimate.map(|estimate| estimate.shifted(log_scale));
        let log_mass = match problem.density() {
            Density::Gaussian(gaussian) if findings.dimension == gaussian.mean().len() => gaussian.log_mass(),
            _ => f64::INFINITY,
        };
        let probability = estimate.filter(|_| log_mass.is_finite()).map(|estimate| estimate.shifted(-log_mass));
        Ok(Measurement {
            // A direction that rounding has not explored may hold mass that no replica reaches.
            status: if settled || run.status != Status::Converged { run.status } else { Status::NotConverged },
            estimate,
            probability: probability.map(|found| LogEstimate { log_value: found.log_value.min(0.0), ..found }),
            dimension: findings.dimension,
            method: run.method,
            replicas: run.replicas,
            work: run.work,
            curve: run.curve.iter().map(|log| log + log_scale).collect(),
            seed,
        })
    };
    let plan = escort.plan(problem, seed, plan)?;
    let preparation = Preparation { problem, plan, options: &preparing, seed, purpose: Purpose::Measure, control };
    Ok(preparation.run(|_| Ok(None), job)?.map(|(measurement, _)| measurement))
}

impl Form for Measure {
    fn of_round_body(problem: &Problem) -> Option<(Self, Findings)> {
        let measure = Self::of_round_body(problem)?;
        Some((measure, Findings { dimension: problem.polytope().variables(), ..Findings::default() }))
    }

    fn finish(reduced: &Reduced<'_>, transform: Transform, _: Rounding) -> Result<Self, Error> {
        Ok(reduced.measure(transform)?)
    }
}
