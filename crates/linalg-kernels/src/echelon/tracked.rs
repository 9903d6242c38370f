//! Matrix entries that can tell cancellation from smallness.
//!
//! Each entry carries its derivative along one generic relative perturbation of the input. That measures how much
//! rounding error it can hold, in any units, without the exponential pessimism of a running error bound.

use crate::generic_number;

/// A difference this small beside one of its terms is zero. It admits coefficients typed with twelve digits.
const CANCELLED: f64 = 1e-11;
/// A value this small beside its derivative is rounding error that earlier steps have amplified.
const AMPLIFIED: f64 = 1e-12;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tracked {
    pub value: f64,
    pub drift: f64,
}

impl Tracked {
    /// An input entry. Different entries need different keys.
    pub fn input(value: f64, key: u64) -> Self {
        Self { value, drift: value * 2.0 * (generic_number(key) - 1.0) }
    }

    #[inline]
    pub fn times(self, other: Self) -> Self {
        Self { value: self.value * other.value, drift: self.drift * other.value + self.value * other.drift }
    }

    /// `-self / pivot`: the multiple of the pivot's row that removes this entry.
    pub fn removal_by(self, pivot: Self) -> Self {
        let value = -self.value / pivot.value;
        Self { value, drift: -(self.drift + value * pivot.drift) / pivot.value }
    }

    /// The sum, unless the two cancel.
    #[inline]
    pub fn plus(self, other: Self) -> Option<Self> {
        let sum = Self { value: self.value + other.value, drift: self.drift + other.drift };
        (sum.value.abs() > CANCELLED * self.value.abs() + AMPLIFIED * sum.drift.abs()).then_some(sum)
    }
}
