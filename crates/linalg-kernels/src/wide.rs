//! Double-double arithmetic.
//!
//! faer has such a type, but its operations are calls and its blocked factorizations do not take it. These inline
//! into a SIMD dispatch, where they use fused multiply-adds and vectorize.

use std::ops::{Add, Mul, Neg, Sub};

/// A finite number of about 32 digits: the nearest double, and what that leaves over.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Wide(pub f64, pub f64);

impl Wide {
    /// `high + low`, where `high` is the larger.
    #[inline(always)]
    fn normalized(high: f64, low: f64) -> Self {
        let sum = high + low;
        Self(sum, low - (sum - high))
    }

    /// `1 / self`, by one Newton step.
    #[inline(always)]
    pub(crate) fn recip(self) -> Self {
        let guess = 1.0 / self.0;
        Self::normalized(guess, (Self::from(1.0) - self * guess).0 * guess)
    }
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

impl Neg for Wide {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let sum = self.0 + other.0;
        let taken = sum - self.0;
        Self::normalized(sum, (self.0 - (sum - taken)) + (other.0 - taken) + (self.1 + other.1))
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul<f64> for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: f64) -> Self {
        let product = self.0 * other;
        Self::normalized(product, self.1.mul_add(other, self.0.mul_add(other, -product)))
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self::normalized(product, self.0.mul_add(other.1, self.1.mul_add(other.0, self.0.mul_add(other.0, -product))))
    }
}
