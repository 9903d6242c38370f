//! The linear map from a target's readout to the series that a run keeps and judges.

use faer::{Mat, MatMut, MatRef};
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;

/// Series that copy one number of the readout, followed by series that combine many.
#[derive(Clone, Debug)]
pub struct Projection {
    copied: Vec<usize>,
    combined: Mat<f64>,
    /// The limits of each number of the readout, if there are summaries.
    limits: Option<Vec<(f64, f64)>>,
}

impl Projection {
    /// The series `readout[copied[k]]`, then the series `combined * readout`.
    pub fn new(copied: Vec<usize>, combined: Mat<f64>) -> Self {
        Self { copied, combined, limits: None }
    }

    /// Adds two last series: the squared length of the readout, and its logarithmic barrier within these limits.
    /// Among very many variables, they show a start that has not been forgotten long after each variable looks right.
    #[must_use]
    pub fn with_summaries(self, limits: Vec<(f64, f64)>) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// The readout itself.
    pub fn identity(dimension: usize) -> Self {
        Self::new((0..dimension).collect(), Mat::zeros(0, dimension))
    }

    /// The number of series.
    pub fn series(&self) -> usize {
        self.copied.len() + self.combined.nrows() + 2 * usize::from(self.limits.is_some())
    }

    /// Maps `count` readouts, laid end to end. Series `k` of readout `t` goes to `out[k * stride + t]`.
    pub fn apply(&self, readouts: &[f64], count: usize, out: &mut [f64], stride: usize) {
        let dimension = self.combined.ncols();
        for (series, &source) in out.chunks_mut(stride).zip(&self.copied) {
            series
                .iter_mut()
                .zip(readouts.chunks_exact(dimension))
                .for_each(|(value, readout)| *value = readout[source]);
        }
        if self.combined.nrows() > 0 {
            let rest = &mut out[self.copied.len() * stride..];
            let rest = MatMut::from_column_major_slice_with_stride_mut(rest, count, self.combined.nrows(), stride);
            dense::multiply(rest, MatRef::from_row_major_slice(readouts, count, dimension), self.combined.transpose());
        }
        if let Some(limits) = &self.limits {
            let barrier = |(value, (lower, upper)): (&f64, &(f64, f64))| {
                -((1.0 - value / lower) * (1.0 - value / upper)).max(1e-300).ln()
            };
            for (t, readout) in readouts.chunks_exact(dimension).enumerate() {
                out[(self.series() - 2) * stride + t] = dot(readout, readout);
                out[(self.series() - 1) * stride + t] = readout.iter().zip(limits).map(barrier).sum();
            }
        }
    }
}
