//! Standard Gaussian and exponential numbers from random bits.
//!
//! Each number takes 32 bits, so a Gaussian one reaches 6.8 and an exponential one 22.9. The series for the logarithm
//! and the sine are cut where their error falls below that resolution.

use std::f64::consts::PI;

use pulp::{Arch, Simd, WithSimd};

use super::elementary::{INVERSE_FACTORIALS, bits, logarithm, series};
use crate::Lanes;

const HALF_WORD: f64 = (1u64 << 32) as f64;
/// The Taylor coefficients of `cos x` and of `sin x / x`, in `x²`.
const TAYLOR: [[f64; 8]; 2] = {
    let (mut both, mut power) = ([[0.0; 8]; 2], 0);
    while power < 16 {
        both[power % 2][power / 2] = if power % 4 < 2 { 1.0 } else { -1.0 } * INVERSE_FACTORIALS[power];
        power += 1;
    }
    both
};

/// Fills `out` with Gaussian numbers by Box and Muller's transform, after `randomize` has filled some bytes of it
/// with random bits.
///
/// # Panics
/// Unless the length is a multiple of twice [`Lanes::BLOCK`].
#[inline]
pub fn gaussians(out: &mut [f64], randomize: impl FnOnce(&mut [u8])) {
    fill::<true>(out, randomize);
}

/// The same for exponential numbers, which are all positive.
#[inline]
pub fn exponentials(out: &mut [f64], randomize: impl FnOnce(&mut [u8])) {
    fill::<false>(out, randomize);
}

#[inline]
fn fill<const GAUSSIAN: bool>(out: &mut [f64], randomize: impl FnOnce(&mut [u8])) {
    assert!(out.len().is_multiple_of(2 * Lanes::BLOCK), "random numbers come in pairs of blocks");
    let (first, second) = out.split_at_mut(out.len() / 2);
    randomize(bytemuck::cast_slice_mut(first));
    Arch::new().dispatch(Variates::<GAUSSIAN> { first, second });
}

pub(super) struct Variates<'a, const GAUSSIAN: bool> {
    /// Holds the random words before.
    pub first: &'a mut [f64],
    pub second: &'a mut [f64],
}

impl<const GAUSSIAN: bool> WithSimd for Variates<'_, GAUSSIAN> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (first, second) in S::as_mut_simd_f64s(self.first).0.iter_mut().zip(S::as_mut_simd_f64s(self.second).0) {
            let word = simd.transmute_u64s_f64s(*first);
            let (exponential, high) = (simd.neg_f64s(logarithm(simd, uniform(simd, word, 0))), uniform(simd, word, 32));
            if !GAUSSIAN {
                (*first, *second) = (exponential, simd.neg_f64s(logarithm(simd, high)));
                continue;
            }
            let radius = simd.sqrt_f64s(simd.add_f64s(exponential, exponential));
            let half_angle = simd.mul_add_e_f64s(high, simd.splat_f64s(PI), simd.splat_f64s(-PI / 2.0));
            let square = simd.mul_f64s(half_angle, half_angle);
            let (cos, sin) =
                (series(simd, square, &TAYLOR[0]), simd.mul_f64s(half_angle, series(simd, square, &TAYLOR[1])));
            *first = simd.mul_f64s(radius, simd.mul_f64s(simd.add_f64s(cos, sin), simd.sub_f64s(cos, sin)));
            *second = simd.mul_f64s(simd.add_f64s(radius, radius), simd.mul_f64s(cos, sin));
        }
    }
}

/// A number strictly between 0 and 1, from the half of each word that starts at bit `first`.
#[inline(always)]
fn uniform<S: Simd>(simd: S, word: S::u64s, first: u32) -> S::f64s {
    simd.mul_add_e_f64s(bits(simd, word, first, 32), simd.splat_f64s(1.0 / HALF_WORD), simd.splat_f64s(0.5 / HALF_WORD))
}
