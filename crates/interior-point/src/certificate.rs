//! Turns a guess about which slacks vanish into a proof.
//!
//! Eliminating all other columns leaves rows in the suspected slacks alone. If the solver's multipliers combine
//! those into `Σ weight * slack = gap` with positive weights, then a gap of zero pins every such slack to zero, and a
//! negative gap leaves no point at all. A set that is merely thin has a positive gap, however small, and is let be.

use isotrope_linalg_kernels::{Elimination, Inexact, Leftover, Pivots};
use isotrope_oracles::{Control, Halt, Side};

use crate::System;
use crate::iterate::Wall;

/// A weighted slack below this share of the terms that make it up is too uncertain to count as positive.
const SIGNIFICANT: f64 = 1e-9;

pub(crate) enum Certificate {
    /// These bounds hold with equality everywhere. There may be none.
    Flat(Vec<(usize, Side)>),
    /// Multipliers `y` of the rows for which `(Aᵀy) · x > y · b` throughout the bounds.
    Empty(Vec<f64>),
}

/// `multipliers` should make `Aᵀy` point into the set at the `suspects`, and be small elsewhere.
pub(crate) fn certify(
    system: &System,
    scales: &[f64],
    suspects: &[Wall],
    multipliers: &[f64],
    control: &Control<'_>,
) -> Result<Certificate, Halt> {
    let mut walls = vec![None; scales.len()];
    suspects.iter().for_each(|wall| walls[wall.column] = Some(wall));
    let at_walls = |(row, &rhs): (&[(usize, f64)], &Inexact)| {
        Inexact::sum(row.iter().filter_map(|&(j, a)| Some(walls[j]?.limit.times(-a))).chain([rhs]))
    };
    let rhs: Vec<_> = system.matrix.iter().zip(&system.rhs).map(at_walls).collect();
    let others: Vec<_> = walls.iter().map(Option::is_none).collect();
    let echelon = Elimination { matrix: &system.matrix, rhs: &rhs, scales, first: &others }
        .run(Pivots::NoMore, || control.check())?;
    let mut rows = echelon.leftovers();
    rows.retain(|row| !row.entries.is_empty() && multipliers[row.row] != 0.0);
    keep_positive(&mut rows, &walls, multipliers);

    let mut flat = Vec::new();
    for group in connected(&rows, scales.len()) {
        let gap = Inexact::sum(group.iter().map(|row| row.rhs.times(multipliers[row.row])));
        if gap.is_negative() {
            return Ok(Certificate::Empty(
                echelon.original_weights(group.iter().map(|row| (row.row, multipliers[row.row]))),
            ));
        }
        if gap.value <= 0.0 || group.iter().all(|row| row.rhs.cleaned() == 0.0) {
            let entries = group.iter().flat_map(|row| &row.entries);
            flat.extend(entries.filter_map(|entry| walls[entry.0].take()).map(|wall| (wall.column, wall.side)));
        }
    }
    Ok(Certificate::Flat(flat))
}

/// Drops rows until every slack that remains has a positive weight.
fn keep_positive(rows: &mut Vec<Leftover>, walls: &[Option<&Wall>], multipliers: &[f64]) {
    loop {
        let mut weights = vec![Inexact::ZERO; walls.len()];
        for row in rows.iter() {
            row.entries.iter().for_each(|&(j, a)| weights[j] = weights[j].plus(multipliers[row.row], a.into()));
        }
        let positive =
            |j: usize| walls[j].is_some_and(|wall| wall.sign() * weights[j].value > SIGNIFICANT * weights[j].size);
        let before = rows.len();
        rows.retain(|row| row.entries.iter().all(|entry| positive(entry.0)));
        if rows.len() == before {
            return;
        }
    }
}

/// Groups of rows that share no column, each of which proves something on its own.
fn connected(rows: &[Leftover], columns: usize) -> Vec<Vec<&Leftover>> {
    let mut holders = vec![Vec::new(); columns];
    for (k, row) in rows.iter().enumerate() {
        row.entries.iter().for_each(|entry| holders[entry.0].push(k));
    }
    let mut waiting: Vec<_> = rows.iter().map(Some).collect();
    let mut groups = Vec::new();
    for first in 0..rows.len() {
        let (mut group, mut stack) = (Vec::new(), vec![first]);
        while let Some(k) = stack.pop() {
            let Some(row) = waiting[k].take() else { continue };
            row.entries.iter().for_each(|entry| stack.append(&mut holders[entry.0]));
            group.push(row);
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}
