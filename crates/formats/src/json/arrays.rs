//! The keys of the native file, from arrays in place of text.

use isotrope_oracles::Problem;

use super::constraints::Constraints;
use super::native::File;
use super::values::{Matrix, Number, Vector};
use crate::Fault;

/// A vector.
#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    /// One number for all its entries.
    Same(f64),
    /// Each entry.
    Listed(Vec<f64>),
}

/// A matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    /// Its width.
    pub columns: usize,
    /// The `(column, value)` pairs of each row.
    pub rows: Vec<Vec<(usize, f64)>>,
}

impl Rows {
    /// From all entries, row after row.
    pub fn from_dense(columns: usize, entries: &[f64]) -> Self {
        let nonzeros = |row: &[f64]| row.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).collect();
        Self { columns, rows: entries.chunks(columns.max(1)).map(nonzeros).collect() }
    }
}

/// A polytope and an objective as `scipy.optimize.linprog` takes them, except that variables are free by default.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the fields are the keys of the native file")]
pub struct Arrays {
    pub a_ub: Option<Rows>,
    pub b_ub: Option<Numbers>,
    pub a_eq: Option<Rows>,
    pub b_eq: Option<Numbers>,
    pub lb: Option<Numbers>,
    pub ub: Option<Numbers>,
    pub c: Option<Numbers>,
    pub sense: Option<String>,
    pub names: Option<Vec<String>>,
}

impl Arrays {
    /// Checks them as the native file is checked.
    pub fn into_problem(self) -> Result<Problem, Fault> {
        let [b_ub, b_eq, lb, ub, c] = [self.b_ub, self.b_eq, self.lb, self.ub, self.c].map(|numbers| {
            numbers.map(|numbers| match numbers {
                Numbers::Same(value) => Vector::Same(value),
                Numbers::Listed(values) => {
                    Vector::Listed(values.into_iter().map(|value| Some(Number(value))).collect())
                }
            })
        });
        let [a_ub, a_eq] = [self.a_ub, self.a_eq].map(|rows| rows.map(Matrix::Given));
        let file = File { c, sense: self.sense, names: self.names, ..File::default() };
        file.into_problem(Constraints { a_ub, b_ub, a_eq, b_eq, lb, ub })
    }
}
