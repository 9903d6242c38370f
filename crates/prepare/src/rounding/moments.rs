//! The mean and variance of a Gaussian, exponential or uniform law on an interval, perhaps times a power.

use std::sync::LazyLock;

use isotrope_linalg_kernels::gauss_legendre;

const NODES: usize = 40;
/// The density is cut where its logarithm has fallen by this much.
const FALL: f64 = 32.0;

static RULE: LazyLock<Vec<(f64, f64)>> = LazyLock::new(|| gauss_legendre(NODES));

/// `(mean, variance)` of `exp(-precision t² / 2 + shift t) (t - lower)^exponent` on `[lower, upper]`, or `None` if its
/// mass is infinite. With an exponent, which must be positive, `upper` must be infinite.
///
/// Quadrature about the mode stays accurate in far tails and thin slivers, where the closed forms cancel.
pub(super) fn truncated_moments(
    precision: f64,
    shift: f64,
    (lower, upper): (f64, f64),
    exponent: f64,
) -> Option<(f64, f64)> {
    let reach =
        |descent: f64, curvature: f64| 2.0 * FALL / (descent + (descent * descent + 2.0 * curvature * FALL).sqrt());
    let (mode, behind, ahead) = if exponent > 0.0 {
        let (rise, ratio) = (shift - precision * lower, FALL / exponent);
        let root = (rise * rise + 4.0 * exponent * precision).sqrt();
        let base = if rise > 0.0 { (root + rise) / (2.0 * precision) } else { 2.0 * exponent / (root - rise) };
        let by_power = base * (ratio + (ratio * ratio + 2.0 * ratio).sqrt());
        (lower + base, reach(0.0, precision + exponent / (base * base)), by_power.min(reach(0.0, precision)))
    } else {
        let mode = if shift == 0.0 { 0.0 } else { shift / precision }.clamp(lower, upper);
        let slope = shift - precision * mode;
        let (behind, ahead) = (reach(slope.max(0.0), precision), reach((-slope).max(0.0), precision));
        if mode - lower > behind && upper - mode > ahead {
            return Some((mode, 1.0 / precision));
        }
        (mode, behind, ahead)
    };
    let (from, to) = ((lower - mode).max(-behind), (upper - mode).min(ahead));
    let masses: [_; NODES] = std::array::from_fn(|k| {
        let (node, weight) = RULE[k];
        let t = (from + to) / 2.0 + node * (to - from) / 2.0;
        let power = if exponent > 0.0 { exponent * (t / (mode - lower)).ln_1p() } else { 0.0 };
        (t, weight * (t * (shift - precision * mode - precision * t / 2.0) + power).exp())
    });
    let total: f64 = masses.iter().map(|point| point.1).sum();
    let mean = masses.iter().map(|(t, mass)| t * mass).sum::<f64>() / total;
    let variance = masses.iter().map(|(t, mass)| (t - mean).powi(2) * mass).sum::<f64>() / total;
    (mode.is_finite() && variance.is_normal()).then_some((mode + mean, variance))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_match_closed_forms() {
        let infinity = f64::INFINITY;
        for (precision, shift, interval, mean, variance) in [
            (1.0, 0.0, (-1.0, 2.0), 0.229_637_179_1, 0.519_762_539_2),
            (1.0, 0.0, (40.0, infinity), 40.024_968_847_2, 0.000_622_668_378_6),
            (0.0, 0.0, (1.0, 4.0), 2.5, 0.75),
            (0.0, 2.0, (-infinity, 1.0), 0.5, 0.25),
            (4.0, 2.0, (-1e3, 1e3), 0.5, 0.25),
        ] {
            let found = truncated_moments(precision, shift, interval, 0.0).unwrap();
            assert!((found.0 / mean - 1.0).abs() < 1e-8 && (found.1 / variance - 1.0).abs() < 1e-8, "{found:?}");
        }
    }

    #[test]
    fn a_power_times_an_exponential_is_a_gamma_law() {
        for shape in [1.5, 4.0, 1e4] {
            let (mean, variance) = truncated_moments(0.0, -2.0, (-3.0, f64::INFINITY), shape - 1.0).unwrap();
            assert!(((mean + 3.0) / (shape / 2.0) - 1.0).abs() < 0.01 && (variance / (shape / 4.0) - 1.0).abs() < 0.01);
        }
    }

    #[test]
    fn infinite_mass_has_no_moments() {
        assert_eq!(truncated_moments(0.0, 1.0, (0.0, f64::INFINITY), 0.0), None);
        assert_eq!(truncated_moments(0.0, 0.0, (0.0, f64::INFINITY), 0.0), None);
    }
}
