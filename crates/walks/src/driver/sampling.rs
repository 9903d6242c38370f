//! The run after warm-up: how long it goes on, and which of its draws are kept.

use isotrope_diagnostics::Halfspaces;
use isotrope_oracles::Stage;

use super::ensemble::Ensemble;
use super::settings::MOST_STORED_NUMBERS;
use super::state::{Gait, Phase};
use super::warm_up::Plan;
use super::{Goal, Settings, Verdict};
use crate::WalkError;

/// The least ESS, in all and for each chain, at which R-hat can be judged.
const LEAST_ESS: (f64, f64) = (200.0, 25.0);
/// The fewest draws of all chains together, and of each, that a verdict rests on.
const LEAST_DRAWS: (usize, usize) = (512, 50);
/// A run stores at most this many draws for each effective one that it needs; past that it thins.
pub(super) const MOST_DRAWS_PER_ESS: f64 = 4.0;
/// Below this ESS, its estimate can be off by a factor of two.
const ROUGH_ESS: f64 = 500.0;
/// A run gives up once it has had to thin this many times more than warm-up foresaw.
const MOST_EXTRA_THINNING: u64 = 256;

/// The draws that fit in memory. Diagnosing a series takes about as much as storing eight.
pub(super) fn most_stored_draws(series: usize) -> usize {
    MOST_STORED_NUMBERS / (series + 8)
}

/// A run of fixed length only has to be long enough to judge.
pub(super) fn needed_ess(settings: &Settings) -> f64 {
    let asked = if has_fixed_length(settings) { 0 } else { settings.goal.count() };
    (asked as f64).max(LEAST_ESS.0).max(LEAST_ESS.1 * settings.chains as f64)
}

fn has_fixed_length(settings: &Settings) -> bool {
    matches!(settings.goal, Goal::Draws(_)) && settings.thinning.is_some()
}

/// Draws until the verdict passes or the run has to give up. It foresees the length, so that few checks are needed.
pub(super) fn sample(
    ensemble: &mut Ensemble<'_>,
    plan: Plan,
    halfspaces: &Halfspaces,
    settings: &Settings,
) -> Result<Verdict, WalkError> {
    let (chains, control, needed_ess) = (settings.chains as f64, ensemble.control, needed_ess(settings));
    let least = (LEAST_DRAWS.0 as f64 / chains).max(LEAST_DRAWS.1 as f64);
    let asked = settings.goal.count() as f64 / chains;
    let most = match settings.thinning {
        Some(_) if has_fixed_length(settings) => asked.max(least).max(MOST_DRAWS_PER_ESS * needed_ess / chains),
        Some(_) => most_stored_draws(ensemble.series()) as f64 / chains,
        None => (MOST_DRAWS_PER_ESS * needed_ess / chains).max(2.0 * least),
    };
    if ensemble.state.course.phase != Phase::Sampling {
        ensemble.restart(Gait { thinning: settings.thinning.unwrap_or(plan.gait.thinning), ..plan.gait });
        let course = &mut ensemble.state.course;
        (course.phase, course.foreseen) = (Phase::Sampling, (needed_ess / plan.effective / chains).min(most));
        course.next = (course.foreseen / 8.0).max(least);
    }
    loop {
        let next = ensemble.state.course.next.max(if has_fixed_length(settings) { asked } else { 0.0 });
        let foreseen = ensemble.state.course.foreseen.max(next);
        ensemble.extend_to(2 * (next / 2.0).ceil() as usize, |length| {
            control.report(Stage::Sampling, Some((length as f64 / foreseen).min(1.0)));
        })?;
        let (mut verdict, length) =
            (Verdict::new(ensemble.diagnose(), settings.chains, needed_ess), ensemble.length() as f64);
        let exhausted = match settings.thinning {
            Some(_) => length >= most || (verdict.min_ess < LEAST_ESS.0 && length * chains > 1e6),
            None => ensemble.state.gait.thinning / plan.gait.thinning >= MOST_EXTRA_THINNING,
        };
        if verdict.passes() || exhausted {
            verdict.halfspace_distance = ensemble.halfspace_distance(halfspaces);
        }
        if (verdict.passes() && length >= asked) || exhausted {
            return Ok(verdict);
        }
        let growth = verdict.growth(plan.diagnosis_share(ensemble.series()));
        // A forecast from a small ESS is rough, so go half way and look again.
        let mut next = (length
            * if verdict.min_ess < ROUGH_ESS && growth > 3.0 { growth / 2.0 } else { growth }.min(16.0))
        .max(asked);
        let mut foreseen = length * growth;
        while next > most && settings.thinning.is_none() {
            ensemble.halve();
            (next, foreseen) = (next / 2.0, foreseen / 2.0);
        }
        (ensemble.state.course.next, ensemble.state.course.foreseen) = (next.min(most), foreseen);
    }
}

/// The draws of `chain` when `count` are shared out.
pub(super) fn share(count: usize, chains: usize, chain: usize) -> usize {
    count / chains + usize::from(chain < count % chains)
}

/// Cuts a run down to exactly the draws asked for, evenly spaced. Returns their spacing.
pub(super) fn thin_to_goal(ensemble: &mut Ensemble<'_>, settings: &Settings) -> f64 {
    let (length, chains) = (ensemble.length(), settings.chains);
    let Goal::Draws(count) = settings.goal else { return 1.0 };
    let longest = count.div_ceil(chains).min(length).max(1);
    let span = if settings.thinning.is_some() { longest } else { length };
    ensemble.keep(|chain| {
        (0..share(count, chains, chain).min(length)).rev().map(move |back| length - 1 - back * span / longest)
    });
    (span as f64 / longest as f64).max(1.0)
}
