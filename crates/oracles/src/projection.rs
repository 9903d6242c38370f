//! The linear map from a target's readout to the series that a run keeps and judges.

use faer::{Mat, MatMut, MatRef};
use isotrope_linalg_kernels::dense;

/// Series that copy one number of the readout, followed by series that combine many.
#[derive(Clone, Debug)]
pub struct Projection {
    copied: Vec<usize>,
    combined: Mat<f64>,
}

impl Projection {
    /// The series `readout[copied[k]]`, then the series `combined * readout`.
    pub fn new(copied: Vec<usize>, combined: Mat<f64>) -> Self {
        Self { copied, combined }
    }

    /// The readout itself.
    pub fn identity(dimension: usize) -> Self {
        Self::new((0..dimension).collect(), Mat::zeros(0, dimension))
    }

    /// The number of series.
    pub fn series(&self) -> usize {
        self.copied.len() + self.combined.nrows()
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
    }
}
