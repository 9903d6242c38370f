//! A dense target as a constrained law, whose columns are the target's rows.

use faer::linalg::solvers::Solve;
use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{ColumnPower, ConstrainedLaw, Factor, Target};

/// Each row outside the frame gets the equation that ties it to the frame.
pub(super) fn constrained(target: &Target) -> ConstrainedLaw {
    let (matrix, frame, offsets) = (target.to_matrix(), target.frame(), target.offsets());
    let ties = matrix.get(frame.clone(), ..).transpose().partial_piv_lu().solve(matrix.transpose());
    let equation =
        |row: usize| -> Vec<_> { frame.clone().zip(ties.col(row).iter().copied()).chain([(row, -1.0)]).collect() };
    let (walls, (factors, _), (bases, exponents)) = (target.walls(), target.factors(), target.powers());
    let factor = |row: usize| {
        let limits = (walls.lower[row], walls.upper[row]);
        // The padding is held at 0 by its equation. A precision gives it a scale, and leaves the law as it is.
        let is_padding = matrix.row(row).norm_max() == 0.0;
        let precision = if is_padding { 1.0 } else { factors.precisions[row] };
        Factor { limits, precision, slope: factors.slopes[row] }.substitute(offsets[row], 1.0)
    };
    ConstrainedLaw {
        equations: SparseRows::from_rows(
            target.length(),
            (0..target.length()).filter(|row| !frame.contains(row)).map(equation),
        ),
        factors: (0..target.length()).map(factor).collect(),
        powers: bases
            .zip(exponents)
            .map(|(column, &exponent)| ColumnPower { column, base: offsets[column], exponent })
            .collect(),
    }
}
