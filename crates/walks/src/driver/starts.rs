//! Where chains start.

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Cursor, OracleError, Target};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Default starts lie this far toward the boundary, or toward an energy that typical points stay well below.
const DISPERSAL: f64 = 0.9;
/// A given start lies at most this far. From a vertex itself, every path would reflect without end.
const FARTHEST_START: f64 = 0.999;
/// No search for a boundary goes farther.
pub(crate) const FARTHEST_REACH: f64 = 1e100;

/// A cursor at the given point, or far out in a random direction.
pub(super) fn start(target: &Target, given: Option<&Vec<f64>>, rng: &mut ChaCha8Rng) -> Result<Cursor, OracleError> {
    let (direction, mut share) = match given {
        Some(point) => (point.clone(), (FARTHEST_START * target.reach(point, f64::INFINITY, 2.0)?).min(1.0)),
        None => {
            let direction: Vec<f64> = (0..target.dimension()).map(|_| rng.sample(StandardNormal)).collect();
            let share = DISPERSAL * target.reach(&direction, 2.0 + target.dimension() as f64, FARTHEST_REACH)?;
            (direction, share)
        }
    };
    let mut scratch = Lanes::filled(target.scratch_length(), 0.0);
    // In a star-shaped set, the way from the origin may lead outside and in again.
    loop {
        let cursor = target.cursor(&direction.iter().map(|x| share * x).collect::<Vec<_>>());
        if target.energy(&cursor.0, &mut scratch)?.is_finite() {
            return Ok(cursor);
        }
        if share == 0.0 {
            return Err(OracleError("the origin of the walk's coordinates is not inside the set".into()));
        }
        share = if share > f64::EPSILON { share * DISPERSAL } else { 0.0 };
    }
}
