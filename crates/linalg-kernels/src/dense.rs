//! Dense products and factorizations on all cores.
//!
//! faer's own threading cuts work by the number of threads, which changes rounding and with it every seeded draw.
//! These routines cut it into fixed blocks and run faer's sequential kernels on each.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::small;

/// Wide enough to run faer's kernels near their peak, and narrow enough to share out a few hundred columns.
fn block_width(size: usize) -> usize {
    (size / 8).next_multiple_of(48).clamp(48, 384)
}

/// Calls `work(first_column, block)` for every block of columns, in parallel.
fn for_column_blocks(matrix: MatMut<'_, f64>, work: impl Fn(usize, MatMut<'_, f64>) + Sync) {
    let width = block_width(matrix.ncols());
    if matrix.ncols() <= width {
        return work(0, matrix);
    }
    let (mut rest, mut blocks) = (matrix, Vec::new());
    while rest.ncols() > 0 {
        let split = width.min(rest.ncols());
        let (block, tail) = rest.split_at_col_mut(split);
        blocks.push((blocks.len() * width, block));
        rest = tail;
    }
    blocks.into_par_iter().with_max_len(1).for_each(|(first, block)| work(first, block));
}

/// `out = left * right` on this thread.
pub fn multiply(out: MatMut<'_, f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    matmul(out, Accum::Replace, left, right, 1.0, Par::Seq);
}

/// `matrix * vector` on this thread.
pub fn apply(matrix: MatRef<'_, f64>, vector: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; matrix.nrows()];
    apply_into(&mut product, matrix, vector);
    product
}

/// `out = matrix * vector` on this thread. Numbers of `out` and `vector` past the matrix's shape are left alone.
pub fn apply_into(out: &mut [f64], matrix: MatRef<'_, f64>, vector: &[f64]) {
    let (rows, columns) = matrix.shape();
    let out = MatMut::from_column_major_slice_mut(&mut out[..rows], rows, 1);
    multiply(out, matrix, MatRef::from_column_major_slice(&vector[..columns], columns, 1));
}

/// `left * right`, on all cores.
pub fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    for_column_blocks(out.as_mut(), |first, block| {
        let own = right.subcols(first, block.ncols());
        let support = column_support(own.transpose());
        multiply(block, left.get(.., support.clone()), own.get(support, ..));
    });
    out
}

/// The inverse of a lower triangular matrix.
pub fn invert_lower(lower: MatRef<'_, f64>) -> Mat<f64> {
    let mut inverse = Mat::identity(lower.nrows(), lower.nrows());
    solve_lower(lower, inverse.as_mut());
    inverse
}

/// `ln det(AᵀA) / 2` for a matrix `A` with independent columns. Sorting the rows and pivoting on the columns keep it
/// accurate when their sizes differ by many digits.
pub fn log_volume_factor(matrix: MatRef<'_, f64>) -> f64 {
    if matrix.ncols() == 0 {
        return 0.0;
    }
    let mut rows: Vec<_> = matrix.row_iter().map(|row| (row.norm_max(), row)).filter(|row| row.0 > 0.0).collect();
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    let qr = Mat::from_fn(rows.len(), matrix.ncols(), |i, j| rows[i].1[j]).col_piv_qr();
    qr.thin_R().diagonal().column_vector().iter().map(|pivot| pivot.abs().ln()).sum()
}

/// The range of columns outside which `block` is zero.
pub fn column_support(block: MatRef<'_, f64>) -> std::ops::Range<usize> {
    let used = |&j: &usize| block.col(j).iter().any(|&value| value != 0.0);
    let start = (0..block.ncols()).find(used).unwrap_or(0);
    start..(0..block.ncols()).rfind(used).map_or(start, |last| last + 1)
}

/// Adds `sign * rows * rowsᵀ` to the lower triangle of `out`. Entries just above the diagonal change too.
pub fn add_lower_gram(out: MatMut<'_, f64>, rows: MatRef<'_, f64>, sign: f64) {
    for_column_blocks(out, |first, block| {
        let own = rows.subrows(first, block.ncols());
        let support = column_support(own);
        let (below, own) = (rows.get(first.., support.clone()), own.get(.., support));
        matmul(block.get_mut(first.., ..), Accum::Add, below, own.transpose(), sign, Par::Seq);
    });
}

/// Writes all of `rows * rowsᵀ` to `out`, which must hold zeros.
pub fn gram(mut out: MatMut<'_, f64>, rows: MatRef<'_, f64>) {
    const TILE: usize = 64;
    add_lower_gram(out.rb_mut(), rows, 1.0);
    for first in (0..out.ncols()).step_by(TILE) {
        let width = TILE.min(out.ncols() - first);
        let (mut corner, mut right, below, _) = out.rb_mut().get_mut(first.., first..).split_at_mut(width, width);
        right.copy_from(below.rb().transpose());
        (0..width).for_each(|j| (0..j).for_each(|i| corner[(i, j)] = corner[(j, i)]));
    }
}

/// The lower Cholesky factor, from the lower triangle of `matrix`. `None` unless that is positive definite.
pub fn cholesky(mut matrix: Mat<f64>) -> Option<Mat<f64>> {
    let (size, width) = (matrix.nrows(), block_width(matrix.nrows()));
    for first in (0..size).step_by(width) {
        let split = width.min(size - first);
        let (mut corner, _, mut panel, trailing) = matrix.get_mut(first.., first..).split_at_mut(split, split);
        small::cholesky(corner.rb_mut())?;
        solve_lower(corner.rb(), panel.rb_mut().transpose_mut());
        add_lower_gram(trailing, panel.rb(), -1.0);
    }
    (0..size).for_each(|j| matrix.col_as_slice_mut(j)[..j].fill(0.0));
    Some(matrix)
}

/// Replaces `sides` by `lower⁻¹ * sides`. Leading zeros cost nothing, so inverting takes a third of a full solve.
pub fn solve_lower(lower: MatRef<'_, f64>, sides: MatMut<'_, f64>) {
    for_column_blocks(sides, |_, block| {
        let first = column_support(block.rb().transpose()).start;
        solve_lower_triangular_in_place(lower.get(first.., first..), block.get_mut(first.., ..), Par::Seq);
    });
}
