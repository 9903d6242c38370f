//! Standard Gaussian and exponential numbers from random bits.
//!
//! Each number takes 32 bits, so a Gaussian one reaches 6.8 and an exponential one 22.9. The series for the logarithm
//! and the sine are cut where their error falls below that resolution.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};

use pulp::{Arch, Simd, WithSimd};

use crate::Lanes;

const HALF_WORD: f64 = (1u64 << 32) as f64;
/// A whole number that is written into the mantissa of this one is added to it.
const CARRIER: f64 = (1u64 << 52) as f64;
/// The Taylor coefficients of `cos x` and of `sin x / x`, in `x²`.
const TAYLOR: [[f64; 8]; 2] = {
    let (mut both, mut term, mut power) = ([[0.0; 8]; 2], 1.0, 0);
    while power < 16 {
        both[power % 2][power / 2] = if power % 4 < 2 { term } else { -term };
        power += 1;
        term /= power as f64;
    }
    both
};
/// Those of `2 atanh(x) / x`.
const ATANH: [f64; 6] = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0];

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

/// The whole number in `count` bits of each word, from bit `first` on.
#[inline(always)]
fn bits<S: Simd>(simd: S, word: S::u64s, first: u32, count: u32) -> S::f64s {
    // There is no portable shift of whole words, but plain code on the lanes compiles to one.
    let mut shifted = word;
    let lanes: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut shifted));
    lanes.iter_mut().for_each(|lane| *lane = *lane >> first & ((1 << count) - 1) | CARRIER.to_bits());
    simd.sub_f64s(simd.transmute_f64s_u64s(shifted), simd.splat_f64s(CARRIER))
}

#[inline(always)]
fn series<S: Simd>(simd: S, x: S::f64s, coefficients: &[f64]) -> S::f64s {
    let mut sum = simd.splat_f64s(0.0);
    for &coefficient in coefficients.iter().rev() {
        sum = simd.mul_add_e_f64s(sum, x, simd.splat_f64s(coefficient));
    }
    sum
}

/// The logarithm of a positive normal number, to ten digits.
#[inline(always)]
fn logarithm<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // x = 2^exponent * mantissa, with the mantissa between √½ and √2.
    let (lowest, one) = (FRAC_1_SQRT_2.to_bits(), simd.splat_f64s(1.0));
    let word = simd.add_u64s(simd.transmute_u64s_f64s(x), simd.splat_u64s(1f64.to_bits() - lowest));
    let exponent = simd.sub_f64s(bits(simd, word, 52, 11), simd.splat_f64s(1023.0));
    let fraction = simd.and_u64s(word, simd.splat_u64s((1 << 52) - 1));
    let mantissa = simd.transmute_f64s_u64s(simd.add_u64s(fraction, simd.splat_u64s(lowest)));
    let ratio = simd.div_f64s(simd.sub_f64s(mantissa, one), simd.add_f64s(mantissa, one));
    let rest = simd.mul_f64s(ratio, series(simd, simd.mul_f64s(ratio, ratio), &ATANH));
    simd.mul_add_e_f64s(exponent, simd.splat_f64s(LN_2), rest)
}
