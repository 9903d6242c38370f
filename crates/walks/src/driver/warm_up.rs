//! Warm-up: forget the start, tune the step size, choose the walk and the thinning. None of its draws are kept.
//!
//! Every choice rests on counted work, never on the clock, so a seed fixes the result.

use isotrope_diagnostics::Halfspaces;
use isotrope_oracles::Stage;
use serde::{Deserialize, Serialize};

use super::ensemble::Ensemble;
use super::state::{Gait, Phase, Trial};
use super::{Settings, StepSize};
use crate::WalkError;

/// Sweeps of all chains together in one tuning window.
const WINDOW_SWEEPS: usize = 32;
const MOST_WINDOWS: usize = 40;
/// Draws of all chains together in a pilot: the least, and the most for a long run that can afford a surer choice.
const PILOT_DRAWS: (usize, usize) = (192, 4096);
/// A pilot is long enough to trust once this share of its draws is effective.
const MIXED: f64 = 0.2;
/// A pilot that has mixed is run again if its walk then asks for a step that is this many times longer.
const FAR_TOO_SHORT: f64 = 1.5;
/// The share of effective draws to thin to. Sparser draws waste steps, and denser ones waste memory.
const AIM: f64 = 0.42;
/// The work of storing and diagnosing one series of one draw.
pub(crate) const DIAGNOSIS_WORK: f64 = 60.0;
/// A pilot that has not mixed gives up once it takes this many sweeps for a draw, and also this many for each step of
/// a sweep, which a walk with small steps needs even on a round body, and has done this much work, about 10 s.
const PATIENCE: (u64, u64, u64) = (256, 32, 70_000_000_000);

/// A gait that has been tried.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Plan {
    pub gait: Gait,
    /// The share of draws that is effective in the slow series.
    pub effective: f64,
    work_per_step: f64,
}

impl Plan {
    fn ess_per_work(&self, series: usize) -> f64 {
        self.effective / (self.work_per_step * self.gait.thinning as f64 + DIAGNOSIS_WORK * series as f64)
    }

    /// The same walk thinned to the aim, or further while that saves more diagnosing than it costs, if its
    /// correlations fall geometrically. A draw takes at least a third of the work of diagnosing it.
    fn rethinned(self, sweep: u64, series: usize) -> Self {
        let decay = |effective: f64| 2.0 * effective.min(0.95).atanh();
        let per_step = decay(self.effective) / self.gait.thinning as f64;
        let thinned = |thinning: u64| Self {
            gait: Gait { thinning, ..self.gait },
            effective: (per_step * thinning as f64 / 2.0).tanh(),
            ..self
        };
        let aimed = (decay(AIM) / per_step / sweep as f64).round();
        let least = (DIAGNOSIS_WORK / 3.0 * series as f64 / self.work_per_step / sweep as f64).ceil();
        let sweeps = aimed.max(least).clamp(1.0, 1e9) as u64;
        let choices = [2, 3, 4, 6].map(|halves| thinned(sweep * (sweeps * halves / 2)));
        choices.into_iter().max_by(|a, b| a.ess_per_work(series).total_cmp(&b.ess_per_work(series))).unwrap_or(self)
    }

    /// The work of diagnosing a draw, as a share of the work of making it.
    pub fn diagnosis_share(&self, series: usize) -> f64 {
        DIAGNOSIS_WORK * series as f64 / (self.work_per_step * self.gait.thinning as f64)
    }
}

/// The best way to go on, with halfspaces from its pilot. `None` if no walk mixed, or none fast enough; the ensemble
/// then holds the last attempt.
pub(super) fn warm_up(
    ensemble: &mut Ensemble<'_>,
    settings: &Settings,
    needed_ess: f64,
    least_ess_per_work: f64,
) -> Result<Option<(Plan, Halfspaces)>, WalkError> {
    let draws = (needed_ess as usize / 60).clamp(PILOT_DRAWS.0, PILOT_DRAWS.1);
    let length = draws.div_ceil(2 * ensemble.chains()).max(8) * 2;
    let series = ensemble.series();
    // A given step size or thinning is meant for one walk.
    let given = matches!(settings.step_size, StepSize::Fixed(_)) || settings.thinning.is_some();
    let walks = if given { &ensemble.walks[..1] } else { ensemble.walks };
    while let Some(bound) = walks.get(ensemble.state.course.tried) {
        if ensemble.state.course.phase == Phase::Untried {
            let step_size = match settings.step_size {
                StepSize::Tuned => bound.walk.first_step_size(),
                StepSize::Theory => bound.walk.theory_step_size(),
                StepSize::Fixed(size) => Some(size),
            };
            ensemble.restart(Gait { walk: ensemble.state.course.tried, step_size, thinning: bound.walk.sweep() });
            (ensemble.state.course.phase, ensemble.state.course.trial) = (Phase::Tuning, Trial::default());
        }
        if ensemble.state.course.phase == Phase::Tuning {
            if settings.step_size == StepSize::Tuned {
                tune(ensemble)?;
            }
            ensemble.state.course.phase = Phase::Costing;
        }
        let best = ensemble.state.course.best.as_ref();
        let to_beat = best.map_or(least_ess_per_work, |best| best.0.ess_per_work(series));
        let plan = pilot(ensemble, length, to_beat, settings)?.map(|plan| plan.rethinned(bound.walk.sweep(), series));
        if let Some(plan) = plan.filter(|plan| plan.ess_per_work(series) > to_beat) {
            ensemble.state.course.best = Some((plan, ensemble.halfspaces(settings.seed)));
        }
        ensemble.state.course.phase = Phase::Untried;
        ensemble.state.course.tried += 1;
    }
    Ok(ensemble.state.course.best.clone())
}

/// Lets the walk adjust its step size until that has stood still twice.
fn tune(ensemble: &mut Ensemble<'_>) -> Result<(), WalkError> {
    let (control, length) = (ensemble.control, WINDOW_SWEEPS.div_ceil(ensemble.chains()).max(2));
    loop {
        let (gait, mut trial) = (ensemble.state.gait, ensemble.state.course.trial);
        let Some(step_size) = gait.step_size.filter(|_| trial.steady < 2 && trial.windows < MOST_WINDOWS) else {
            return Ok(());
        };
        trial.measured += 1;
        ensemble.extend_to(trial.measured, |_| control.report(Stage::WarmUp, None))?;
        trial.mean_square += ensemble.mean_square() / length as f64;
        if trial.measured == length {
            let tuned = ensemble.walks[gait.walk].walk.tune(step_size, ensemble.experience(trial.mean_square));
            let steady = trial.steady + usize::from((tuned / step_size).ln().abs() < 0.25);
            trial = Trial { windows: trial.windows + 1, steady, ..Trial::default() };
            ensemble.restart(Gait { step_size: Some(tuned), ..gait });
        }
        ensemble.state.course.trial = trial;
    }
}

/// Doubles the thinning until the chains mix. A short pilot flatters a slow walk, so one that trails is dropped.
fn pilot(
    ensemble: &mut Ensemble<'_>,
    length: usize,
    to_beat: f64,
    settings: &Settings,
) -> Result<Option<Plan>, WalkError> {
    let (control, walk) = (ensemble.control, &ensemble.walks[ensemble.state.gait.walk].walk);
    if ensemble.state.course.phase == Phase::Costing {
        // Two draws tell the cost of a walk, which may be too high even if every draw were effective.
        ensemble.extend_to(2, |_| control.report(Stage::WarmUp, None))?;
        if to_beat * ensemble.work_per_step() * ensemble.state.gait.thinning as f64 > 1.0 {
            return Ok(None);
        }
        ensemble.state.course.phase = Phase::Pilot;
    }
    loop {
        ensemble.extend_to(length, |_| control.report(Stage::WarmUp, None))?;
        let mut sizes: Vec<_> = ensemble.diagnose().iter().map(|series| series.bulk_ess.max(0.0)).collect();
        sizes.sort_by(f64::total_cmp);
        // The very smallest of many short estimates is mostly noise. Among 100,000, even perfect draws give dozens
        // that look unmixed. A slow series that is passed over here makes the run thin itself later.
        let slow = &sizes[(sizes.len() / 50).saturating_sub(20)..][..sizes.len().div_ceil(10).min(20)];
        let effective = slow.len() as f64
            / slow.iter().map(|ess| 1.0 / ess).sum::<f64>()
            / (ensemble.length() * ensemble.chains()) as f64;
        let Trial { work, second_tries, .. } = ensemble.state.course.trial;
        let plan = Plan { gait: ensemble.state.gait, effective, work_per_step: ensemble.work_per_step() };
        // With a fixed thinning the user has set the scale of the run, and warm-up need not outlast it.
        let long_enough = settings.thinning.is_some_and(|thinning| plan.gait.thinning / 8 >= thinning);
        // The first tuning saw the chains near their starts, which may be corners.
        let tuned = (plan.gait.step_size.filter(|_| settings.step_size == StepSize::Tuned))
            .map(|size| (size, walk.tune(size, ensemble.experience(ensemble.mean_square()))));
        if effective >= MIXED || long_enough {
            if let Some((_, longer)) = tuned.filter(|(size, tuned)| *tuned > FAR_TOO_SHORT * size && second_tries < 2) {
                let thinning = walk.sweep() * (plan.gait.thinning / walk.sweep()).div_ceil(2);
                ensemble.restart(Gait { step_size: Some(longer), thinning, ..plan.gait });
                ensemble.state.course.trial.second_tries += 1;
                continue;
            }
            return Ok(Some(plan));
        }
        let sweeps = plan.gait.thinning / walk.sweep();
        let hopeless =
            sweeps >= PATIENCE.0.max(PATIENCE.1 * walk.sweep()) && work + ensemble.state.tally.work >= PATIENCE.2;
        if hopeless || plan.ess_per_work(0) < to_beat {
            return Ok(None);
        }
        ensemble.state.gait.step_size = tuned.map(|sizes| sizes.1).or(plan.gait.step_size);
        ensemble.state.course.trial.work += std::mem::take(&mut ensemble.state.tally).work;
        ensemble.halve();
    }
}
