//! Dense factorizations on this thread, for use within a step: after the first call of a size, none allocates.

use std::cell::RefCell;

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::cholesky::llt::inverse::{inverse, inverse_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::{Accum, Mat, MatMut, MatRef, Par};

thread_local! {
    static WORKSPACE: RefCell<MemBuffer> = RefCell::new(MemBuffer::new(StackReq::EMPTY));
}

fn with_workspace<T>(needs: StackReq, work: impl FnOnce(&mut MemStack) -> T) -> T {
    WORKSPACE.with_borrow_mut(|buffer| {
        if !MemStack::new(buffer).can_hold(needs) {
            *buffer = MemBuffer::new(needs);
        }
        work(MemStack::new(buffer))
    })
}

/// The first `rows * columns` of some numbers as a matrix, column after column.
#[inline]
pub fn view(numbers: &mut [f64], rows: usize, columns: usize) -> MatMut<'_, f64> {
    MatMut::from_column_major_slice_mut(&mut numbers[..rows * columns], rows, columns)
}

/// Replaces the lower triangle of `matrix` by its Cholesky factor. `None` unless the matrix is positive definite.
pub fn cholesky(matrix: MatMut<'_, f64>) -> Option<()> {
    let needs = cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default());
    with_workspace(needs, |stack| cholesky_in_place(matrix, Default::default(), Par::Seq, stack, Default::default()))
        .ok()
        .map(drop)
}

/// Writes the lower triangle of the inverse of `lower * lowerᵀ`.
pub fn invert_factored(lower: MatRef<'_, f64>, out: MatMut<'_, f64>) {
    with_workspace(inverse_scratch::<f64>(lower.nrows(), Par::Seq), |stack| inverse(out, lower, Par::Seq, stack));
}

/// Writes the lower triangle of `lower⁻¹`, and leaves the rest of `out` alone.
pub fn invert_lower(lower: MatRef<'_, f64>, out: MatMut<'_, f64>) {
    invert_lower_triangular(out, lower, Par::Seq);
}

/// Replaces `sides` by `lower⁻¹ * sides`.
pub fn solve_lower(lower: MatRef<'_, f64>, sides: MatMut<'_, f64>) {
    solve_lower_triangular_in_place(lower, sides, Par::Seq);
}

/// Replaces `sides` by `lower⁻ᵀ * sides`.
pub fn solve_lower_transposed(lower: MatRef<'_, f64>, sides: MatMut<'_, f64>) {
    solve_upper_triangular_in_place(lower.transpose(), sides, Par::Seq);
}

/// Adds `scale * leftᵀ * right`, which must be symmetric, to the lower triangle of `out`.
pub fn add_lower_product(out: MatMut<'_, f64>, scale: f64, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    matmul(out, lower, Accum::Add, left.transpose(), full, right, full, scale, Par::Seq);
}

/// The eigenvalues of a symmetric matrix in rising order, from its lower triangle, and if asked its eigenvectors.
/// `None` if the matrix is not finite.
pub fn eigen_into(matrix: MatRef<'_, f64>, values: &mut [f64], vectors: Option<MatMut<'_, f64>>) -> Option<()> {
    let wanted = if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let needs = self_adjoint_evd_scratch::<f64>(matrix.nrows(), wanted, Par::Seq, Default::default());
    let values = DiagMut::from_slice_mut(&mut values[..matrix.nrows()]);
    with_workspace(needs, |stack| self_adjoint_evd(matrix, values, vectors, Par::Seq, stack, Default::default())).ok()
}

/// [`eigen_into`] new storage.
pub fn eigen(matrix: MatRef<'_, f64>) -> Option<(Vec<f64>, Mat<f64>)> {
    let (mut values, mut vectors) = (vec![0.0; matrix.nrows()], Mat::zeros(matrix.nrows(), matrix.nrows()));
    eigen_into(matrix, &mut values, Some(vectors.as_mut()))?;
    Some((values, vectors))
}
