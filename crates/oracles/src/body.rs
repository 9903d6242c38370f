//! The capabilities that a body can offer to a walk.
//!
//! Every method is a whole move or query, so a call through `dyn` is cheap beside its work and a walk is compiled
//! once. Costs are counted in *work*: about one unit for each number that a SIMD pass touches. Counted work, unlike
//! the clock, lets a seed fix every automatic choice.

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::Path;
use serde::{Deserialize, Serialize};

/// An oracle could not answer.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct OracleError(#[from] pub Box<dyn std::error::Error + Send + Sync>);

/// A point of a body in the form that makes the next move cheap. Only its body knows what the numbers mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor(pub Lanes);

/// A bounded convex body with an interior, which holds the origin.
pub trait Body: Sync {
    /// The number of coordinates.
    fn dimension(&self) -> usize;

    /// A cursor at `point`.
    fn cursor(&self, point: &[f64]) -> Cursor;

    /// The coordinates of a cursor.
    fn point(&self, cursor: &Cursor) -> Vec<f64>;

    /// [`dimension`](Self::dimension) numbers that fix the point, by a linear map, and cost nothing to read.
    fn readout<'a>(&self, cursor: &'a Cursor) -> &'a [f64];

    /// How many times `direction` fits between the origin and the boundary.
    fn reach(&self, direction: &[f64]) -> Result<f64, OracleError>;

    /// Clears the rounding error that moves have left in a cursor.
    fn refresh(&self, cursor: &mut Cursor) {
        *cursor = self.cursor(&self.point(cursor));
    }

    /// The body's chords, if it knows them.
    fn as_chords(&self) -> Option<&dyn Chords> {
        None
    }

    /// The body's reflections, if it knows them.
    fn as_reflection(&self) -> Option<&dyn Reflection> {
        None
    }
}

/// Exact chords along `n` independent axes of the body's choice.
pub trait Chords: Sync {
    /// The range `(back, ahead)`, around 0, of moves along `axis` that stay inside.
    fn axis_chord(&self, cursor: &Cursor, axis: usize) -> Result<(f64, f64), OracleError>;

    /// Moves by `distance` along `axis`. Returns the work of the chord and the move.
    fn move_along_axis(&self, cursor: &mut Cursor, axis: usize, distance: f64) -> u64;
}

/// Straight flight with mirror reflections at the boundary.
pub trait Reflection: Body {
    /// The length of a velocity in the body's own form: a multiple of [`Lanes::BLOCK`].
    fn velocity_length(&self) -> usize;

    /// Brings velocities, laid end to end, into the body's own form. A batch is much cheaper than one at a time.
    fn encode_velocities(&self, velocities: &[f64], encoded: &mut [f64]);

    /// The number of numbers of scratch memory that a flight needs.
    fn scratch_length(&self) -> usize;

    /// Flies each path until its time is up or it would reflect more than `cap` times. A path's `values` are the
    /// numbers of its cursor, and its `rates` an encoded velocity. Returns the work, with that of the encoding.
    fn fly(&self, paths: &mut [Path<'_>], cap: u64, scratch: &mut [f64]) -> Result<u64, OracleError>;
}
