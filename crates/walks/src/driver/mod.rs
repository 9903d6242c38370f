//! The driver: warm-up, then draws until the diagnostics pass.

mod ensemble;
mod sampling;
mod settings;
mod space;
mod state;
mod stint;
mod trace;
mod verdict;
mod warm_up;

use std::time::{Duration, Instant};

use ensemble::Ensemble;
use isotrope_oracles::{Control, Halt, Projection, Stage};
use sampling::{MOST_DRAWS_PER_ESS, most_stored_draws, needed_ess, sample, share, thin_to_goal};
pub use settings::{Goal, MOST_CHAINS, Settings, StepSize};
pub(crate) use space::FARTHEST_REACH;
pub use space::{FARTHEST_START, Space};
use state::Gait;
pub use state::RunState;
pub use stint::{Stint, StintReply};
pub use trace::Draws;
use trace::Trace;
pub use verdict::Verdict;
pub(crate) use warm_up::DIAGNOSIS_WORK;
use warm_up::warm_up;

use crate::{BoundWalk, Support, WalkError};

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The diagnostics pass.
    Converged,
    /// They do not, and the run has reached its fixed length or shows no progress.
    NotConverged,
    /// It was stopped.
    Halted(Halt),
}

/// What a run has found.
#[derive(Clone, Debug)]
pub struct Run {
    /// How it ended.
    pub status: Status,
    /// The draws. If warm-up did not finish, they are its latest ones.
    pub draws: Draws,
    /// The diagnostics of the whole monitored run, before any final thinning.
    pub verdict: Verdict,
    /// Whether warm-up finished.
    pub warmed_up: bool,
    /// The walk that made the draws.
    pub walk: &'static str,
    /// Its step size, if it has one.
    pub step_size: Option<f64>,
    /// The steps between two draws, on average.
    pub thinning: u64,
    /// The steps of all chains after warm-up.
    pub steps: u64,
    /// The share of those that moved.
    pub acceptance: f64,
    /// Those that were rejected because a solve failed.
    pub failed_steps: u64,
    /// The time spent in warm-up.
    pub warm_up_time: Duration,
    /// The time spent after it, diagnostics included.
    pub sampling_time: Duration,
}

/// Samples `space` with the best of `walks`, on the current rayon pool, and monitors the series of `projection`.
pub fn run(
    space: &dyn Space,
    projection: &Projection,
    walks: &[BoundWalk<'_>],
    settings: &Settings,
    control: &Control<'_>,
) -> Result<Run, WalkError> {
    run_with((space, projection, walks), settings, Support::default(), control)
}

/// The same, with a state to go on from, a keeper or a crew.
pub fn run_with(
    (space, projection, walks): (&dyn Space, &Projection, &[BoundWalk<'_>]),
    settings: &Settings,
    support: Support<'_, RunState, Stint, StintReply>,
    control: &Control<'_>,
) -> Result<Run, WalkError> {
    check(space, projection, walks, settings)?;
    if space.dimension() == 0 {
        return Ok(single_point(walks[0].name, settings));
    }
    let (began, needed_ess) = (Instant::now(), needed_ess(settings));
    let mut ensemble = Ensemble::new((space, projection, walks), settings, support, control)?;
    let plan = warm_up(&mut ensemble, settings, needed_ess, 0.0);
    let (warm_up_time, warmed_up) = (began.elapsed(), matches!(plan, Ok(Some(_))));
    let halfspaces =
        if let Ok(Some((_, halfspaces))) = &plan { halfspaces.clone() } else { ensemble.halfspaces(settings.seed) };
    let verdict =
        plan.and_then(|plan| plan.map(|plan| sample(&mut ensemble, plan.0, &halfspaces, settings)).transpose());
    let (status, verdict) = match verdict.and_then(|verdict| ensemble.store().map(|()| verdict)) {
        Ok(Some(verdict)) if verdict.passes() => (Status::Converged, Some(verdict)),
        Ok(verdict) => (Status::NotConverged, verdict),
        Err(WalkError::Halted(halt)) => (Status::Halted(halt), None),
        Err(error) => return Err(error),
    };
    let verdict = verdict.unwrap_or_else(|| Verdict {
        halfspace_distance: ensemble.halfspace_distance(&halfspaces),
        ..Verdict::new(ensemble.diagnose(), settings.chains, needed_ess)
    });
    let Gait { walk, step_size, thinning } = ensemble.state.gait;
    let spacing = thin_to_goal(&mut ensemble, settings);
    Ok(Run {
        status,
        verdict,
        warmed_up,
        walk: walks[walk].name,
        step_size,
        thinning: (thinning as f64 * spacing).round() as u64,
        steps: ensemble.state.tally.steps,
        acceptance: ensemble.state.tally.acceptance(),
        failed_steps: ensemble.state.tally.failed,
        draws: ensemble.into_draws(),
        warm_up_time,
        sampling_time: began.elapsed() - warm_up_time,
    })
}

/// Judges draws from anywhere by the rule of [`run`], but for the halfspace test, whose directions need a pilot.
/// `value(chain, draw, series)` reads them. The diagnostics look at as many draws of each chain as the shortest has.
pub fn judge(chain_lengths: &[usize], series: usize, value: impl Fn(usize, usize, usize) -> f64 + Sync) -> Run {
    let trace = |(chain, &length)| Trace::from_fn(length, series, |draw, series| value(chain, draw, series));
    let (traces, chains): (Vec<_>, _) = (chain_lengths.iter().enumerate().map(trace).collect(), chain_lengths.len());
    let length = chain_lengths.iter().copied().min().unwrap_or(0);
    let found = isotrope_diagnostics::diagnose(series, chains, length, |series, out| {
        traces.iter().zip(out.chunks_exact_mut(length)).for_each(|(trace, part)| trace.copy_series(series, part));
    });
    let settings = Settings { goal: Goal::Ess(1), chains, ..Settings::default() };
    let verdict = Verdict { halfspace_distance: f64::NAN, ..Verdict::new(found, chains, needed_ess(&settings)) };
    let passes = Verdict { halfspace_distance: 0.0, ..verdict.clone() }.passes();
    let status = if passes { Status::Converged } else { Status::NotConverged };
    Run { status, draws: Draws { traces }, verdict, ..single_point("unknown", &settings) }
}

/// Whether chains from dispersed starts mix, with at most about so much `work` for each effective sample.
pub fn mixes_within(
    space: &dyn Space,
    walk: BoundWalk<'_>,
    work: f64,
    seed: u64,
    control: &Control<'_>,
) -> Result<bool, WalkError> {
    let (walks, projection, settings) =
        ([walk], Projection::identity(space.dimension()), Settings { seed, ..Settings::default() });
    let mut ensemble = Ensemble::new((space, &projection, &walks), &settings, Support::default(), control)?;
    Ok(warm_up(&mut ensemble, &settings, 0.0, 1.0 / work)?.is_some())
}

/// The draws of a short run that nobody has judged.
#[derive(Clone, Debug)]
pub struct Explored {
    /// All chains are equally long.
    pub draws: Draws,
    /// The walk that was fastest.
    pub walk: &'static str,
    /// Its step size, if it has one.
    pub step_size: Option<f64>,
    /// Its steps between two draws.
    pub thinning: u64,
    /// About how many are effective; `None` if the chains did not mix.
    pub ess: Option<f64>,
}

/// Warms up, and then draws what should be `ess` effective samples.
pub fn explore(
    space: &dyn Space,
    projection: &Projection,
    walks: &[BoundWalk<'_>],
    settings: &Settings,
    ess: usize,
    control: &Control<'_>,
) -> Result<Explored, WalkError> {
    let mut ensemble = Ensemble::new((space, projection, walks), settings, Support::default(), control)?;
    let plan = warm_up(&mut ensemble, settings, 0.0, 0.0)?.map(|(plan, _)| plan);
    if let Some(plan) = plan {
        ensemble.restart(plan.gait);
        let length = (ess as f64 / plan.effective / settings.chains as f64).ceil() as usize;
        ensemble.extend_to(length, |_| control.report(Stage::Sampling, None))?;
    }
    let Gait { walk, step_size, thinning } = ensemble.state.gait;
    Ok(Explored {
        walk: walks[walk].name,
        step_size,
        thinning,
        ess: plan.map(|_| ess as f64),
        draws: ensemble.into_draws(),
    })
}

fn check(
    space: &dyn Space,
    projection: &Projection,
    walks: &[BoundWalk<'_>],
    settings: &Settings,
) -> Result<(), WalkError> {
    settings.check()?;
    let (count, series) = (settings.goal.count(), projection.series());
    let most = (most_stored_draws(series) as f64 / MOST_DRAWS_PER_ESS) as usize;
    let fault = match walks.first() {
        None => "there is no walk to run".into(),
        Some(first) if matches!(settings.step_size, StepSize::Fixed(_)) && first.walk.first_step_size().is_none() => {
            format!("the {} walk has no step size on this set and density", first.name)
        }
        _ if settings.starts.iter().any(|start| start.len() != space.dimension()) => {
            format!("a start must have {} coordinates", space.dimension())
        }
        _ if count > most => {
            format!("{count} draws of {series} distinct variables would not fit in memory; ask for at most {most}")
        }
        _ if !isotrope_linalg_kernels::fit_in_memory(2 * count * (series + 8)) => {
            format!("{count} draws of {series} distinct variables would not fit in the memory that there is")
        }
        _ => return Ok(()),
    };
    Err(WalkError::BadSetting(fault))
}

fn single_point(walk: &'static str, settings: &Settings) -> Run {
    let count = match settings.goal {
        Goal::Draws(count) => count,
        Goal::Ess(count) => count.next_multiple_of(settings.chains),
    };
    let traces = (0..settings.chains).map(|chain| Trace::of_point(share(count, settings.chains, chain))).collect();
    Run {
        status: Status::Converged,
        draws: Draws { traces },
        verdict: Verdict { min_ess: count as f64, ..Verdict::new(Vec::new(), settings.chains, count as f64) },
        warmed_up: true,
        walk,
        step_size: None,
        thinning: 1,
        steps: 0,
        acceptance: 1.0,
        failed_steps: 0,
        warm_up_time: Duration::ZERO,
        sampling_time: Duration::ZERO,
    }
}
