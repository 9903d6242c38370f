//! Between NumPy's arrays and ours. The Python side has made them all `float64`.

use isotrope::{Mat, Numbers, Rows};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;

pub fn to_mat(array: &PyReadonlyArray2<'_, f64>) -> Mat<f64> {
    let array = array.as_array();
    Mat::from_fn(array.nrows(), array.ncols(), |i, j| array[(i, j)])
}

/// An array that owns the `values`, which lie row after row.
pub fn table(py: Python<'_>, values: Vec<f64>, shape: [usize; 2]) -> PyResult<Bound<'_, PyArray2<f64>>> {
    PyArray1::from_vec(py, values).reshape(shape)
}

pub fn from_mat<'py>(py: Python<'py>, matrix: &Mat<f64>) -> PyResult<Bound<'py, PyArray2<f64>>> {
    table(py, matrix.row_iter().flat_map(|row| row.iter().copied()).collect(), matrix.shape().into())
}

pub fn to_numbers(array: PyReadonlyArrayDyn<'_, f64>) -> Numbers {
    let array = array.as_array();
    match array.first() {
        Some(&value) if array.ndim() == 0 => Numbers::Same(value),
        _ => Numbers::Listed(array.iter().copied().collect()),
    }
}

/// A dense matrix, or the width, `indptr`, `indices` and `data` of compressed rows.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(usize, PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, f64>),
}

impl Matrix<'_> {
    pub fn into_rows(self) -> PyResult<Rows> {
        Ok(match self {
            Self::Dense(array) => Rows::from_dense(array.as_array().ncols(), array.as_slice()?),
            Self::Sparse(columns, starts, indices, values) => {
                let mut entries = indices.as_slice()?.iter().copied().zip(values.as_slice()?.iter().copied());
                let row = |ends: &[usize]| entries.by_ref().take(ends[1].saturating_sub(ends[0])).collect();
                Rows { columns, rows: starts.as_slice()?.windows(2).map(row).collect() }
            }
        })
    }
}
