//! Rank-revealing sparse Gaussian elimination with threshold pivoting.
//!
//! Rank is decided by cancellation, never by smallness, so it does not depend on the units of rows or columns.
//! Column scales only steer the pivots: a column with a large scale tends to be solved for.

mod reducer;
mod tracked;

use crate::{Inexact, SparseRows};
use reducer::Reducer;
use tracked::Tracked;

type Row = Vec<(usize, Tracked)>;

#[derive(Clone, Debug)]
struct RowOperation {
    target: usize,
    source: usize,
    factor: f64,
}

/// The equations `A x = b` in row echelon form.
#[derive(Clone, Debug)]
pub struct Echelon {
    columns: usize,
    rows: Vec<Row>,
    rhs: Vec<Inexact>,
    /// `(row, column)` in the order of elimination.
    pivots: Vec<(usize, usize)>,
    operations: Vec<RowOperation>,
}

/// An equation that got no pivot, as the elimination left it.
#[derive(Clone, Debug)]
pub struct Leftover {
    /// The original row. Only multiples of pivot rows were added to it.
    pub row: usize,
    /// Its remaining `(column, value)` pairs; none after a full elimination.
    pub entries: Vec<(usize, f64)>,
    /// Its right-hand side.
    pub rhs: Inexact,
}

/// The equations `matrix * x = rhs`, with hints for their elimination.
#[derive(Clone, Copy, Debug)]
pub struct Elimination<'a> {
    /// The rows.
    pub matrix: &'a SparseRows,
    /// Their right-hand sides.
    pub rhs: &'a [Inexact],
    /// The size of each column's unit.
    pub scales: &'a [f64],
    /// The columns to eliminate before any other.
    pub first: &'a [bool],
}

/// Which pivots follow those on the first columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pivots {
    /// None. The leftover rows then span all that the equations say about the other columns.
    NoMore,
    /// Large ones in every row, so that the free columns move the others by modest multiples of their scales.
    Stable,
    /// The same, after any that need no arithmetic. This finds the rank as well, with far less fill.
    Cheap,
}

impl Elimination<'_> {
    /// Eliminates, for as long as `check` allows.
    pub fn run<E>(self, pivots: Pivots, check: impl Fn() -> Result<(), E>) -> Result<Echelon, E> {
        let mut reducer = Reducer::new(self);
        reducer.pivot_columns(self.first, &check)?;
        if pivots == Pivots::Cheap {
            reducer.pivot_singletons();
        }
        if pivots != Pivots::NoMore {
            reducer.pivot_rows(&check)?;
        }
        Ok(reducer.finish())
    }
}

impl Echelon {
    /// A largest set of independent rows, in rising order.
    pub fn pivot_rows(&self) -> Vec<usize> {
        let mut rows: Vec<_> = self.pivots.iter().map(|pivot| pivot.0).collect();
        rows.sort_unstable();
        rows
    }

    /// The columns without a pivot, in rising order. Their values determine all the others.
    pub fn free_columns(&self) -> Vec<usize> {
        unlisted(self.columns, self.pivots.iter().map(|pivot| pivot.1))
    }

    /// `(row, column)` of each pivot, in the order of elimination.
    pub fn pivots(&self) -> &[(usize, usize)] {
        &self.pivots
    }

    /// The `(column, value)` pairs of a row, as the elimination left it.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.rows[row].iter().map(|&(column, entry)| (column, entry.value))
    }

    pub(crate) fn entry(&self, row: usize, column: usize) -> f64 {
        entry(&self.rows[row], column).map_or(0.0, |entry| entry.value)
    }

    /// Another right-hand side after the same row operations. Entries that are lost in rounding become zero.
    pub(crate) fn transformed(&self, rhs: &[f64]) -> Vec<f64> {
        let mut rhs: Vec<_> = rhs.iter().map(|&value| Inexact::from(value)).collect();
        for &RowOperation { target, source, factor } in &self.operations {
            rhs[target] = rhs[target].plus(factor, rhs[source]);
        }
        rhs.into_iter().map(Inexact::cleaned).collect()
    }

    /// The equations without a pivot.
    pub fn leftovers(&self) -> Vec<Leftover> {
        let leftover = |row: usize| Leftover { row, entries: self.row(row).collect(), rhs: self.rhs[row] };
        unlisted(self.rows.len(), self.pivots.iter().map(|pivot| pivot.0)).into_iter().map(leftover).collect()
    }

    /// Rewrites a weighted sum of the eliminated rows as weights of the original rows.
    pub fn original_weights(&self, eliminated: impl IntoIterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut weights = vec![Inexact::ZERO; self.rows.len()];
        eliminated.into_iter().for_each(|(row, weight)| weights[row] = weight.into());
        for operation in self.operations.iter().rev() {
            let target = weights[operation.target].cleaned().into();
            weights[operation.source] = weights[operation.source].plus(operation.factor, target);
        }
        weights.into_iter().map(Inexact::cleaned).collect()
    }

    /// The solution whose free columns are zero.
    pub fn particular_solution(&self) -> Vec<Inexact> {
        let mut x = vec![Inexact::ZERO; self.columns];
        for &(row, column) in self.pivots.iter().rev() {
            let others = self.rows[row].iter().filter(|entry| entry.0 != column);
            let rest = others.fold(self.rhs[row], |sum, &(j, entry)| sum.plus(-entry.value, x[j]));
            x[column] = rest.over(self.entry(row, column));
        }
        x
    }

    /// Solves `A X = 0`. `given` has a row for each free column, and the result has one for every column.
    /// Gives `None` if the others would take more than `most_entries` entries.
    pub fn null_vectors(&self, given: &SparseRows, mut most_entries: usize) -> Option<SparseRows> {
        let mut solved: Vec<Row> = vec![Vec::new(); self.columns];
        for (column, row) in self.free_columns().into_iter().zip(given.iter()) {
            solved[column] = row.iter().map(|&(k, value)| (k, Tracked { value, drift: 0.0 })).collect();
        }
        let mut sums: Vec<Option<Tracked>> = vec![None; given.columns()];
        let mut touched = Vec::new();
        for &(row, column) in self.pivots.iter().rev() {
            let pivot = entry(&self.rows[row], column).expect("a pivot row keeps its pivot");
            for &(other, entry) in self.rows[row].iter().filter(|entry| entry.0 != column) {
                let factor = entry.removal_by(pivot);
                for &(k, value) in &solved[other] {
                    sums[k] = match sums[k] {
                        Some(sum) => sum.plus(factor.times(value)),
                        None => {
                            touched.push(k);
                            Some(factor.times(value))
                        }
                    };
                }
            }
            solved[column] = touched.drain(..).filter_map(|k| Some((k, sums[k].take()?))).collect();
            most_entries = most_entries.checked_sub(solved[column].len())?;
        }
        let values = solved.into_iter().map(|row| row.into_iter().map(|(k, entry)| (k, entry.value)));
        Some(SparseRows::from_rows(given.columns(), values))
    }
}

fn entry(row: &Row, column: usize) -> Option<Tracked> {
    row.binary_search_by_key(&column, |entry| entry.0).ok().map(|place| row[place].1)
}

/// `sum + factor * other`, allowing for the error of the factor too.
fn plus_tracked(sum: Inexact, factor: Tracked, other: Inexact) -> Inexact {
    sum.plus(factor.value, other).plus(factor.drift, Inexact { value: 0.0, size: other.value.abs() })
}

fn unlisted(count: usize, listed: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut absent = vec![true; count];
    listed.for_each(|index| absent[index] = false);
    (0..count).filter(|&index| absent[index]).collect()
}
