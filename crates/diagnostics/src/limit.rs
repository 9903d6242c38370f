//! The largest R-hat that well-mixed chains show by chance.

use statrs::distribution::{ChiSquared, ContinuousCDF};

/// How often perfect draws may fail, over all variables together.
pub(crate) const FALSE_ALARMS: f64 = 1e-3;
/// The customary limit for one variable, which longer runs do not tighten.
const CUSTOMARY: f64 = 1.01;

/// The limit that all R-hats of `variables` series stay under 999 times in 1,000, when `chains` chains hold `draws`
/// independent draws in all.
pub fn rhat_limit(variables: usize, chains: usize, draws: f64) -> f64 {
    // For half-chains of length N, N (R² - 1) + 1 is an F ratio of the variances between and within them.
    let halves = 2.0 * chains.max(1) as f64;
    let (between, within) = (halves - 1.0, (draws - halves).max(1.0));
    // Each variable is tested twice: as it is, and folded about its median.
    let level = FALSE_ALARMS / (2.0 * variables.max(1) as f64);
    let quantile = ChiSquared::new(between).map_or(f64::INFINITY, |law| law.inverse_cdf(1.0 - level));
    // The first-order widening from chi-squared to F.
    let ratio = quantile / between * (1.0 + (quantile - between + 2.0) / (2.0 * within));
    (1.0 + (ratio - 1.0) * halves / draws).sqrt().max(CUSTOMARY)
}
