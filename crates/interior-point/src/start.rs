//! A starting point that changes with the units exactly as the variables do.

use isotrope_linalg_kernels::{SparseRows, Wide};

use crate::System;

/// A plausible magnitude for every column: from its own bounds, or else from the rows that tie it to others.
pub(crate) fn magnitudes(system: &System, columns: &SparseRows) -> Vec<f64> {
    let mut sizes: Vec<f64> =
        system.bounds.iter().map(|(lower, upper)| finite(lower.value).max(finite(upper.value))).collect();
    let mut row_sizes = vec![0.0; system.rhs.len()];
    let mut frontier: Vec<usize> = (0..row_sizes.len()).collect();
    let mut seeds = 0..sizes.len();
    loop {
        frontier.sort_unstable();
        frontier.dedup();
        frontier.retain(|&i| row_sizes[i] == 0.0);
        frontier.iter().for_each(|&i| row_sizes[i] = row_size(system, i, &sizes));
        let entries = frontier.iter().filter(|&&i| row_sizes[i] > 0.0).flat_map(|&i| system.matrix.row(i));
        let mut reached = Vec::new();
        for &(j, _) in entries {
            if sizes[j] == 0.0 {
                let known = columns.row(j).iter().filter(|entry| row_sizes[entry.0] > 0.0);
                let logs: Vec<_> = known.map(|&(i, a)| (row_sizes[i] / a.abs()).ln()).collect();
                sizes[j] = (logs.iter().sum::<f64>() / logs.len() as f64).exp().clamp(1e-100, 1e100);
                reached.push(j);
            }
        }
        if reached.is_empty() {
            // What is left is a cone, which has no scale of its own.
            let Some(seed) = seeds.find(|&j| sizes[j] == 0.0) else { return sizes };
            sizes[seed] = 1.0;
            reached.push(seed);
        }
        frontier = reached.iter().flat_map(|&j| columns.row(j)).map(|entry| entry.0).collect();
    }
}

/// The middle of each interval. A variable with one bound starts as far from it as any of its rows could push it,
/// times `widening`, because the method shrinks a slack much faster than it grows one.
pub(crate) fn starting_point(system: &System, columns: &SparseRows, sizes: &[f64], widening: f64) -> Vec<Wide> {
    let row_sizes: Vec<_> = (0..system.rhs.len()).map(|i| row_size(system, i, sizes)).collect();
    let start = |j: usize| {
        let (lower, upper) = (system.bounds[j].0.value, system.bounds[j].1.value);
        let reach = columns.row(j).iter().map(|&(i, a)| row_sizes[i] / a.abs()).fold(sizes[j], f64::max).min(1e100);
        let (first, second) = match (lower.is_finite(), upper.is_finite()) {
            (true, true) => (lower / 2.0, upper / 2.0),
            (true, false) => (lower, widening * reach),
            (false, true) => (upper, -widening * reach),
            (false, false) => (0.0, 0.0),
        };
        Wide::from(first) + Wide::from(second)
    };
    (0..sizes.len()).map(start).collect()
}

fn row_size(system: &System, row: usize, sizes: &[f64]) -> f64 {
    system.matrix.row(row).iter().map(|&(j, a)| a.abs() * sizes[j]).fold(system.rhs[row].cleaned().abs(), f64::max)
}

fn finite(value: f64) -> f64 {
    if value.is_finite() { value.abs() } else { 0.0 }
}
