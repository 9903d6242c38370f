//! The check of a matrix that should be symmetric.

use faer::{Mat, MatRef};

use crate::{ProblemError, short_number};

/// The share of their scale by which numbers that were written with six digits can be off.
pub(crate) const WRITTEN: f64 = 1e-6;
/// A difference under this share of the largest entry is rounding, whatever the entries beside it.
const COMPUTED: f64 = 1e-12;

/// The matrix made exactly symmetric, if it has the given order and was so up to rounding.
pub(crate) fn checked(name: &str, matrix: MatRef<'_, f64>, order: usize) -> Result<Mat<f64>, ProblemError> {
    ProblemError::check_count(&format!("the number of rows of {name}"), matrix.nrows(), order)?;
    ProblemError::check_count(&format!("the number of columns of {name}"), matrix.ncols(), order)?;
    let noise = COMPUTED * matrix.norm_max();
    for (i, j) in (0..order).flat_map(|j| (j..order).map(move |i| (i, j))) {
        let (below, above) = (matrix[(i, j)], matrix[(j, i)]);
        ProblemError::check_finite(name, &[below, above])?;
        let scale = (matrix[(i, i)] * matrix[(j, j)]).abs().sqrt().max(below.abs());
        if (below - above).abs() > WRITTEN * scale + noise {
            let (below, above) = (short_number(below), short_number(above));
            return Err(ProblemError::invalid(format!(
                "{name} is not symmetric: it has {below} at ({i}, {j}) and {above} at ({j}, {i})"
            )));
        }
    }
    Ok(Mat::from_fn(order, order, |i, j| matrix[(i, j)].midpoint(matrix[(j, i)])))
}
