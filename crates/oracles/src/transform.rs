//! The change of coordinates that makes a law round.

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::{SparseRows, dense};
use serde::{Deserialize, Serialize};

use crate::Affine;

/// A square matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stretch {
    /// Only its diagonal.
    Diagonal(Vec<f64>),
    /// All of it.
    Dense(#[serde(with = "isotrope_linalg_kernels::stored_matrix")] Mat<f64>),
}

impl Stretch {
    /// The product with `vector`.
    pub fn apply(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; vector.len()];
        self.apply_into(vector, &mut product);
        product
    }

    pub(crate) fn apply_into(&self, vector: &[f64], out: &mut [f64]) {
        match self {
            Self::Diagonal(scales) => {
                out.iter_mut().zip(scales.iter().zip(vector)).for_each(|(out, (scale, x))| *out = scale * x)
            }
            Self::Dense(matrix) => dense::apply_into(out, matrix.as_ref(), vector),
        }
    }

    /// The logarithm of the factor by which it stretches volumes.
    pub fn log_determinant(&self) -> f64 {
        match self {
            Self::Diagonal(scales) => scales.iter().map(|scale| scale.abs().ln()).sum(),
            Self::Dense(matrix) => dense::log_volume_factor(matrix.as_ref()),
        }
    }

    fn to_rows(&self) -> SparseRows {
        match self {
            Self::Diagonal(scales) => SparseRows::from_diagonal(scales),
            Self::Dense(matrix) => SparseRows::from_matrix(matrix.as_ref()),
        }
    }

    /// The matrix with its zeros.
    pub fn into_matrix(self) -> Mat<f64> {
        match self {
            Self::Diagonal(scales) => Mat::from_fn(scales.len(), scales.len(), |i, j| f64::from(i == j) * scales[i]),
            Self::Dense(matrix) => matrix,
        }
    }
}

/// `z = origin + matrix * y`, from the coordinates `y` of a walk to the coordinates `z` of a [`Law`](crate::Law).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// Where `y` is 0.
    pub origin: Vec<f64>,
    /// The linear part.
    pub matrix: Stretch,
    /// Its inverse.
    pub inverse: Stretch,
}

impl Transform {
    /// `z = origin + scale * y`.
    pub fn uniform(origin: Vec<f64>, scale: f64) -> Self {
        let [matrix, inverse] = [scale, 1.0 / scale].map(|scale| Stretch::Diagonal(vec![scale; origin.len()]));
        Self { origin, matrix, inverse }
    }

    /// The transform that makes the Gaussian with the precision `factor * factorᵀ` standard; `factor` is lower
    /// triangular.
    pub fn from_precision_factor(origin: Vec<f64>, factor: MatRef<'_, f64>) -> Self {
        let matrix = dense::invert_lower(factor).transpose().to_owned();
        Self { origin, matrix: Stretch::Dense(matrix), inverse: Stretch::Dense(factor.transpose().to_owned()) }
    }

    /// `z` at `y`.
    pub fn apply(&self, point: &[f64]) -> Vec<f64> {
        self.matrix.apply(point).iter().zip(&self.origin).map(|(moved, origin)| origin + moved).collect()
    }

    /// `y` at `z`.
    pub fn undo(&self, coordinates: &[f64]) -> Vec<f64> {
        self.inverse.apply(&coordinates.iter().zip(&self.origin).map(|(z, origin)| z - origin).collect::<Vec<_>>())
    }

    /// `z` as a function of `y`.
    pub fn to_affine(&self) -> Affine {
        Affine { matrix: self.matrix.to_rows(), offset: self.origin.clone() }
    }

    /// `y` as a function of `z`.
    pub fn undoing(&self) -> Affine {
        let matrix = self.inverse.to_rows();
        Affine { offset: matrix.apply(&self.origin).iter().map(|moved| -moved).collect(), matrix }
    }

    /// The transform that applies `first`, and then this one.
    #[must_use]
    pub fn after(self, first: Self) -> Self {
        let product = |left: Stretch, right: Stretch| {
            Stretch::Dense(dense::product(left.into_matrix().as_ref(), right.into_matrix().as_ref()))
        };
        let origin = self.apply(&first.origin);
        Self { origin, matrix: product(self.matrix, first.matrix), inverse: product(first.inverse, self.inverse) }
    }
}
