//! The pivot order of a saddle-point system.
//!
//! Short columns go first, which forms the normal equations on the rows. Long columns would make those dense and
//! columns without curvature have no pivot of their own, so both are ordered together with the rows.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use crate::SparseRows;

/// A column of up to this many entries is never worth holding back.
const SHORT: usize = 150;

/// Marks the columns that are not eliminated ahead of the rows. `columns` is the transposed matrix.
pub(super) fn held_back(columns: &SparseRows, flat: &[bool]) -> Vec<bool> {
    let length = |j: usize| columns.row(j).len();
    let mut longest: Vec<_> = (0..columns.rows()).filter(|&j| !flat[j] && length(j) > SHORT).collect();
    longest.sort_by_key(|&j| std::cmp::Reverse(length(j)));
    // The longest column that goes first makes a dense block, and those held back make a dense border.
    let cost = |held: usize| {
        let (block, border) = (longest.get(held).map_or(SHORT, |&j| length(j)) as f64, held as f64);
        block.powi(3) / 3.0 + border * border * (columns.columns() as f64 + border / 3.0)
    };
    let best = (0..=longest.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0);
    let mut held = flat.to_vec();
    longest[..best].iter().for_each(|&j| held[j] = true);
    held
}

/// The unknowns in pivot order, columns numbered before rows. `None` if memory runs out.
pub(crate) fn pivot_order(rows: &SparseRows, columns: &SparseRows, held: &[bool]) -> Option<Vec<usize>> {
    let (m, n) = (rows.rows(), rows.columns());
    let (late, mut order): (Vec<_>, Vec<_>) = (0..n).partition(|&j| held[j]);
    let (mut starts, mut neighbours) = (vec![0], Vec::new());
    let mut seen_by = vec![usize::MAX; m];
    for (i, row) in rows.iter().enumerate() {
        for &(other, _) in row.iter().filter(|entry| !held[entry.0]).flat_map(|entry| columns.row(entry.0)) {
            if other < i && std::mem::replace(&mut seen_by[other], i) != i {
                neighbours.push(other);
            }
        }
        neighbours[starts[i]..].sort_unstable();
        starts.push(neighbours.len());
    }
    for &j in &late {
        neighbours.extend(columns.row(j).iter().map(|entry| entry.0));
        starts.push(neighbours.len());
    }
    let size = m + late.len();
    let graph = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &neighbours);
    let (mut nodes, mut inverse) = (vec![0; size], vec![0; size]);
    let mut scratch = MemBuffer::try_new(amd::order_scratch::<usize>(size, neighbours.len())).ok()?;
    amd::order(&mut nodes, &mut inverse, graph, amd::Control::default(), MemStack::new(&mut scratch)).ok()?;

    // A column waits for a row of its own to give it a pivot.
    let mut keyed: Vec<_> = (0..m).map(|i| (inverse[i], false, n + i)).collect();
    let mut claimed = vec![false; m];
    for node in nodes.into_iter().filter(|&node| node >= m) {
        let column = late[node - m];
        let partner = columns.row(column).iter().map(|entry| entry.0).min_by_key(|&i| (claimed[i], inverse[i]));
        partner.inspect(|&i| claimed[i] = true);
        keyed.push((partner.map_or(0, |i| inverse[i]).max(inverse[node]), true, column));
    }
    keyed.sort_unstable();
    order.extend(keyed.into_iter().map(|entry| entry.2));
    Some(order)
}
