//! The working state of a sparse elimination, and the choice of its pivots.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::tracked::Tracked;
use super::{Echelon, Elimination, Row, RowOperation};

/// A pivot is at least this share of the best one. A lower share gives less fill and a worse basis.
const THRESHOLD: f64 = 0.4;

pub(super) struct Reducer<'a> {
    echelon: Echelon,
    scales: &'a [f64],
    /// The rows that hold each column. It may still list a row whose entry has cancelled.
    holders: Vec<Vec<usize>>,
    /// The exact number of unfinished rows that hold each column.
    counts: Vec<usize>,
    finished: Vec<bool>,
    spare: Row,
}

impl<'a> Reducer<'a> {
    pub fn new(Elimination { matrix, rhs, scales, .. }: Elimination<'a>) -> Self {
        let columns = matrix.columns();
        let mut holders = vec![Vec::new(); columns];
        let mut rows = Vec::with_capacity(matrix.rows());
        for (i, row) in matrix.iter().enumerate() {
            row.iter().for_each(|entry| holders[entry.0].push(i));
            rows.push(row.iter().map(|&(j, value)| (j, Tracked::input(value, (i * columns + j) as u64))).collect());
        }
        Self {
            echelon: Echelon { columns, rows, rhs: rhs.to_vec(), pivots: Vec::new(), operations: Vec::new() },
            scales,
            counts: holders.iter().map(Vec::len).collect(),
            holders,
            finished: vec![false; matrix.rows()],
            spare: Vec::new(),
        }
    }

    pub fn finish(self) -> Echelon {
        self.echelon
    }

    /// Pivots on every `wanted` column that can be a pivot, sparsest first.
    pub fn pivot_columns<E>(&mut self, wanted: &[bool], check: impl Fn() -> Result<(), E>) -> Result<(), E> {
        let mut queue: BinaryHeap<_> =
            (0..wanted.len()).filter(|&j| wanted[j]).map(|j| Reverse((self.counts[j], j))).collect();
        while let Some(Reverse((count, column))) = queue.pop() {
            if self.counts[column] > count {
                queue.push(Reverse((self.counts[column], column)));
            } else if let Some(row) = self.row_for(column) {
                check()?;
                self.pivot(row, column);
                let touched = self.echelon.rows[row].iter().map(|entry| entry.0);
                let cheap = touched.filter(|&j| wanted[j] && (1..=2).contains(&self.counts[j]));
                queue.extend(cheap.map(|j| Reverse((self.counts[j], j))));
            }
        }
        Ok(())
    }

    /// Pivots on columns that stand in one unfinished row, until there are none.
    pub fn pivot_singletons(&mut self) {
        let mut queue: VecDeque<_> = (0..self.counts.len()).filter(|&j| self.counts[j] == 1).collect();
        while let Some(column) = queue.pop_front() {
            if let Some(row) = self.row_for(column) {
                self.pivot(row, column);
                queue.extend(self.echelon.rows[row].iter().map(|entry| entry.0).filter(|&j| self.counts[j] == 1));
            }
        }
    }

    /// Pivots in every row that still has an entry, shortest first.
    pub fn pivot_rows<E>(&mut self, check: impl Fn() -> Result<(), E>) -> Result<(), E> {
        let unfinished = (0..self.finished.len()).filter(|&i| !self.finished[i]);
        let mut queue: BinaryHeap<_> = unfinished.map(|i| Reverse((self.echelon.rows[i].len(), i))).collect();
        while let Some(Reverse((length, row))) = queue.pop() {
            if self.finished[row] {
                continue;
            }
            if self.echelon.rows[row].len() > length {
                queue.push(Reverse((self.echelon.rows[row].len(), row)));
            } else if let Some(column) = self.column_for(row) {
                check()?;
                let first = self.echelon.operations.len();
                self.pivot(row, column);
                let changed = self.echelon.operations[first..].iter().map(|operation| operation.target);
                let lengths = changed.map(|i| (self.echelon.rows[i].len(), i));
                queue.extend(lengths.filter(|entry| entry.0 < length.max(3)).map(Reverse));
            }
        }
        Ok(())
    }

    fn weight(&self, entry: &(usize, Tracked)) -> f64 {
        entry.1.value.abs() * self.scales[entry.0]
    }

    fn largest_weight(&self, row: usize) -> f64 {
        // Weights are not negative, so their bits order them, and far more quickly than a maximum that minds NaN.
        f64::from_bits(self.echelon.rows[row].iter().map(|entry| self.weight(entry).to_bits()).max().unwrap_or(0))
    }

    fn column_for(&self, row: usize) -> Option<usize> {
        let least = THRESHOLD * self.largest_weight(row);
        let stable = self.echelon.rows[row].iter().filter(|entry| self.weight(entry) >= least);
        let order = |a: &&(usize, Tracked), b: &&(usize, Tracked)| {
            self.counts[a.0].cmp(&self.counts[b.0]).then(self.weight(b).total_cmp(&self.weight(a)))
        };
        stable.min_by(order).map(|entry| entry.0)
    }

    fn row_for(&self, column: usize) -> Option<usize> {
        let share = |&row: &usize| Some((row, self.entry(row, column)?.value.abs() / self.largest_weight(row)));
        let shares: Vec<_> =
            self.holders[column].iter().filter(|&&row| !self.finished[row]).filter_map(share).collect();
        let least = THRESHOLD * shares.iter().map(|entry| entry.1).fold(0.0, f64::max);
        let length = |row: usize| self.echelon.rows[row].len();
        let stable = shares.into_iter().filter(|entry| entry.1 >= least);
        stable.min_by(|a, b| length(a.0).cmp(&length(b.0)).then(b.1.total_cmp(&a.1))).map(|entry| entry.0)
    }

    fn entry(&self, row: usize, column: usize) -> Option<Tracked> {
        super::entry(&self.echelon.rows[row], column)
    }

    fn pivot(&mut self, source: usize, column: usize) {
        self.finished[source] = true;
        self.echelon.pivots.push((source, column));
        let pivot_row = std::mem::take(&mut self.echelon.rows[source]);
        pivot_row.iter().for_each(|entry| self.counts[entry.0] -= 1);
        let pivot = super::entry(&pivot_row, column).expect("the pivot was chosen among the entries");
        for target in std::mem::take(&mut self.holders[column]) {
            let Some(entry) = self.entry(target, column).filter(|_| !self.finished[target]) else { continue };
            let factor = entry.removal_by(pivot);
            self.add_multiple(target, factor, &pivot_row, column);
            self.echelon.rhs[target] = super::plus_tracked(self.echelon.rhs[target], factor, self.echelon.rhs[source]);
            self.echelon.operations.push(RowOperation { target, source, factor: factor.value });
        }
        self.echelon.rows[source] = pivot_row;
    }

    fn add_multiple(&mut self, target: usize, factor: Tracked, source: &Row, removed: usize) {
        let old = std::mem::take(&mut self.echelon.rows[target]);
        let mut new = std::mem::take(&mut self.spare);
        new.clear();
        new.reserve_exact(old.len() + 1);
        let mut next = 0;
        for &(column, value) in source {
            while next < old.len() && old[next].0 < column {
                new.push(old[next]);
                next += 1;
            }
            if next < old.len() && old[next].0 == column {
                match old[next].1.plus(factor.times(value)).filter(|_| column != removed) {
                    Some(sum) => new.push((column, sum)),
                    None => self.counts[column] -= 1,
                }
                next += 1;
            } else {
                new.push((column, factor.times(value)));
                self.counts[column] += 1;
                self.holders[column].push(target);
            }
        }
        new.extend_from_slice(&old[next..]);
        // Buffers pass from row to row, and a short row must not keep the memory of a long one.
        if new.capacity() > 4 * new.len() + 8 {
            new.shrink_to_fit();
        }
        self.echelon.rows[target] = new;
        self.spare = old;
    }
}
