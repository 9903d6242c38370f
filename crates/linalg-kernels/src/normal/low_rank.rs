//! Normal equations of many inequalities in few variables, at a cost that is linear in the rows.
//!
//! Each row is restated to have a column of its own, so `N = S (I + W Wᵀ) S` with a diagonal `S` and a narrow `W`. With
//! `L Lᵀ = I + WᵀW`, `P = W L⁻ᵀ` and `Q = W (L + I)⁻ᵀ`, a root of its inverse is `S⁻¹ (I - P Qᵀ)`.
//!
//! **Reference.** Andrews, "A square root formulation of the Kalman covariance equations", AIAA J. 6(6), 1968.

use faer::Mat;
use faer::reborrow::{Reborrow, ReborrowMut};

use super::NormalEquations;
use crate::passes::dot;
use crate::{Echelon, SparseRows, small};

/// The most columns of `W`, and the most entries.
const MOST_SHARED: usize = 512;
const MOST_ENTRIES: usize = 20_000_000;

/// A factor holds `S⁻¹`, `P`, `Q`, `L` and `L + I`.
pub(super) struct LowRank {
    rows: SparseRows,
    /// Each row's own column, where it has the entry -1.
    own: Vec<usize>,
    /// The other columns, and their entries.
    shared: Vec<usize>,
    entries: Mat<f64>,
}

impl LowRank {
    /// Whether the longest column of `matrix` alone would make a sparse factor cost more.
    pub fn suits(matrix: &SparseRows) -> bool {
        let (m, k) = (matrix.rows(), matrix.columns().saturating_sub(matrix.rows()));
        let longest = || matrix.transpose().iter().map(<[_]>::len).max().unwrap_or(0) as f64;
        (1..=MOST_SHARED).contains(&k) && m * k <= MOST_ENTRIES && longest().powi(3) > (8 * m * k * k) as f64
    }

    /// Solves for the pivot columns. Stable pivots keep `W` modest, without which `I - P Qᵀ` would lose its digits.
    pub fn new(echelon: &Echelon) -> Option<Self> {
        let shared = Some(echelon.free_columns()).filter(|shared| shared.len() <= MOST_SHARED)?;
        let basis = echelon.null_vectors(&SparseRows::from_diagonal(&vec![1.0; shared.len()]), MOST_ENTRIES)?;
        let own: Vec<_> = echelon.pivots().iter().map(|pivot| pivot.1).collect();
        let row = |&j: &usize| basis.row(j).iter().map(|&(k, entry)| (shared[k], entry)).chain([(j, -1.0)]);
        let rows = SparseRows::from_rows(basis.rows(), own.iter().map(row));
        let entries = basis.select(&own, &Vec::from_iter(0..shared.len())).to_matrix();
        Some(Self { rows, own, shared, entries })
    }

    fn lengths(&self) -> [usize; 5] {
        let (m, k) = self.entries.shape();
        [m, m * k, m * k, k * k, k * k]
    }

    fn parts<'a>(&self, mut factor: &'a [f64]) -> [&'a [f64]; 5] {
        self.lengths().map(|length| factor.split_off(..length).unwrap_or_default())
    }

    /// Replaces `vector` by `(I - left * rightᵀ) vector`.
    fn deflate(&self, left: &[f64], right: &[f64], vector: &mut [f64]) {
        let (m, mut shares) = (self.own.len(), [0.0; MOST_SHARED]);
        shares.iter_mut().zip(right.chunks_exact(m)).for_each(|(share, column)| *share = dot(column, vector));
        for (share, column) in shares.iter().zip(left.chunks_exact(m)) {
            vector.iter_mut().zip(column).for_each(|(value, entry)| *value -= share * entry);
        }
    }
}

impl NormalEquations for LowRank {
    fn rows(&self) -> &SparseRows {
        &self.rows
    }

    fn factor_length(&self) -> usize {
        self.lengths().iter().sum()
    }

    fn work(&self) -> (u64, u64) {
        let (m, k) = self.entries.shape();
        ((m * (k * k / 2 + 10 * k + 50) + 5000) as u64, (12 * self.rows.nonzeros() + 4 * m * k) as u64)
    }

    fn factor(&self, scales: &[f64], mut factor: &mut [f64]) -> Option<f64> {
        let (m, k) = self.entries.shape();
        let [reciprocals, p, q, lower, raised] =
            self.lengths().map(|length| factor.split_off_mut(..length).unwrap_or_default());
        reciprocals.iter_mut().zip(&self.own).for_each(|(out, &j)| *out = 1.0 / scales[j].abs());
        for (place, (column, &j)) in p.chunks_exact_mut(m).zip(&self.shared).enumerate() {
            let entries = self.entries.col_as_slice(place).iter().zip(&*reciprocals);
            column.iter_mut().zip(entries).for_each(|(out, (entry, reciprocal))| *out = entry * reciprocal * scales[j]);
        }
        q.copy_from_slice(p);
        let ([p, q], [mut lower, mut raised]) = (
            [p, q].map(|numbers| small::view(numbers, m, k)),
            [lower, raised].map(|numbers| small::view(numbers, k, k)),
        );
        lower.fill(0.0);
        lower.rb_mut().diagonal_mut().fill(1.0);
        small::add_lower_product(lower.rb_mut(), 1.0, p.rb(), p.rb());
        small::cholesky(lower.rb_mut())?;
        raised.copy_from(lower.rb());
        (0..k).for_each(|j| raised[(j, j)] += 1.0);
        small::solve_lower(lower.rb(), p.transpose_mut());
        small::solve_lower(raised.rb(), q.transpose_mut());
        let logs = (0..k).map(|j| lower[(j, j)].ln()).chain(reciprocals.iter().map(|reciprocal| -reciprocal.ln()));
        Some(logs.sum()).filter(|half_log_det: &f64| half_log_det.is_finite())
    }

    fn whiten(&self, factor: &[f64], vector: &mut [f64]) {
        let [reciprocals, p, q, ..] = self.parts(factor);
        vector.iter_mut().zip(reciprocals).for_each(|(value, reciprocal)| *value *= reciprocal);
        self.deflate(q, p, vector);
    }

    fn unwhiten(&self, factor: &[f64], vector: &mut [f64]) {
        let [reciprocals, p, q, ..] = self.parts(factor);
        self.deflate(p, q, vector);
        vector.iter_mut().zip(reciprocals).for_each(|(value, reciprocal)| *value *= reciprocal);
    }

    fn leverages(&self, _: &[f64], factor: &[f64], inverse: &mut [f64], out: &mut [f64]) {
        let ([_, p, _, lower, _], (m, k)) = (self.parts(factor), self.entries.shape());
        let (scores, inverse) = inverse.split_at_mut(m);
        scores.fill(1.0);
        for column in p.chunks_exact(m) {
            scores.iter_mut().zip(column).for_each(|(score, entry)| *score -= entry * entry);
        }
        small::invert_factored(faer::MatRef::from_column_major_slice(lower, k, k), small::view(inverse, k, k));
        out.fill(0.0);
        self.own.iter().zip(scores).for_each(|(&j, score)| out[j] = *score);
        self.shared.iter().enumerate().for_each(|(place, &j)| out[j] = 1.0 - inverse[place * (k + 1)]);
    }
}
