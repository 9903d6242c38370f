//! Double-double arithmetic, for sums whose terms nearly cancel.

use std::ops::{Add, Mul, Neg, Sub};

/// A finite number of about 32 digits: the nearest double, and what that leaves over.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Wide(pub f64, pub f64);

impl Wide {
    /// `high + low`, where `high` is the larger.
    #[inline]
    fn normalized(high: f64, low: f64) -> Self {
        let sum = high + low;
        Self(sum, low - (sum - high))
    }
}

impl From<f64> for Wide {
    #[inline]
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

impl Neg for Wide {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let sum = self.0 + other.0;
        let taken = sum - self.0;
        Self::normalized(sum, (self.0 - (sum - taken)) + (other.0 - taken) + (self.1 + other.1))
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul<f64> for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: f64) -> Self {
        let product = self.0 * other;
        Self::normalized(product, self.1.mul_add(other, self.0.mul_add(other, -product)))
    }
}
