//! Normal equations whose factor is sparse.
//!
//! The pattern is analysed once, down to the place of every product, so that later calls only do arithmetic and
//! allocate nothing. The factor has a sparse head, `L D Lᵀ` column by column, and a dense tail. Leverage scores come
//! from the entries of `N⁻¹` on the factor's pattern.
//!
//! **Reference.** Takahashi, Fagan and Chin, "Formation of a sparse bus impedance matrix and its application to short
//! circuit study", 1973.

use faer::MatRef;

use super::NormalEquations;
use crate::saddle::pivot_order;
use crate::{SparseRows, small};

/// The most products in forming or factoring, which take 1.6 GB, and the largest dense tail.
const MOST_PRODUCTS: usize = 100_000_000;
const MOST_TAIL: usize = 6000;

/// `value` belongs to `column` of `A` and to `place` in some vector.
#[derive(Clone, Copy, Debug)]
struct Term {
    place: u32,
    column: u32,
    value: f64,
}

#[derive(Debug)]
pub(super) struct Patterned {
    rows: SparseRows,
    /// The squares of the entries of each column, and their products in pairs, with their places in a factor.
    squares: Vec<Term>,
    products: Vec<Term>,
    /// Where each column of the head starts in a factor, with its pivot `d` as `1 / √d`; the last is where the tail starts.
    starts: Vec<usize>,
    /// The row of each of those entries.
    below: Vec<u32>,
    /// For each column of the head, and each pair of its entries below the pivot, the place that they update.
    updates: Vec<u32>,
    tail: usize,
}

/// The pairs `(later, earlier)` of positions in a list, with each position paired with itself first.
fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |earlier| (earlier..count).map(move |later| (later, earlier)))
}

/// For each column of the factor, the rows of its entries below the pivot. `None` if they are too many.
fn fill_pattern(columns: &SparseRows) -> Option<Vec<Vec<u32>>> {
    let (mut pattern, mut entries) = (vec![Vec::new(); columns.columns()], 0);
    for (first, others) in columns.iter().filter_map(<[_]>::split_first) {
        pattern[first.0].extend(others.iter().map(|entry| entry.0 as u32));
    }
    for j in 0..pattern.len() {
        let (own, later) = pattern[j..].split_first_mut()?;
        own.sort_unstable();
        own.dedup();
        own.shrink_to_fit();
        if let Some((&parent, others)) = own.split_first() {
            later[parent as usize - j - 1].extend(others);
        }
        entries = Some(entries + own.len()).filter(|&entries| entries <= MOST_PRODUCTS)?;
    }
    Some(pattern)
}

/// The work of a column of the head with so many entries, and of a tail of some order, in a factorization, an
/// inversion and a dozen solves.
fn head_work(entries: usize) -> usize {
    (entries + 1) * (8 * entries + 150)
}

fn tail_work(order: usize) -> usize {
    order * order * (order / 7 + 30) + 5000 * usize::from(order > 0)
}

impl Patterned {
    /// Analyses `matrix`. `None` if its factor would be too large.
    pub fn new(matrix: &SparseRows) -> Option<Self> {
        let (m, n, columns) = (matrix.rows(), matrix.columns(), matrix.transpose());
        if columns.iter().map(|column| column.len() * column.len() / 2).sum::<usize>() > MOST_PRODUCTS {
            return None;
        }
        let order = pivot_order(matrix, &columns, &vec![false; n])?;
        let rows = SparseRows::from_rows(n, order[n..].iter().map(|unknown| matrix.row(unknown - n).iter().copied()));
        let columns = rows.transpose();
        let pattern = fill_pattern(&columns)?;
        let mut work = 0;
        let split_work = |head: usize| {
            work += head.checked_sub(1).map_or(0, |j| head_work(pattern[j].len()));
            (if m - head <= MOST_TAIL { work + tail_work(m - head) } else { usize::MAX }, head)
        };
        let head = (0..=m).map(split_work).min()?.1;
        if pattern[..head].iter().map(|column| column.len() * column.len() / 2).sum::<usize>() > MOST_PRODUCTS {
            return None;
        }

        let (mut starts, mut below, tail) = (vec![0], Vec::new(), m - head);
        for (j, column) in pattern[..head].iter().enumerate() {
            below.extend([j as u32].iter().chain(column));
            starts.push(below.len());
        }
        let place = |i: usize, j: usize| match j.checked_sub(head) {
            Some(k) => below.len() + k * tail + i - head,
            None => starts[j] + below[starts[j]..starts[j + 1]].partition_point(|&row| (row as usize) < i),
        } as u32;
        let (mut squares, mut products, mut updates) = (Vec::new(), Vec::new(), Vec::new());
        for (column, entries) in (0..).zip(columns.iter()) {
            for ((i, a), (j, b)) in pairs(entries.len()).map(|(later, earlier)| (entries[later], entries[earlier])) {
                if i == j { &mut squares } else { &mut products }.push(Term {
                    place: place(i, j),
                    column,
                    value: a * b,
                });
            }
        }
        for column in &pattern[..head] {
            updates.extend(
                pairs(column.len()).map(|(later, earlier)| place(column[later] as usize, column[earlier] as usize)),
            );
        }
        Some(Self { rows, squares, products, starts, below, updates, tail })
    }

    fn head(&self) -> usize {
        self.starts.len() - 1
    }

    fn tail_of<'a>(&self, factor: &'a [f64]) -> MatRef<'a, f64> {
        MatRef::from_column_major_slice(&factor[self.below.len()..self.factor_length()], self.tail, self.tail)
    }
}

impl NormalEquations for Patterned {
    fn rows(&self) -> &SparseRows {
        &self.rows
    }

    fn factor_length(&self) -> usize {
        self.below.len() + self.tail * self.tail
    }

    fn work(&self) -> (u64, u64) {
        let factoring = 14 * (self.squares.len() + self.products.len() + self.updates.len()) + self.tail.pow(3) / 7;
        (factoring as u64, (12 * (self.rows.nonzeros() + self.below.len()) + 2 * self.tail * self.tail) as u64)
    }

    fn factor(&self, scales: &[f64], factor: &mut [f64]) -> Option<f64> {
        factor.fill(0.0);
        for Term { place, column, value } in self.squares.iter().chain(&self.products) {
            factor[*place as usize] += value * scales[*column as usize].powi(2);
        }
        let (mut updates, mut half_log_det) = (&self.updates[..], 0.0);
        for range in self.starts.windows(2) {
            let (done, rest) = factor.split_at_mut(range[1]);
            let (pivot, column) = done[range[0]..].split_first_mut()?;
            let inverse = 1.0 / *pivot;
            for earlier in 0..column.len() {
                let (multiplier, places) = (column[earlier] * inverse, updates.split_off(..column.len() - earlier)?);
                places
                    .iter()
                    .zip(&column[earlier..])
                    .for_each(|(&place, entry)| rest[place as usize - range[1]] -= multiplier * entry);
                column[earlier] = multiplier;
            }
            (half_log_det, *pivot) = (half_log_det + pivot.ln() / 2.0, inverse.sqrt());
        }
        small::cholesky(small::view(&mut factor[self.below.len()..], self.tail, self.tail))?;
        half_log_det += self.tail_of(factor).diagonal().column_vector().iter().map(|entry| entry.ln()).sum::<f64>();
        half_log_det.is_finite().then_some(half_log_det)
    }

    fn whiten(&self, factor: &[f64], vector: &mut [f64]) {
        for (j, range) in self.starts.windows(2).enumerate() {
            let (entries, value) = (range[0] + 1..range[1], vector[j]);
            self.below[entries.clone()]
                .iter()
                .zip(&factor[entries])
                .for_each(|(&row, entry)| vector[row as usize] -= entry * value);
            vector[j] *= factor[range[0]];
        }
        small::solve_lower(self.tail_of(factor), small::view(&mut vector[self.head()..], self.tail, 1));
    }

    fn unwhiten(&self, factor: &[f64], vector: &mut [f64]) {
        small::solve_lower_transposed(self.tail_of(factor), small::view(&mut vector[self.head()..], self.tail, 1));
        for (j, range) in self.starts.windows(2).enumerate().rev() {
            let entries = self.below[range[0] + 1..range[1]].iter().zip(&factor[range[0] + 1..]);
            vector[j] =
                vector[j] * factor[range[0]] - entries.map(|(&row, entry)| entry * vector[row as usize]).sum::<f64>();
        }
    }

    fn leverages(&self, scales: &[f64], factor: &[f64], inverse: &mut [f64], out: &mut [f64]) {
        small::invert_factored(
            self.tail_of(factor),
            small::view(&mut inverse[self.below.len()..], self.tail, self.tail),
        );
        let mut end = self.updates.len();
        for range in self.starts.windows(2).rev() {
            let (column, (own, known)) =
                (&factor[range[0] + 1..range[1]], inverse[range[0]..].split_at_mut(range[1] - range[0]));
            end -= column.len() * (column.len() + 1) / 2;
            let (mut updates, sums) =
                (self.updates[end..].iter().map(|&place| known[place as usize - range[1]]), &mut own[1..]);
            sums.fill(0.0);
            for (earlier, multiplier) in column.iter().enumerate() {
                let mut total = multiplier * updates.next().unwrap_or_default();
                for ((sum, entry), known) in
                    sums[earlier + 1..].iter_mut().zip(&column[earlier + 1..]).zip(&mut updates)
                {
                    (*sum, total) = (*sum - known * multiplier, total + known * entry);
                }
                sums[earlier] -= total;
            }
            own[0] =
                factor[range[0]].powi(2) - own[1..].iter().zip(column).map(|(sum, entry)| sum * entry).sum::<f64>();
        }
        out.fill(0.0);
        for (terms, times) in [(&self.squares, 1.0), (&self.products, 2.0)] {
            terms
                .iter()
                .for_each(|term| out[term.column as usize] += times * term.value * inverse[term.place as usize]);
        }
        out.iter_mut().zip(scales).for_each(|(score, scale)| *score *= scale * scale);
    }
}
