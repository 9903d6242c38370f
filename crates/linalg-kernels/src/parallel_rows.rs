//! Finds rows that are multiples of each other, in time close to linear.

use crate::{SparseRows, generic_number};

/// Says that a row equals `factor` times the row `leader`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Multiple {
    /// The first row of the class.
    pub leader: usize,
    /// The factor, which is 1 for the leader itself.
    pub factor: f64,
}

/// For each row, the first row that it is a multiple of, entry by entry within the relative `tolerance`.
/// An empty row leads only itself.
pub fn parallel_rows(matrix: &SparseRows, tolerance: f64) -> Vec<Multiple> {
    let mut found: Vec<_> = (0..matrix.rows()).map(|leader| Multiple { leader, factor: 1.0 }).collect();
    let mut keyed: Vec<_> =
        matrix.iter().enumerate().filter(|(_, row)| !row.is_empty()).map(|(i, row)| (fingerprint(row), i)).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    for near in keyed.chunk_by_mut(|a, b| b.0 - a.0 <= 4.0 * tolerance + 1e-13 * a.0.abs()) {
        near.sort_by_key(|entry| entry.1);
        let mut leaders = Vec::new();
        for &(_, index) in near.iter() {
            let matches = |&leader: &usize| {
                ratio(matrix.row(index), matrix.row(leader), tolerance).map(|factor| Multiple { leader, factor })
            };
            match leaders.iter().find_map(matches) {
                Some(multiple) => found[index] = multiple,
                None => leaders.push(index),
            }
        }
    }
    found
}

/// Nearly equal for parallel rows. It works in logarithms so that no column outweighs another by its unit.
fn fingerprint(row: &[(usize, f64)]) -> f64 {
    let term = |&(column, value): &(usize, f64)| {
        let relative = value / row[0].1;
        let key = 2 * column as u64 + u64::from(relative < 0.0);
        generic_number(key) * (1.0 + relative.abs().ln())
    };
    row.iter().map(term).sum::<f64>() / row.len() as f64
}

fn ratio(row: &[(usize, f64)], leader: &[(usize, f64)], tolerance: f64) -> Option<f64> {
    let factor = row[0].1 / leader[0].1;
    let agree =
        |(a, b): (&(usize, f64), &(usize, f64))| a.0 == b.0 && (a.1 - factor * b.1).abs() <= tolerance * a.1.abs();
    (row.len() == leader.len() && row.iter().zip(leader).all(agree)).then_some(factor)
}
