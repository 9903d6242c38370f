//! Affine images. An image in more dimensions is flat, and gets equalities.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef};
use isotrope_linalg_kernels::{Inexact, SparseRows, dense};

use super::Region;
use crate::{Affine, Polytope, ProblemError, Pull, Subject};

/// Beside numbers of size 1, this is what rounding leaves of a zero.
const NOISE: f64 = 1e-12;

/// The rows of `matrix` that the others are combinations of, with the most independent first. The answer does not
/// depend on the unit of any row. Entries may be off by `blur` times the largest of their row, and by rounding.
pub fn independent_rows(matrix: MatRef<'_, f64>, blur: f64) -> Vec<usize> {
    if matrix.nrows() == 0 || matrix.ncols() == 0 {
        return Vec::new();
    }
    let sizes = row_sizes(matrix);
    let qr = Mat::from_fn(matrix.ncols(), matrix.nrows(), |j, i| matrix[(i, j)] / sizes[i]).col_piv_qr();
    let pivots = qr.thin_R().diagonal().column_vector();
    let rank = pivots.iter().take_while(|pivot| pivot.abs() > NOISE.max(blur) * pivots[0].abs()).count();
    qr.P().arrays().0[..rank].to_vec()
}

fn row_sizes(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.row_iter().map(|row| row.norm_max().max(f64::MIN_POSITIVE)).collect()
}

impl Region {
    /// The points `scales[j] * x[j] + shift[j]`.
    pub fn scaled(self, scales: &[f64], shift: &[f64]) -> Result<Self, ProblemError> {
        ProblemError::check_count("the number of scales", scales.len(), self.dimension())?;
        ProblemError::check_finite("the scales", scales)?;
        let inverse: Vec<_> = scales.iter().map(|scale| scale.recip()).collect();
        ProblemError::check_finite("the reciprocals of the scales", &inverse)?;
        self.mapped(&SparseRows::from_diagonal(scales), shift, SparseRows::from_diagonal(&inverse))
    }

    /// The same for a unit ball, whose scales are radii and so must be positive.
    pub fn around(self, radii: &[f64], centre: &[f64]) -> Result<Self, ProblemError> {
        if let Some(radius) = radii.iter().find(|&&radius| !(1e-100..1e100).contains(&radius)) {
            return Err(ProblemError::invalid(format!("a radius must be a positive number, not {radius}")));
        }
        self.scaled(radii, centre)
    }

    /// The points `matrix * x + shift`. The columns of `matrix` must be independent.
    pub fn image(self, matrix: MatRef<'_, f64>, shift: &[f64]) -> Result<Self, ProblemError> {
        let (n, k) = matrix.shape();
        ProblemError::check_count("the number of columns of the image's matrix", k, self.dimension())?;
        let forward = SparseRows::from_matrix(matrix);
        forward.iter().flatten().try_for_each(|entry| ProblemError::check_finite("the image's matrix", &[entry.1]))?;
        let units = row_sizes(matrix.transpose());
        let matrix = Mat::from_fn(n, k, |i, j| matrix[(i, j)] / units[j]);
        let mut chosen = independent_rows(matrix.as_ref(), 0.0);
        if chosen.len() < k {
            return Err(ProblemError::invalid(
                "the columns of the image's matrix are dependent; state a projection by its vertices or as a zonotope",
            ));
        }
        chosen.sort_unstable();
        let sizes = row_sizes(matrix.as_ref());
        let level = Mat::from_fn(n, k, |i, j| matrix[(i, j)] / sizes[i]);
        let inverse = Mat::from_fn(k, k, |i, j| level[(chosen[i], j)]).partial_piv_lu().inverse();
        // From a row of multiples of the chosen rows of `level`, to one of the new variables.
        let terms = |row: faer::RowRef<'_, f64>, unit: f64, noise: f64| -> Vec<_> {
            let kept = chosen.iter().zip(row.iter()).filter(|term| term.1.abs() > noise);
            kept.map(|(&i, a)| (i, a * unit / sizes[i])).collect()
        };
        let back = inverse.row_iter().zip(&units).map(|(row, unit)| terms(row, 1.0 / unit, 0.0));
        let mut image = self.mapped(&forward, shift, SparseRows::from_rows(n, back))?;

        let combinations = dense::product(level.as_ref(), inverse.as_ref());
        for i in (0..n).filter(|i| chosen.binary_search(i).is_err()) {
            let mut terms = terms(combinations.row(i), -sizes[i], NOISE);
            terms.push((i, 1.0));
            let constant = Inexact::sum(terms.iter().map(|&(j, a)| Inexact::from(a * shift[j]))).cleaned();
            image.polytope.add_row(format!("the body's equality for x{i}"), terms, constant, constant)?;
        }
        Ok(image)
    }

    /// The image under `forward * x + shift`, where `back` undoes `forward`.
    pub(super) fn mapped(self, forward: &SparseRows, shift: &[f64], back: SparseRows) -> Result<Self, ProblemError> {
        ProblemError::check_count("the length of the centre or shift", shift.len(), forward.rows())?;
        ProblemError::check_finite("the centre or shift", shift)?;
        let back = Affine { offset: back.apply(shift).iter().map(|moved| -moved).collect(), matrix: back };
        let old_rows = Affine { matrix: self.polytope.matrix().clone(), offset: vec![0.0; self.polytope.rows()] };
        let mut polytope = Polytope::free(shift.len())?;
        let subjects: [fn(usize) -> Subject; 2] = [Subject::Variable, Subject::Row];
        for (map, subject) in [&back, &old_rows.after(&back)].into_iter().zip(subjects) {
            for (i, (row, offset)) in map.matrix.iter().zip(&map.offset).enumerate() {
                let (lower, upper) = self.polytope.limits(subject(i));
                if lower.is_finite() || upper.is_finite() {
                    let name = format!("{} before the map", self.polytope.name(subject(i)));
                    polytope.add_row(name, row.iter().copied(), lower - offset, upper - offset)?;
                }
            }
        }
        let pull = |(row, shift): (&[(usize, f64)], &f64)| {
            let mean = shift + row.iter().map(|&(j, a)| a * self.pulls[j].mean).sum::<f64>();
            let variance: f64 = row.iter().map(|&(j, a)| a * a / self.pulls[j].precision).sum();
            // A variable that the image fixes needs no pull.
            if row.is_empty() { Pull::default() } else { Pull::gaussian(mean, variance.sqrt()) }
        };
        let pieces = self.pieces.iter().map(|piece| piece.after(&back)).collect();
        Ok(Self { polytope, pieces, pulls: forward.iter().zip(shift).map(pull).collect(), enclosed: self.enclosed })
    }
}
