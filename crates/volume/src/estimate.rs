//! The logarithm of a mean weight, and its error.

use serde::{Deserialize, Serialize};

/// Weights whose logarithms have a larger variance hide their own mean in draws too rare to be seen.
pub(crate) const CREDIBLE_VARIANCE: f64 = 2.0;
const FEWEST_WEIGHTS: usize = 8;
/// What rounding leaves uncertain, as a share of the logarithm.
const ROUNDING: f64 = 1e-12;

/// A positive number that may be far outside the range of `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogEstimate {
    /// Its natural logarithm.
    pub log_value: f64,
    /// The standard error of that. The truth is within 1.96 of these 95 times in 100.
    pub std_error: f64,
}

impl LogEstimate {
    /// From the logarithms of independent weights, unless they are too few or too scattered. The weights could have
    /// missed a share `unseen` of the mass.
    pub(crate) fn of_weights(logs: &[f64], unseen: f64) -> Option<Self> {
        let (count, scatter) = (logs.len() as f64, variance(logs.iter().copied()));
        let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let weights = logs.iter().map(|log| (log - largest).exp());
        let mean = weights.clone().sum::<f64>() / count;
        // The weights' own variance is low just when their mean is. That of their logarithms is not.
        let square = (variance(weights) / (mean * mean)).max(scatter.exp_m1()) / count;
        // Student's 97.5% quantile over the normal one, for a variance that is itself estimated.
        let widening = 1.0 + 1.21 / (count - 1.0) + 1.5 / (count - 1.0).powi(2);
        let estimate = Self { log_value: 0.0, std_error: (widening * square.sqrt()).hypot(unseen) };
        // The logarithm of an unbiased mean is low by half its variance.
        (logs.len() >= FEWEST_WEIGHTS && scatter <= CREDIBLE_VARIANCE)
            .then(|| estimate.shifted(largest + mean.ln() + square / 2.0))
    }

    /// The number times `exp(log_factor)`.
    #[must_use]
    pub fn shifted(self, log_factor: f64) -> Self {
        Self { log_value: self.log_value + log_factor, std_error: self.std_error.hypot(ROUNDING * log_factor) }
    }

    /// `(mantissa, exponent)` in base ten, with the mantissa rounded to so many `decimals` and from 1 to under 10.
    pub fn scientific(self, decimals: u8) -> (f64, i64) {
        let (decades, unit) = (self.log_value / std::f64::consts::LN_10, 10f64.powi(decimals.into()));
        let (mantissa, exponent) =
            ((10f64.powf(decades - decades.floor()) * unit).round() / unit, decades.floor() as i64);
        if mantissa < 10.0 { (mantissa, exponent) } else { (1.0, exponent + 1) }
    }
}

/// The logarithm of a sum of two numbers, from theirs. At least one is finite.
pub(crate) fn add_logs(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

/// The unbiased variance.
pub(crate) fn variance(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn intervals_of_log_normal_weights_cover_as_often_as_they_say() {
        const TRIALS: usize = 20_000;
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for (count, sd) in [(8, 0.1), (16, 1.0), (32, 0.1), (32, 0.8), (200, 0.6)] {
            let mut weight = || 5000.0 + sd * (rng.sample::<f64, _>(StandardNormal) - sd / 2.0);
            let mut estimate = || LogEstimate::of_weights(&(0..count).map(|_| weight()).collect::<Vec<_>>(), 0.0);
            let scores: Vec<_> =
                (0..TRIALS).filter_map(|_| estimate()).map(|e| (e.log_value - 5000.0) / e.std_error).collect();
            let within = |limit: f64| scores.iter().filter(|z| z.abs() < limit).count() as f64 / scores.len() as f64;
            assert!((0.935..0.965).contains(&within(1.96)), "{count} weights with sd {sd}: {}", within(1.96));
            assert!(within(1.6) < 0.935, "errors that are a fifth too small must show");
        }
    }

    #[test]
    fn few_or_scattered_weights_give_no_estimate() {
        assert_eq!(LogEstimate::of_weights(&[0.0; 7], 0.0), None);
        assert_eq!(LogEstimate::of_weights(&[0.0, 4.0].repeat(16), 0.0), None);
    }

    #[test]
    fn a_mantissa_that_rounds_to_ten_carries() {
        let of =
            |value: f64, decades: f64| LogEstimate { log_value: value.ln() + decades * 10f64.ln(), std_error: 0.0 };
        assert_eq!(of(9.996, -500.0).scientific(2), (1.0, -499));
        assert_eq!(of(2.5, 400.0).scientific(1), (2.5, 400));
    }
}
