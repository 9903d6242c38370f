//! Exact draws from the laws that the standard densities have on a line.
//!
//! **Reference.** Robert, "Simulation of truncated normal variables", Statistics and Computing 5, 1995.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, Gamma, StandardNormal};

/// If the energy rises by no more than this over the interval, uniform proposals are accepted often enough.
const GENTLE_RISE: f64 = 2.5;

/// A draw from `exp(-slope t - curvature t² / 2)` on an interval, or `None` if that has no finite mass.
///
/// It works by rejection from the mode, so it loses no digits in a far tail or a thin sliver.
#[inline]
pub(super) fn quadratic(slope: f64, curvature: f64, (lower, upper): (f64, f64), rng: &mut ChaCha8Rng) -> Option<f64> {
    let peak = if slope == 0.0 { 0.0 } else { -slope / curvature };
    let mode = peak.max(lower).min(upper);
    let descent = slope + curvature * mode;
    let rise = |t: f64| (t - mode) * (descent + curvature * (t - mode) / 2.0);
    if rise(lower) <= GENTLE_RISE && rise(upper) <= GENTLE_RISE {
        loop {
            let t = lower + (upper - lower) * rng.random::<f64>();
            if rise(t) <= rng.sample(Exp1) {
                return Some(t);
            }
        }
    }
    if !(descent.is_finite() && (curvature > 0.0 || descent != 0.0)) {
        return None;
    }
    if mode == peak && curvature > 0.0 {
        let sd = curvature.sqrt().recip();
        return std::iter::repeat_with(|| peak + sd * rng.sample::<f64, _>(StandardNormal))
            .find(|t| (lower..=upper).contains(t));
    }
    let scale = 2.0 / (descent.abs() + (descent * descent + 4.0 * curvature).sqrt());
    loop {
        let offset = scale * rng.sample::<f64, _>(Exp1);
        if offset <= upper - lower && curvature * (offset - scale).powi(2) / 2.0 <= rng.sample(Exp1) {
            return Some(if mode == lower { lower + offset } else { upper - offset });
        }
    }
}

/// A draw `p` from the Beta law with the given positive parameters, and `1 - p`, both to full relative precision.
#[inline]
pub(super) fn beta(parameters: [f64; 2], rng: &mut ChaCha8Rng) -> [f64; 2] {
    // A Gamma number of a small shape would underflow, so its small factor is kept as a logarithm.
    let [first, second] = parameters.map(|shape| {
        let (shape, log) = if shape < 1.0 { (shape + 1.0, -rng.sample::<f64, _>(Exp1) / shape) } else { (shape, 0.0) };
        (Gamma::new(shape, 1.0).map_or(f64::NAN, |law| rng.sample(law)), log)
    });
    let odds = first.0 / second.0 * if first.1 == second.1 { 1.0 } else { (first.1 - second.1).exp() };
    [1.0 / (1.0 + 1.0 / odds), 1.0 / (1.0 + odds)]
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    const COUNT: usize = 200_000;

    /// How many standard errors the mean of `draws` is from `mean`.
    fn score(draws: impl FnMut() -> f64, mean: f64, variance: f64) -> f64 {
        let found = std::iter::repeat_with(draws).take(COUNT).sum::<f64>() / COUNT as f64;
        (found - mean).abs() / (variance / COUNT as f64).sqrt()
    }

    #[test]
    fn quadratic_laws_have_their_exact_means_in_tails_and_slivers() {
        let (mut rng, infinity) = (ChaCha8Rng::seed_from_u64(1), f64::INFINITY);
        for (slope, curvature, interval, mean, variance) in [
            (0.0, 1.0, (-1.0, 2.0), 0.229_637_179_1, 0.519_762_539_2),
            (0.0, 1.0, (40.0, infinity), 40.024_968_847_2, 0.000_622_668_378_6),
            (0.0, 1.0, (-41.0, -40.0), -40.024_968_847_2, 0.000_622_668_378_6),
            (0.0, 1.0, (5.0, 5.001), 5.000_499_583_3, 1e-6 / 12.0),
            (0.0, 1.0, (0.0, infinity), 0.797_884_560_8, 0.363_380_227_6),
            (-8.0, 4.0, (-infinity, infinity), 2.0, 0.25),
            (2.0, 0.0, (-1.0, 3.0), -0.501_342_300_8, 0.244_629_0),
            (-2.0, 1e-300, (-infinity, 1.0), 0.5, 0.25),
            (0.0, 0.0, (1.0, 4.0), 2.5, 0.75),
        ] {
            let mut score = |mean| score(|| quadratic(slope, curvature, interval, &mut rng).unwrap(), mean, variance);
            assert!(score(mean) < 4.5 && score(mean + 0.03 * f64::sqrt(variance)) > 4.5, "{interval:?}");
        }
        assert_eq!(quadratic(0.0, 0.0, (0.0, infinity), &mut rng), None);
        assert_eq!(quadratic(-1.0, 0.0, (0.0, infinity), &mut rng), None);
    }

    #[test]
    fn beta_draws_keep_their_digits_at_both_ends() {
        // With one parameter of 1, the logarithm of the other's share is exponential.
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for shape in [0.03, 0.5, 4.0] {
            assert!(score(|| -shape * beta([shape, 1.0], &mut rng)[0].ln(), 1.0, 1.0) < 4.5);
            assert!(score(|| -shape * beta([1.0, shape], &mut rng)[1].ln(), 1.0, 1.0) < 4.5);
        }
    }
}
