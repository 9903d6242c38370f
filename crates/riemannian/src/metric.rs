//! What a metric is.

use faer::MatMut;
use isotrope_linalg_kernels::{Lanes, small};
use isotrope_oracles::OracleError;

/// The `n x n` matrix in the numbers of a factor, which are `Lanes::padded(n)²`.
pub fn factor_view(factor: &mut [f64], n: usize) -> MatMut<'_, f64> {
    small::view(factor, Lanes::padded(n), n).subrows_mut(0, n)
}

/// A smooth positive definite matrix `g(x)` on an open set. No method may allocate, so each gets a `workspace`.
pub trait Metric: Sync {
    /// The number of coordinates.
    fn dimension(&self) -> usize;

    /// Whether `g` is the Hessian of a function. Transport and curvature then need no numerical differences.
    fn is_hessian(&self) -> bool;

    /// The numbers of workspace that any method needs.
    fn workspace_length(&self) -> usize;

    /// The counted work of a [`factor`](Self::factor), and of one point in [`apply`](Self::apply).
    fn work(&self) -> (u64, u64);

    /// Writes the Cholesky factor of `g(x)` to the lower triangle of [`factor_view`], and gives `ln det g / 2`.
    /// `None` outside the set.
    fn factor(&self, x: &[f64], factor: &mut [f64], workspace: &mut [f64]) -> Result<Option<f64>, OracleError>;

    /// Writes the gradient of `ln det g / 2`. It comes right after [`factor`](Self::factor), with its workspace.
    fn volume_gradient(
        &self,
        x: &[f64],
        factor: &[f64],
        out: &mut [f64],
        workspace: &mut [f64],
    ) -> Result<(), OracleError>;

    /// For points `x` and velocities `v`, each laid end to end, writes the momenta `g(x) v` and the forces
    /// `∇(vᵀ g(x) v) / 2`. Gives false if a point is outside the set.
    fn apply(&self, motions: [&[f64]; 2], out: [&mut [f64]; 2], workspace: &mut [f64]) -> Result<bool, OracleError>;
}
