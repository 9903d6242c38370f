//! A sparse matrix that is built and read row by row.

use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

use crate::dense;

/// A matrix in compressed rows. Each row is sorted by column and holds no zeros.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SparseRows {
    columns: usize,
    starts: Vec<usize>,
    entries: Vec<(usize, f64)>,
}

impl SparseRows {
    /// A matrix with no rows yet.
    pub fn new(columns: usize) -> Self {
        Self { columns, starts: vec![0], entries: Vec::new() }
    }

    /// A matrix from rows that list every entry.
    pub fn from_dense(columns: usize, rows: &[impl AsRef<[f64]>]) -> Self {
        Self::from_rows(columns, rows.iter().map(|row| row.as_ref().iter().copied().enumerate()))
    }

    /// The nonzero entries of a dense matrix.
    pub fn from_matrix(matrix: MatRef<'_, f64>) -> Self {
        Self::from_rows(matrix.ncols(), matrix.row_iter().map(|row| row.iter().copied().enumerate()))
    }

    /// A square matrix with the given diagonal.
    pub fn from_diagonal(diagonal: &[f64]) -> Self {
        Self::from_rows(diagonal.len(), diagonal.iter().enumerate().map(|(j, &value)| [(j, value)]))
    }

    /// A matrix from rows as [`push`](Self::push) takes them.
    pub fn from_rows(columns: usize, rows: impl IntoIterator<Item: IntoIterator<Item = (usize, f64)>>) -> Self {
        let mut matrix = Self::new(columns);
        rows.into_iter().for_each(|row| matrix.push(row));
        matrix
    }

    /// Appends a row of `(column, value)` pairs in any order. Values of one column add up.
    ///
    /// # Panics
    /// If a column is out of range.
    pub fn push(&mut self, row: impl IntoIterator<Item = (usize, f64)>) {
        let start = self.entries.len();
        self.entries.extend(row.into_iter().filter(|entry| entry.1 != 0.0));
        if !self.entries[start..].is_sorted_by(|a, b| a.0 < b.0) {
            let mut row = self.entries.split_off(start);
            row.sort_by_key(|entry| entry.0);
            let sums = row.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum()));
            self.entries.extend(sums.filter(|entry: &(usize, f64)| entry.1 != 0.0));
        }
        assert!(self.entries[start..].last().is_none_or(|entry| entry.0 < self.columns), "a column is out of range");
        self.starts.push(self.entries.len());
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of stored entries.
    pub fn nonzeros(&self) -> usize {
        self.entries.len()
    }

    /// The `(column, value)` pairs of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[(usize, f64)] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    /// All rows in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[(usize, f64)]> {
        self.starts.windows(2).map(|range| &self.entries[range[0]..range[1]])
    }

    /// The product of one row with `x`.
    pub fn dot(&self, row: usize, x: &[f64]) -> f64 {
        self.row(row).iter().map(|&(column, value)| value * x[column]).sum()
    }

    /// The product of every row with `x`.
    pub fn apply(&self, x: &[f64]) -> Vec<f64> {
        (0..self.rows()).map(|row| self.dot(row, x)).collect()
    }

    /// Adds `Σ weights[i] * row i` to `out`.
    #[inline]
    pub fn add_combination(&self, weights: &[f64], out: &mut [f64]) {
        for (row, weight) in self.iter().zip(weights) {
            row.iter().for_each(|&(column, value)| out[column] += weight * value);
        }
    }

    /// The diagonal, if the matrix is square and has no other entry, and none is missing.
    pub fn diagonal(&self) -> Option<Vec<f64>> {
        let entry = |(i, row): (usize, &[(usize, f64)])| if let &[(j, a)] = row { (i == j).then_some(a) } else { None };
        (self.rows() == self.columns).then(|| self.iter().enumerate().map(entry).collect())?
    }

    /// The same matrix with its zeros.
    pub fn to_matrix(&self) -> Mat<f64> {
        let mut matrix = Mat::zeros(self.rows(), self.columns);
        self.iter().enumerate().for_each(|(i, row)| row.iter().for_each(|&(j, value)| matrix[(i, j)] = value));
        matrix
    }

    /// `self * right`.
    pub fn times(&self, right: &Self) -> Self {
        let terms: usize = self.entries.iter().map(|entry| right.row(entry.0).len()).sum();
        // Sorting a term costs as much as about a thousand multiplications in a dense product.
        if terms / self.columns.max(1) * 1000 > self.rows() * right.columns {
            return Self::from_matrix(dense::product(self.to_matrix().as_ref(), right.to_matrix().as_ref()).as_ref());
        }
        let scaled = |&(k, a): &(usize, f64)| right.row(k).iter().map(move |&(j, b)| (j, a * b));
        Self::from_rows(right.columns, self.iter().map(|row| row.iter().flat_map(scaled)))
    }

    /// The transposed matrix, whose rows are the columns of this one.
    pub fn transpose(&self) -> Self {
        let mut starts = vec![0; self.columns + 1];
        self.entries.iter().for_each(|entry| starts[entry.0 + 1] += 1);
        (0..self.columns).for_each(|column| starts[column + 1] += starts[column]);
        let mut next = starts.clone();
        let mut entries = vec![(0, 0.0); self.entries.len()];
        for (index, row) in self.iter().enumerate() {
            for &(column, value) in row {
                entries[next[column]] = (index, value);
                next[column] += 1;
            }
        }
        Self { columns: self.rows(), starts, entries }
    }

    /// The matrix of the given rows and columns, in the given orders.
    pub fn select(&self, rows: &[usize], columns: &[usize]) -> Self {
        let mut place = vec![None; self.columns];
        columns.iter().enumerate().for_each(|(new, &old)| place[old] = Some(new));
        let kept = |&(column, value): &(usize, f64)| place[column].map(|new| (new, value));
        Self::from_rows(columns.len(), rows.iter().map(|&row| self.row(row).iter().filter_map(kept)))
    }
}
