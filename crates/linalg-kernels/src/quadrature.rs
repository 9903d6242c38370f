//! Gauss-Legendre quadrature.

use std::f64::consts::PI;

/// The nodes, in falling order, and the weights of the rule on `[-1, 1]` with `count` nodes.
pub fn gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    let n = count as f64;
    let node = |k: usize| {
        let (mut x, mut slope) = ((PI * (k as f64 + 0.75) / (n + 0.5)).cos(), 0.0);
        for _ in 0..6 {
            let next = |(older, old): (f64, f64), j: f64| (old, ((2.0 * j - 1.0) * x * old - (j - 1.0) * older) / j);
            let (previous, value) = (2..=count).map(|j| j as f64).fold((1.0, x), next);
            slope = n * (x * value - previous) / (x * x - 1.0);
            x -= value / slope;
        }
        (x, 2.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(node).collect()
}
