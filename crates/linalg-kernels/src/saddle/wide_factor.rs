//! A sparse `L D Lᵀ` factorization with 32 digits, on a pattern that faer has analysed.

use faer::sparse::SparseColMatRef;
use faer::sparse::linalg::cholesky::simplicial::SymbolicSimplicialCholesky;

use crate::Wide;

/// A pivot below this is rounding error, given a diagonal of ones.
const LOST_PIVOT: f64 = 1e-29;
/// What stands in for such a pivot; refinement makes up the difference.
const SPARE_PIVOT: f64 = 1e-22;

pub(super) struct WideFactor<'a> {
    starts: &'a [usize],
    rows: &'a [usize],
    /// The unknown that each pivot stands for.
    order: &'a [usize],
    /// The columns of `L`, each led by the reciprocal of its pivot.
    entries: Vec<Wide>,
}

impl<'a> WideFactor<'a> {
    /// Factors the matrix whose upper triangle is given. `signs` are those that the unknowns' pivots must have.
    /// Gives `None` if memory runs out.
    #[inline(always)]
    pub fn new(
        symbolic: &'a SymbolicSimplicialCholesky<usize>,
        (order, place): &'a (Vec<usize>, Vec<usize>),
        upper: SparseColMatRef<'_, usize, f64>,
        signs: &[i8],
    ) -> Option<Self> {
        let (starts, rows, size) = (symbolic.col_ptr(), symbolic.row_idx(), order.len());
        let mut entries = Vec::new();
        entries.try_reserve_exact(rows.len()).ok()?;
        entries.resize(rows.len(), Wide::default());
        for entry in upper.triplet_iter() {
            let (row, column) = (place[entry.row].max(place[entry.col]), place[entry.row].min(place[entry.col]));
            let offset = rows[starts[column]..starts[column + 1]].partition_point(|&other| other < row);
            entries[starts[column] + offset] = Wide::from(*entry.val);
        }

        // Left-looking. Each finished column waits in a linked list for the next column that it must update.
        let (mut first_waiting, mut next_waiting) = (vec![None; size], vec![None; size]);
        let (mut pending, mut pivots, mut work) =
            (vec![0; size], vec![Wide::default(); size], vec![Wide::default(); size]);
        for column in 0..size {
            let own = starts[column]..starts[column + 1];
            for at in own.clone() {
                work[rows[at]] = entries[at];
            }
            let mut waiting = first_waiting[column];
            let mut wait = |earlier: usize, at: usize, pending: &mut [usize], next_waiting: &mut [Option<usize>]| {
                if at < starts[earlier + 1] {
                    (pending[earlier], next_waiting[earlier]) = (at, first_waiting[rows[at]].replace(earlier));
                }
            };
            while let Some(earlier) = waiting {
                let part = pending[earlier]..starts[earlier + 1];
                let factor = entries[part.start] * pivots[earlier];
                subtract_multiple(&mut work, &rows[part.clone()], &entries[part.clone()], factor);
                waiting = next_waiting[earlier];
                wait(earlier, part.start + 1, &mut pending, &mut next_waiting);
            }
            let sign = f64::from(signs[order[column]]);
            pivots[column] =
                if sign * work[column].0 > LOST_PIVOT { work[column] } else { (sign * SPARE_PIVOT).into() };
            let reciprocal = pivots[column].recip();
            entries[own.start] = reciprocal;
            for at in own.start + 1..own.end {
                entries[at] = work[rows[at]] * reciprocal;
            }
            wait(column, own.start + 1, &mut pending, &mut next_waiting);
        }
        Some(Self { starts, rows, order, entries })
    }

    #[inline(always)]
    pub fn solve(&self, side: &mut [Wide]) {
        let mut x: Vec<_> = self.order.iter().map(|&unknown| side[unknown]).collect();
        for column in 0..x.len() {
            let (below, value) = (self.starts[column] + 1..self.starts[column + 1], x[column]);
            subtract_multiple(&mut x, &self.rows[below.clone()], &self.entries[below], value);
        }
        for column in (0..x.len()).rev() {
            let mut value = x[column] * self.entries[self.starts[column]];
            for at in self.starts[column] + 1..self.starts[column + 1] {
                value = value - self.entries[at] * x[self.rows[at]];
            }
            (x[column], side[self.order[column]]) = (value, value);
        }
    }
}

#[inline(always)]
fn subtract_multiple(work: &mut [Wide], rows: &[usize], entries: &[Wide], factor: Wide) {
    // The last columns of a factor are dense and hold most of the work, which vectorizes without the indirection.
    if let [first, .., last] = *rows
        && last - first + 1 == rows.len()
    {
        for (value, &entry) in work[first..=last].iter_mut().zip(entries) {
            *value = *value - entry * factor;
        }
    } else {
        for (&row, &entry) in rows.iter().zip(entries) {
            work[row] = work[row] - entry * factor;
        }
    }
}
