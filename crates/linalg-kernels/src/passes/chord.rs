//! Chords of a polytope along a stored direction.

use pulp::{Arch, Simd, WithSimd};

use super::Walls;
use crate::Lanes;

const LARGEST_RECIPROCAL: f64 = 1e300;

/// What [`chord`] takes for a row that changes at `rate`. It is finite, since `0 * inf` would poison a minimum.
pub fn reciprocal(rate: f64) -> f64 {
    (1.0 / rate).clamp(-LARGEST_RECIPROCAL, LARGEST_RECIPROCAL)
}

/// The times `(back, ahead)` between which the row `values` stay within the walls, given the [`reciprocal`] of each
/// row's rate. The interval always holds 0, even where rounding has left a value just outside.
#[inline]
pub fn chord(walls: Walls<'_>, values: &[f64], reciprocals: &[f64]) -> (f64, f64) {
    Arch::new().dispatch(Chord::<false> { walls, values, motion: reciprocals })
}

/// The same for a direction that is used once, from the rates themselves.
#[inline]
pub fn chord_of_rates(walls: Walls<'_>, values: &[f64], rates: &[f64]) -> (f64, f64) {
    Arch::new().dispatch(Chord::<true> { walls, values, motion: rates })
}

/// Whether every row of `values + time * rates` is within its walls.
#[inline]
pub fn within(walls: Walls<'_>, values: &[f64], time: f64, rates: &[f64]) -> bool {
    Arch::new().dispatch(Within { walls, values, time, rates })
}

/// `values += factor * direction`, over the shorter length, which need not be padded.
#[inline]
pub fn add_scaled(values: &mut [f64], factor: f64, direction: &[f64]) {
    let whole = values.len().min(direction.len()) / Lanes::BLOCK * Lanes::BLOCK;
    let (values, rest) = values.split_at_mut(whole);
    Arch::new().dispatch(AddScaled { values, factor, direction });
    rest.iter_mut().zip(&direction[whole..]).for_each(|(value, rate)| *value += factor * rate);
}

pub(super) struct Chord<'a, const DIVIDE: bool> {
    pub walls: Walls<'a>,
    pub values: &'a [f64],
    /// Rates if they are to be divided by, and otherwise their reciprocals.
    pub motion: &'a [f64],
}

impl<const DIVIDE: bool> WithSimd for Chord<'_, DIVIDE> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
        let [lower, upper, values, motion] =
            [self.walls.lower, self.walls.upper, self.values, self.motion].map(|all| S::as_simd_f64s(all).0);
        let (mut back, mut ahead) = (simd.splat_f64s(f64::NEG_INFINITY), simd.splat_f64s(f64::INFINITY));
        for (((&lower, &upper), &value), &motion) in lower.iter().zip(upper).zip(values).zip(motion) {
            let reciprocal = if DIVIDE {
                let exact = simd.div_f64s(simd.splat_f64s(1.0), motion);
                let capped = simd.min_f64s(exact, simd.splat_f64s(LARGEST_RECIPROCAL));
                simd.max_f64s(capped, simd.splat_f64s(-LARGEST_RECIPROCAL))
            } else {
                motion
            };
            let to_lower = simd.mul_f64s(simd.sub_f64s(lower, value), reciprocal);
            let to_upper = simd.mul_f64s(simd.sub_f64s(upper, value), reciprocal);
            back = simd.max_f64s(back, simd.min_f64s(to_lower, to_upper));
            ahead = simd.min_f64s(ahead, simd.max_f64s(to_lower, to_upper));
        }
        (simd.reduce_max_f64s(back).min(0.0), simd.reduce_min_f64s(ahead).max(0.0))
    }
}

pub(super) struct Within<'a> {
    pub walls: Walls<'a>,
    pub values: &'a [f64],
    pub time: f64,
    pub rates: &'a [f64],
}

impl WithSimd for Within<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let [lower, upper, values, rates] =
            [self.walls.lower, self.walls.upper, self.values, self.rates].map(|all| S::as_simd_f64s(all).0);
        let (time, mut least) = (simd.splat_f64s(self.time), simd.splat_f64s(f64::INFINITY));
        for (((&lower, &upper), &value), &rate) in lower.iter().zip(upper).zip(values).zip(rates) {
            let value = simd.mul_add_e_f64s(time, rate, value);
            least = simd.min_f64s(least, simd.min_f64s(simd.sub_f64s(value, lower), simd.sub_f64s(upper, value)));
        }
        simd.reduce_min_f64s(least) >= 0.0
    }
}

pub(super) struct AddScaled<'a> {
    pub values: &'a mut [f64],
    pub factor: f64,
    pub direction: &'a [f64],
}

impl WithSimd for AddScaled<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let factor = simd.splat_f64s(self.factor);
        for (value, &rate) in S::as_mut_simd_f64s(self.values).0.iter_mut().zip(S::as_simd_f64s(self.direction).0) {
            *value = simd.mul_add_e_f64s(factor, rate, *value);
        }
    }
}
