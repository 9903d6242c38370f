//! What the walks that fly have in common.

use isotrope_oracles::Target;

use crate::Experience;
use crate::driver::DIAGNOSIS_WORK;

/// The time between fresh velocities on an isotropic body. Bodies with corners mix best at 1.4 to 2, and rounder ones
/// anywhere from 1.4 to 5.
pub(crate) const BEST_DURATION: f64 = 1.8;
/// A path whose flight costs next to nothing, beside starting it and diagnosing its end, is this share longer.
const CHEAP_FLIGHT: f64 = 0.9;

/// A number of reflections that tuned paths do not reach.
pub fn reflection_cap(target: &Target) -> u64 {
    1000 + 100 * target.dimension() as u64
}

/// The duration that fits the chains' spread, unless the cap binds first, as it does on a skewed body.
/// `launch_work` is the part of a step's work that does not grow with the duration.
pub(crate) fn tune_duration(target: &Target, duration: f64, launch_work: u64, seen: Experience) -> f64 {
    let diagnosis = DIAGNOSIS_WORK * target.dimension() as f64;
    let fixed_share = ((launch_work + 2 * target.pass_work()) as f64 + diagnosis) / (seen.work + diagnosis);
    let fitting = BEST_DURATION * seen.spread * (1.0 + CHEAP_FLIGHT * fixed_share.min(1.0));
    match seen.acceptance {
        ..0.5 => fitting.min(duration / 4.0),
        ..0.95 => fitting.min(duration * 0.8),
        _ => fitting.min(duration * 4.0),
    }
}
