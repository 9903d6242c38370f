//! Numbers that remember how much cancelled to make them, so that "is this zero?" needs no unit.

use crate::Wide;

/// A result within this share of its terms is rounding error.
const NOISE: f64 = 1e-13;
/// Calling a set empty takes a wider margin than calling it flat: a limit copied from another solver's optimum
/// is often off in its last few digits.
const CONTRADICTION: f64 = 1e-12;

/// A computed constant, such as a bound or a right-hand side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inexact {
    /// The computed value.
    pub value: f64,
    /// The magnitude of the largest term behind it.
    pub size: f64,
}

impl Inexact {
    /// Zero, with nothing cancelled.
    pub const ZERO: Self = Self { value: 0.0, size: 0.0 };

    /// `self + factor * other`.
    #[must_use]
    pub fn plus(self, factor: f64, other: Self) -> Self {
        let term = other.times(factor);
        let value = self.value + term.value;
        Self { value, size: self.size.max(term.size).max(Self::from(value).size) }
    }

    /// The sum of finite terms, whose error does not grow with their number.
    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        let add = |(sum, size): (Wide, f64), term: Self| (sum + Wide::from(term.value), size.max(term.size));
        let (sum, size) = terms.into_iter().fold((Wide::default(), 0.0), add);
        Self { value: sum.0, size: size.max(sum.0.abs()) }
    }

    /// `factor * self`.
    #[must_use]
    pub fn times(self, factor: f64) -> Self {
        Self { value: factor * self.value, size: factor.abs() * self.size }
    }

    /// `self / divisor`.
    #[must_use]
    pub fn over(self, divisor: f64) -> Self {
        Self { value: self.value / divisor, size: self.size / divisor.abs() }
    }

    /// The value, or exactly zero where only rounding error is left.
    pub fn cleaned(self) -> f64 {
        if self.value.abs() <= NOISE * self.size { 0.0 } else { self.value }
    }

    /// Whether the value is above zero by more than rounding error.
    pub fn is_positive(self) -> bool {
        self.cleaned() > 0.0
    }

    /// Whether the value is so far below zero that a constraint `value >= 0` is broken.
    pub fn is_negative(self) -> bool {
        self.value < -CONTRADICTION * self.size
    }

    /// Whether the value is so far from zero that a constraint `value == 0` is broken.
    pub fn is_nonzero(self) -> bool {
        self.is_negative() || self.times(-1.0).is_negative()
    }
}

impl From<f64> for Inexact {
    fn from(value: f64) -> Self {
        Self { value, size: if value.is_finite() { value.abs() } else { 0.0 } }
    }
}
