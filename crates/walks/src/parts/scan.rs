//! The order in which a walk takes the axes.

use isotrope_linalg_kernels::generic_number;

const ORDERS: usize = 8;

/// Sweeps that each take every axis once, with a few unrelated strides by turns.
///
/// With one order, mass on a simplex would only pass from each variable to the next. Every single variable would then
/// mix at once, and a sum of neighbours would take `n` sweeps, which no diagnostic of single variables shows.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    axes: usize,
    strides: [usize; ORDERS],
}

fn are_coprime(a: usize, b: usize) -> bool {
    if b == 0 { a == 1 } else { are_coprime(b, a % b) }
}

impl Scan {
    /// The scan of so many axes.
    pub fn new(axes: usize) -> Self {
        let stride = |order: usize| {
            let least = (generic_number(order as u64).rem_euclid(1.0) * axes as f64) as usize;
            (least..axes).find(|&stride| are_coprime(axes, stride)).unwrap_or(0)
        };
        Self { axes, strides: std::array::from_fn(stride) }
    }

    /// The axis at a chain's `position`, which moves on.
    #[inline(always)]
    pub fn next(&self, position: &mut usize) -> usize {
        let (axis, order) = (*position / ORDERS, *position % ORDERS);
        let ahead = axis + self.strides[order];
        // The smaller is the one that has not wrapped around, and choosing it takes no branch.
        let next = ahead.min(ahead.wrapping_sub(self.axes));
        *position = if next == 0 { (order + 1) % ORDERS } else { next * ORDERS + order };
        axis
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sweep_takes_every_axis_once() {
        for axes in (1..200).chain([30_030]) {
            let (scan, mut position) = (Scan::new(axes), 0);
            for _ in 0..=ORDERS {
                let mut sweep: Vec<_> = (0..axes).map(|_| scan.next(&mut position)).collect();
                sweep.sort_unstable();
                assert!(sweep.into_iter().eq(0..axes));
            }
        }
    }
}
