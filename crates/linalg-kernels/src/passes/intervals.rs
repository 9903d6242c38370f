//! A logistic map from the whole line onto each of many intervals. With one end open it is an exponential map.

use pulp::{Arch, Simd, WithSimd};

use super::elementary::{exponential, logarithm};

/// No argument goes farther, so that nothing overflows.
const FARTHEST: f64 = 300.0;

/// `q ↦ reach (1 - e) / (share + (1 - share) e)` with `e = exp(-rate q)`, for each interval. It sends 0 to 0, and keeps
/// full relative precision there.
#[derive(Clone, Copy, Debug)]
pub struct Intervals<'a> {
    /// The slope at 0, for a rate of 1. The near end is at `-reach / (1 - share)`.
    pub reaches: &'a [f64],
    /// The distance of the near end as a share of the width; 0 if the far end is open.
    pub shares: &'a [f64],
    /// Positive.
    pub rates: &'a [f64],
}

impl Intervals<'_> {
    /// Writes the images of the `arguments`.
    #[inline]
    pub fn values(self, arguments: &[f64], values: &mut [f64]) {
        Arch::new().dispatch(Mapping::<false> { intervals: self, arguments, out: [values, &mut [], &mut []] });
    }

    /// Writes the images, their slopes, and the slopes of the logarithms of those. Gives the sum of those logarithms,
    /// less that at 0.
    #[inline]
    pub fn derivatives(self, arguments: &[f64], out: [&mut [f64]; 3]) -> f64 {
        Arch::new().dispatch(Mapping::<true> { intervals: self, arguments, out })
    }

    /// The argument of one interval that has the given image.
    pub fn argument(self, interval: usize, value: f64) -> f64 {
        -(-value / (self.reaches[interval] + (1.0 - self.shares[interval]) * value)).ln_1p() / self.rates[interval]
    }
}

pub(super) struct Mapping<'a, const DERIVATIVES: bool> {
    pub intervals: Intervals<'a>,
    pub arguments: &'a [f64],
    pub out: [&'a mut [f64]; 3],
}

impl<const DERIVATIVES: bool> WithSimd for Mapping<'_, DERIVATIVES> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let [values, slopes, bends] = self.out.map(|all| S::as_mut_simd_f64s(all).0);
        let Intervals { reaches, shares, rates } = self.intervals;
        let [reaches, shares, rates, arguments] =
            [reaches, shares, rates, self.arguments].map(|all| &S::as_simd_f64s(all).0[..values.len()]);
        let (one, mut logs) = (simd.splat_f64s(1.0), simd.splat_f64s(0.0));
        for (i, value) in values.iter_mut().enumerate() {
            let argument = simd.min_f64s(simd.mul_f64s(rates[i], arguments[i]), simd.splat_f64s(FARTHEST));
            let (decay, change) = exponential(simd, simd.min_f64s(simd.neg_f64s(argument), simd.splat_f64s(FARTHEST)));
            let ratio = simd.div_f64s(one, simd.mul_add_e_f64s(simd.sub_f64s(one, shares[i]), decay, shares[i]));
            *value = simd.neg_f64s(simd.mul_f64s(simd.mul_f64s(reaches[i], change), ratio));
            if DERIVATIVES {
                let steepness = simd.mul_f64s(simd.mul_f64s(ratio, decay), ratio);
                slopes[i] = simd.mul_f64s(simd.mul_f64s(reaches[i], rates[i]), steepness);
                bends[i] = simd
                    .mul_f64s(rates[i], simd.sub_f64s(one, simd.mul_f64s(simd.add_f64s(shares[i], shares[i]), ratio)));
                logs = simd.add_f64s(logs, logarithm(simd, steepness));
            }
        }
        simd.reduce_sum_f64s(logs)
    }
}
