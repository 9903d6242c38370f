//! Roughly where a variable is likely to be.

use serde::{Deserialize, Serialize};

/// The weight `exp(-precision (x - mean)² / 2 - slope x)` on one variable, times a power of its distance from its
/// lower bound. The default is flat.
///
/// Pulls stand in for a density or a curved body while coordinates are chosen. They never change the law.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    /// One over a variance, or 0.
    pub precision: f64,
    /// Where the Gaussian part peaks.
    pub mean: f64,
    /// The rate of the exponential part.
    pub slope: f64,
    /// That of the power. It is above -1.
    pub exponent: f64,
}

impl Pull {
    /// A Gaussian weight. An infinite `sd` makes it flat.
    pub fn gaussian(mean: f64, sd: f64) -> Self {
        Self { precision: sd.max(1e-100).powi(-2), mean, ..Self::default() }
    }

    /// The product of two weights.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let precision = self.precision + other.precision;
        let share = if precision > 0.0 { other.precision / precision } else { 0.0 };
        Self {
            precision,
            mean: (1.0 - share) * self.mean + share * other.mean,
            slope: self.slope + other.slope,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The derivative of minus the logarithm of the weight, without the power.
    pub fn slope_at(self, x: f64) -> f64 {
        self.slope + self.precision * (x - self.mean)
    }
}
