//! What the driver needs to know about the set that chains move in.

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Cursor, OracleError, Target};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Default starts lie this far toward the boundary, or toward an energy that typical points stay well below.
const DISPERSAL: f64 = 0.9;
/// A given start lies at most this far. From a vertex itself, every path would reflect without end.
pub const FARTHEST_START: f64 = 0.999;
/// No search for a boundary goes farther.
pub(crate) const FARTHEST_REACH: f64 = 1e100;

/// Where chains live. A [`Target`] is one; a walk that keeps its points in another form brings its own.
pub trait Space: Sync {
    /// The number of coordinates of a point, which are the first numbers of a readout.
    fn dimension(&self) -> usize;

    /// The numbers that a draw records.
    fn readout<'a>(&self, cursor: &'a Cursor) -> &'a [f64];

    /// A cursor at the `given` point or just inside it, or else at a start of the space's own choice.
    fn start(&self, given: Option<&[f64]>, rng: &mut ChaCha8Rng) -> Result<Cursor, OracleError>;

    /// Clears the rounding error that moves have left in a cursor.
    fn refresh(&self, _cursor: &mut Cursor) {}

    /// Whether the density grows without limit toward some face.
    fn is_singular(&self) -> bool {
        false
    }
}

impl Space for Target {
    fn dimension(&self) -> usize {
        self.dimension()
    }

    fn readout<'a>(&self, cursor: &'a Cursor) -> &'a [f64] {
        self.readout(cursor)
    }

    fn start(&self, given: Option<&[f64]>, rng: &mut ChaCha8Rng) -> Result<Cursor, OracleError> {
        start(self, given, rng)
    }

    fn refresh(&self, cursor: &mut Cursor) {
        self.refresh(cursor);
    }

    fn is_singular(&self) -> bool {
        self.is_singular()
    }
}

/// A cursor at the given point, or far out in a random direction.
fn start(target: &Target, given: Option<&[f64]>, rng: &mut ChaCha8Rng) -> Result<Cursor, OracleError> {
    let (direction, mut share) = match given {
        Some(point) => (point.to_vec(), (FARTHEST_START * target.reach(point, f64::INFINITY, 2.0)?).min(1.0)),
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
