//! The volume of a polytope with few vertices, as a signed sum over them.
//!
//! The facets are moved a little, so that exactly `n` meet in each vertex, and pivots lead from each vertex to its
//! neighbours. For any generic `c`, the volume is `Σ (c · v)ⁿ / (n! |det A| Π γ)`, where `A` holds the facets at the
//! vertex `v` and `c = Aᵀγ`. A missed vertex or lost digits would make the sum depend on `c`, so several are compared.
//!
//! **Reference.** Lawrence, "Polytope volume computation", Math. Comp. 57, 1991.

use std::collections::BTreeSet;

use isotrope_linalg_kernels::generic_number;
use isotrope_oracles::{Control, Halt, Target};

use crate::LogEstimate;

/// In more dimensions the terms cancel too many digits.
pub(crate) const MOST_DIMENSIONS: usize = 12;
/// The most work, a few seconds.
pub(crate) const MOST_WORK: f64 = 1e10;
/// A facet moves by at most this share of its distance.
const PERTURBATION: f64 = 1e-9;
/// The error that is stated. It covers the perturbation, and ten times the difference of two sums that agree.
const ERROR: f64 = 1e-7;
const SUMS: usize = 4;
/// The work of a vertex beside its pivots.
const VERTEX_WORK: usize = 2000;

/// The facets of a vertex, in rising order and then zeros.
type Basis = [u32; MOST_DIMENSIONS];

/// Columns with a number for each facet and each `c`: their rates along `n` directions, and last their slacks.
struct Tableau {
    numbers: Vec<f64>,
    facets: usize,
}

impl Tableau {
    fn columns(&self) -> std::slice::ChunksExact<'_, f64> {
        self.numbers.chunks_exact(self.facets + SUMS)
    }

    fn column(&self, k: usize) -> &[f64] {
        self.columns().nth(k).unwrap_or_default()
    }

    fn slacks(&self) -> &[f64] {
        self.columns().next_back().unwrap_or_default()
    }

    /// Moves onto `facet`, and makes direction `k` the only one that leaves it. That is the steepest of those from `k`
    /// on, and its rate is returned.
    fn pivot(&mut self, k: usize, facet: usize) -> f64 {
        let (rows, n) = (self.facets + SUMS, self.columns().len() - 1);
        let rate = |j: &usize| self.numbers[j * rows + facet].abs();
        let steepest = (k..n).max_by(|a, b| rate(a).total_cmp(&rate(b))).unwrap_or(k);
        (0..rows).for_each(|i| self.numbers.swap(k * rows + i, steepest * rows + i));
        let (before, rest) = self.numbers.split_at_mut(k * rows);
        let (own, after) = rest.split_at_mut(rows);
        let rate = own[facet];
        own.iter_mut().for_each(|entry| *entry /= rate);
        for column in before.chunks_exact_mut(rows).chain(after.chunks_exact_mut(rows)) {
            let share = column[facet];
            column.iter_mut().zip(&*own).for_each(|(entry, own)| *entry -= share * own);
        }
        rate
    }

    /// The first facet that is met by going back along direction `k`.
    fn blocking(&self, k: usize) -> Option<usize> {
        let facets = self.column(k).iter().zip(self.slacks()).take(self.facets).enumerate();
        let distances = facets.filter(|(_, (rate, _))| **rate < 0.0).map(|(i, (rate, slack))| (i, -slack / rate));
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|nearest| nearest.0)
    }
}

/// The volume within the walls of a round target of up to [`MOST_DIMENSIONS`], with the work that it took. `None` if
/// that would be more than `most_work`, or if no two sums agree.
pub(crate) fn volume(
    target: &Target,
    most_work: f64,
    control: &Control<'_>,
) -> Result<Option<(LogEstimate, u64)>, Halt> {
    let (normals, limits) = target.facets();
    let ((m, n), generic) = (normals.shape(), |key: usize| 2.0 * (generic_number(key as u64) - 1.0));
    let entry = |k: usize, i: usize| match (k < n, i < m) {
        (true, true) => normals[(i, k)],
        (true, false) => generic(m + (i - m) * n + k),
        (false, true) => limits[i] * (1.0 + PERTURBATION * generic(i)),
        (false, false) => 0.0,
    };
    let at_origin: Vec<_> = (0..=n).flat_map(|k| (0..m + SUMS).map(move |i| entry(k, i))).collect();
    let (mut tableau, mut first) = (Tableau { numbers: at_origin.clone(), facets: m }, Basis::default());
    for (k, place) in first[..n].iter_mut().enumerate() {
        let Some(facet) = tableau.blocking(k) else { return Ok(None) };
        tableau.pivot(k, facet);
        *place = facet as u32;
    }
    first[..n].sort_unstable();

    let (mut found, mut open, mut sums) = (BTreeSet::from([first]), vec![first], [0.0; SUMS]);
    let vertex_work = (n + 8) * at_origin.len() + VERTEX_WORK;
    while let Some(basis) = open.pop() {
        control.check()?;
        if (found.len() * vertex_work) as f64 > most_work {
            return Ok(None);
        }
        // Starting afresh keeps rounding errors from adding up along the way.
        tableau.numbers.copy_from_slice(&at_origin);
        let determinant = (0..n).map(|k| tableau.pivot(k, basis[k] as usize)).product::<f64>().abs();
        for (sum, c) in sums.iter_mut().zip(m..) {
            let factor = |k: usize| -tableau.slacks()[c] / (tableau.column(k)[c] * (k + 1) as f64);
            *sum += (0..n).map(factor).product::<f64>() / determinant;
        }
        for k in 0..n {
            let Some(facet) = tableau.blocking(k) else { return Ok(None) };
            let mut neighbour = basis;
            neighbour[k] = facet as u32;
            neighbour[..n].sort_unstable();
            open.extend(found.insert(neighbour).then_some(neighbour));
        }
    }
    sums.sort_by(f64::total_cmp);
    let agreed = sums.windows(2).find(|pair| pair[1] - pair[0] < ERROR / 10.0 * pair[0]);
    Ok(agreed
        .map(|pair| (LogEstimate { log_value: pair[0].ln(), std_error: ERROR }, (found.len() * vertex_work) as u64)))
}
