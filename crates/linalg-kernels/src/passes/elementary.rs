//! Elementary functions on all lanes at once.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use pulp::Simd;

/// A whole number that is written into the mantissa of this one is added to it.
const CARRIER: f64 = (1u64 << 52) as f64;
/// The Taylor coefficients of `2 atanh(x) / x`, in `x²`.
const ATANH: [f64; 6] = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0];
/// `1 / k!`.
pub(super) const INVERSE_FACTORIALS: [f64; 16] = {
    let (mut all, mut k) = ([1.0; 16], 1);
    while k < 16 {
        all[k] = all[k - 1] / k as f64;
        k += 1;
    }
    all
};

/// Changes each lane. There is no portable shift of whole words, but plain code on the lanes compiles to one.
#[inline(always)]
fn each_lane<S: Simd>(simd: S, mut word: S::u64s, change: impl Fn(u64) -> u64) -> S::f64s {
    bytemuck::cast_slice_mut(std::slice::from_mut(&mut word))
        .iter_mut()
        .for_each(|lane: &mut u64| *lane = change(*lane));
    simd.transmute_f64s_u64s(word)
}

/// The whole number in `count` bits of each word, from bit `first` on.
#[inline(always)]
pub(super) fn bits<S: Simd>(simd: S, word: S::u64s, first: u32, count: u32) -> S::f64s {
    simd.sub_f64s(
        each_lane(simd, word, |lane| lane >> first & ((1 << count) - 1) | CARRIER.to_bits()),
        simd.splat_f64s(CARRIER),
    )
}

/// `(e^x, e^x - 1)`, both to fifteen digits, for `|x| < 700`.
#[inline(always)]
pub(super) fn exponential<S: Simd>(simd: S, x: S::f64s) -> (S::f64s, S::f64s) {
    // The sum leaves the biased exponent of the nearest power of two in the low bits.
    let carrier = simd.splat_f64s(CARRIER + 1023.0);
    let carried = simd.mul_add_e_f64s(x, simd.splat_f64s(LOG2_E), carrier);
    let rest = simd.mul_add_e_f64s(simd.sub_f64s(carried, carrier), simd.splat_f64s(-LN_2), x);
    let power = each_lane(simd, simd.transmute_u64s_f64s(carried), |lane| lane << 52);
    let growth = simd.mul_f64s(simd.mul_f64s(power, rest), series(simd, rest, &INVERSE_FACTORIALS[1..14]));
    (simd.add_f64s(growth, power), simd.add_f64s(growth, simd.sub_f64s(power, simd.splat_f64s(1.0))))
}

#[inline(always)]
pub(super) fn series<S: Simd>(simd: S, x: S::f64s, coefficients: &[f64]) -> S::f64s {
    let mut sum = simd.splat_f64s(0.0);
    for &coefficient in coefficients.iter().rev() {
        sum = simd.mul_add_e_f64s(sum, x, simd.splat_f64s(coefficient));
    }
    sum
}

/// The logarithm of a positive normal number, to ten digits.
#[inline(always)]
pub(super) fn logarithm<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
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
