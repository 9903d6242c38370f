//! Coordinate steps under the uniform density, along axes that each change a few rows.

use isotrope_linalg_kernels::SparseAxes;
use rand::Rng;

use super::Scan;
use crate::{Chain, Tally};

/// Chains that share an axis take a step for this many times less work than one alone.
const SHARING: u64 = 3;

/// Takes `count` steps with each chain. Those at the same place of the scan step together.
pub(crate) fn slide(axes: &SparseAxes, scan: &Scan, chains: &mut [Chain], count: u64) -> Tally {
    let (steps, mut work) = (count * chains.len() as u64, 0);
    for alike in chains.chunk_by_mut(|a, b| a.memory.position == b.memory.position) {
        let (fours, rest) = alike.as_chunks_mut::<4>();
        let (pairs, single) = rest.as_chunks_mut::<2>();
        work += together(axes, scan, fours, count) + together(axes, scan, pairs, count);
        work += together(axes, scan, single.as_chunks_mut::<1>().0, count);
    }
    Tally { steps, accepted: steps, failed: 0, tries: steps, work }
}

/// The work of a sweep.
pub(crate) fn sweep_work(axes: &SparseAxes, count: usize) -> u64 {
    (0..count).map(|axis| axes.get(axis).work() / SHARING).sum()
}

fn together<const N: usize>(axes: &SparseAxes, scan: &Scan, groups: &mut [[Chain; N]], count: u64) -> u64 {
    let mut work = 0;
    for chains in groups {
        let (mut position, length) = (chains[0].memory.position, chains[0].cursor.0.len());
        let (mut points, mut rngs) = ([(); N].map(|()| &mut [][..]), [(); N].map(|()| None));
        for (k, Chain { cursor, rng, .. }) in chains.iter_mut().enumerate() {
            (points[k], rngs[k]) = (&mut cursor.0[..length], Some(rng));
        }
        for _ in 0..count {
            let axis = axes.get(scan.next(&mut position));
            let words = rngs.each_mut().map(|rng| rng.as_mut().map_or(0, |rng| rng.next_u32()));
            axis.slide(&mut points, words.map(|word| (f64::from(word) + 0.5) / (1u64 << 32) as f64));
            work += axis.work() / SHARING;
        }
        chains.iter_mut().for_each(|chain| chain.memory.position = position);
    }
    work * N as u64
}
