//! The standard shapes as regions. Boxes and simplices are [`Polytope`]s, and convert.

use std::sync::Arc;

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::{SparseRows, dense};

use super::Region;
use crate::bodies::{Ball, LpBall, PsdCone};
use crate::{Affine, Piece, Polytope, ProblemError, Pull, symmetric};

impl Region {
    /// The Euclidean unit ball.
    pub fn ball(dimension: usize) -> Result<Self, ProblemError> {
        Self::of(Arc::new(Ball { dimension, radius: 1.0 }))
    }

    /// The unit ball of the `p`-norm, for `p` from 1 to infinity.
    pub fn lp_ball(dimension: usize, p: f64) -> Result<Self, ProblemError> {
        match p {
            2.0 => Self::ball(dimension),
            f64::INFINITY => Ok(Polytope::unnamed(std::iter::repeat_n((-1.0, 1.0), dimension))?.into()),
            1.0.. => Self::of(Arc::new(LpBall { dimension, p })),
            _ => Err(ProblemError::invalid(format!("p must be at least 1, or the ball is not convex; it is {p}"))),
        }
    }

    /// `{x : (x - centre)ᵀ matrix (x - centre) <= 1}`, for a positive definite `matrix`.
    pub fn ellipsoid(centre: &[f64], matrix: MatRef<'_, f64>) -> Result<Self, ProblemError> {
        const NAME: &str = "the ellipsoid's matrix";
        ProblemError::check_finite("the centre", centre)?;
        let factor = dense::cholesky(symmetric::checked(NAME, matrix, centre.len())?)
            .ok_or_else(|| ProblemError::invalid(format!("{NAME} is not positive definite")))?;
        let forward = SparseRows::from_matrix(dense::invert_lower(factor.as_ref()).transpose());
        let back = SparseRows::from_matrix(factor.transpose());
        Self::ball(centre.len())?.mapped(&forward, centre, back)
    }

    /// `{x : constant + Σ x[j] * matrices[j] is positive semidefinite}`, for symmetric matrices of one order.
    pub fn spectrahedron(constant: MatRef<'_, f64>, matrices: &[Mat<f64>]) -> Result<Self, ProblemError> {
        let (polytope, cone) = (Polytope::free(matrices.len())?, PsdCone(constant.nrows()));
        if cone.0 == 0 {
            return Err(ProblemError::invalid("the constant matrix has no rows"));
        }
        let entries = |name: &str, matrix: MatRef<'_, f64>| {
            let matrix = symmetric::checked(name, matrix, cone.0)?;
            Ok::<Vec<_>, ProblemError>(cone.places().map(|place| matrix[place]).collect())
        };
        let offset = entries("the constant matrix", constant)?;
        let columns = matrices.iter().enumerate().map(|(j, matrix)| entries(&format!("matrix {j}"), matrix.as_ref()));
        let matrix = SparseRows::from_dense(offset.len(), &columns.collect::<Result<Vec<_>, _>>()?).transpose();
        // A variable starts to matter where its matrix is as large as the constant one.
        let reach = |matrix: &Mat<f64>| Some(constant.norm_max() / matrix.norm_max()).filter(|reach| reach.is_normal());
        let pulls = matrices.iter().map(|matrix| Pull::gaussian(0.0, reach(matrix).unwrap_or(1.0))).collect();
        let pieces = vec![Piece { map: Affine { matrix, offset }, body: Arc::new(cone) }];
        Ok(Self { polytope, pieces, pulls, enclosed: false })
    }
}
