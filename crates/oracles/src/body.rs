//! What a body is, and the capabilities that it can offer.
//!
//! A body answers in its own coordinates. Affine images, intersections, equalities, rounding and densities are put
//! around it, so a new body needs none of them.
//!
//! Each query gets the `scratch` memory of its chain, which starts as zeros and lasts from one query to the next.
//! Costs are counted in *work*: about one unit for each number that a SIMD pass touches. Counted work, unlike the
//! clock, lets a seed fix every automatic choice.

use std::fmt::Debug;

use faer::{MatMut, MatRef};

use crate::Blueprint;

/// An oracle could not answer. It holds the oracle's own error, or a [`FalseGuarantee`](crate::FalseGuarantee).
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct OracleError(#[from] pub Box<dyn std::error::Error + Send + Sync>);

/// Roughly where a body lies.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// A point inside.
    pub centre: Vec<f64>,
    /// A guess at the standard deviation of a coordinate.
    pub spread: f64,
    /// No point of the body is farther from the centre. It may be infinite.
    pub radius: f64,
    /// Whether the centre is the exact mean and `spread² I` the exact covariance, so that rounding has nothing to do.
    pub isotropic: bool,
}

/// A closed set with an interior, which is convex or at least star-shaped.
pub trait Body: Debug + Send + Sync {
    /// The number of coordinates.
    fn dimension(&self) -> usize;

    /// Where it lies, if that is known.
    fn outline(&self) -> Option<Outline>;

    /// Whether `x` is in the body.
    fn contains(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError>;

    /// `None` if `x` is inside. Otherwise a `depth >= 0` and a `normal` with `normal · (y - x) <= -depth` for all `y`
    /// inside. For a star-shaped set, inside means in its kernel: the points that see all of it.
    fn separate(&self, x: &[f64], normal: &mut [f64], scratch: &mut [f64]) -> Result<Option<f64>, OracleError>;

    /// The share of its size by which a cut may shave the body, if cuts are not exact.
    fn cut_error(&self) -> f64 {
        0.0
    }

    /// False for a set that is only star-shaped.
    fn is_convex(&self) -> bool {
        true
    }

    /// The numbers of scratch memory that a query needs.
    fn scratch_length(&self) -> usize {
        0
    }

    /// The work of one [`contains`](Self::contains), or of one chord or hit if the body knows those.
    fn work(&self) -> u64;

    /// What to store for the body.
    fn blueprint(&self) -> Blueprint {
        Blueprint::Closure
    }

    /// The body's chords, if it knows them.
    fn as_chords(&self) -> Option<&dyn Chords> {
        None
    }

    /// The body's reflections, if it knows them.
    fn as_reflection(&self) -> Option<&dyn Reflection> {
        None
    }

    /// The body's barrier, if it has one.
    fn as_barrier(&self) -> Option<&dyn Barrier> {
        None
    }
}

/// Exact chords.
pub trait Chords {
    /// The range `(back, ahead)`, around 0, of the `t` for which `x + t * direction` is inside. It may be infinite.
    fn chord(&self, x: &[f64], direction: &[f64], scratch: &mut [f64]) -> Result<(f64, f64), OracleError>;
}

/// Where a ray leaves, and the mirror there.
pub trait Reflection {
    /// The time at which `x + t * velocity` leaves, if that is before `horizon`. It then writes an outer `normal` of
    /// any length, or zeros to abandon the path. `x` may lie on the boundary.
    fn hit(
        &self,
        x: &[f64],
        velocity: &[f64],
        horizon: f64,
        normal: &mut [f64],
        scratch: &mut [f64],
    ) -> Result<Option<f64>, OracleError>;
}

/// A convex function that rises without limit toward the boundary.
pub trait Barrier {
    /// The numbers of workspace that a Hessian along `columns` directions needs.
    fn workspace_length(&self, columns: usize) -> usize;

    /// Adds `basisᵀ H basis` to the lower triangle of `out`, for the Hessian `H` at `x`.
    /// Gives false if `x` is not strictly inside.
    fn add_hessian(
        &self,
        x: &[f64],
        basis: MatRef<'_, f64>,
        out: MatMut<'_, f64>,
        workspace: &mut [f64],
    ) -> Result<bool, OracleError>;

    /// Writes `H v` and the third derivative `∇(vᵀ H v)` at `x`, with the workspace of two columns. Gives false if `x`
    /// is not strictly inside.
    fn derivatives(
        &self,
        x: &[f64],
        v: &[f64],
        out: [&mut [f64]; 2],
        workspace: &mut [f64],
    ) -> Result<bool, OracleError>;
}
