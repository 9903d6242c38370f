//! Chords of a polytope along a stored direction.

use pulp::{Arch, Simd, WithSimd};

use super::Walls;

/// What [`chord`] takes for a row that changes at `rate`. It is finite, since `0 * inf` would poison a minimum.
pub fn reciprocal(rate: f64) -> f64 {
    (1.0 / rate).clamp(-1e300, 1e300)
}

/// The times `(back, ahead)` between which the row `values` stay within the walls, given the [`reciprocal`] of each
/// row's rate. The interval always holds 0, even where rounding has left a value just outside.
#[inline]
pub fn chord(walls: Walls<'_>, values: &[f64], reciprocals: &[f64]) -> (f64, f64) {
    Arch::new().dispatch(Chord { walls, values, reciprocals })
}

/// `values += factor * direction`.
#[inline]
pub fn add_scaled(values: &mut [f64], factor: f64, direction: &[f64]) {
    Arch::new().dispatch(AddScaled { values, factor, direction });
}

pub(super) struct Chord<'a> {
    pub walls: Walls<'a>,
    pub values: &'a [f64],
    pub reciprocals: &'a [f64],
}

impl WithSimd for Chord<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
        let [lower, upper, values, reciprocals] =
            [self.walls.lower, self.walls.upper, self.values, self.reciprocals].map(|all| S::as_simd_f64s(all).0);
        let (mut back, mut ahead) = (simd.splat_f64s(f64::NEG_INFINITY), simd.splat_f64s(f64::INFINITY));
        for (((&lower, &upper), &value), &reciprocal) in lower.iter().zip(upper).zip(values).zip(reciprocals) {
            let to_lower = simd.mul_f64s(simd.sub_f64s(lower, value), reciprocal);
            let to_upper = simd.mul_f64s(simd.sub_f64s(upper, value), reciprocal);
            back = simd.max_f64s(back, simd.min_f64s(to_lower, to_upper));
            ahead = simd.min_f64s(ahead, simd.max_f64s(to_lower, to_upper));
        }
        (simd.reduce_max_f64s(back).min(0.0), simd.reduce_min_f64s(ahead).max(0.0))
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
