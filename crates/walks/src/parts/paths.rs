//! What the walks that fly have in common.

use isotrope_oracles::Target;

use crate::Experience;

/// The time between fresh velocities on an isotropic body. Bodies with corners mix best at 1.4 to 2, and rounder ones
/// anywhere from 1.4 to 5.
pub(crate) const BEST_DURATION: f64 = 1.8;

/// A number of reflections that tuned paths do not reach.
pub(crate) fn reflection_cap(target: &Target) -> u64 {
    1000 + 100 * target.dimension() as u64
}

/// The duration that fits the chains' spread, unless the cap binds first, as it does on a skewed body.
pub(crate) fn tune_duration(duration: f64, seen: Experience) -> f64 {
    let fitting = BEST_DURATION * seen.spread;
    match seen.acceptance {
        ..0.5 => fitting.min(duration / 4.0),
        ..0.95 => fitting.min(duration * 0.8),
        _ => fitting.min(duration * 4.0),
    }
}
