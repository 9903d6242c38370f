//! Reductions over series of any length.

use pulp::{Arch, Simd, WithSimd};

/// The sum of `left[i] * right[i]`, over the shorter length.
#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let length = left.len().min(right.len());
    Arch::new().dispatch(Dot(&left[..length], &right[..length]))
}

/// The sum of `values`.
pub fn sum(values: &[f64]) -> f64 {
    let (blocks, tail) = values.as_chunks::<8>();
    let add = |sums: [f64; 8], block: &[f64; 8]| std::array::from_fn(|lane| sums[lane] + block[lane]);
    blocks.iter().fold([0.0; 8], add).iter().chain(tail).sum()
}

/// The least and the greatest of `values`, none of which may be NaN.
pub fn range(values: &[f64]) -> (f64, f64) {
    Arch::new().dispatch(Range(values))
}

/// The number of places `i` where both bit `i` and bit `i + lag` are set. Bit 0 is the lowest of the first word,
/// and the last word must be zero.
pub fn lagged_overlap(bits: &[u64], lag: usize) -> u64 {
    Arch::new().dispatch(Overlap(bits, lag))
}

struct Overlap<'a>(&'a [u64], usize);

impl WithSimd for Overlap<'_> {
    type Output = u64;

    // Dispatch makes the processor's own bit count available.
    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> u64 {
        let Self(bits, lag) = self;
        let (later, shift, mut total) = (&bits[(lag / 64).min(bits.len() - 1)..], lag % 64, 0);
        for ((word, low), high) in bits.iter().zip(later).zip(&later[1..]) {
            total += u64::from((word & (low >> shift | high << 1 << (63 - shift))).count_ones());
        }
        total
    }
}

pub(super) struct Dot<'a>(pub &'a [f64], pub &'a [f64]);

impl WithSimd for Dot<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let ((left, left_tail), (right, right_tail)) = (S::as_simd_f64s(self.0), S::as_simd_f64s(self.1));
        let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<4>(), right.as_chunks::<4>());
        let mut sums = [simd.splat_f64s(0.0); 4];
        for (left, right) in left.iter().zip(right) {
            for k in 0..4 {
                sums[k] = simd.mul_add_e_f64s(left[k], right[k], sums[k]);
            }
        }
        let mut total = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
        for (&left, &right) in left_rest.iter().zip(right_rest) {
            total = simd.mul_add_e_f64s(left, right, total);
        }
        let (left, right) = (simd.partial_load_f64s(left_tail), simd.partial_load_f64s(right_tail));
        simd.reduce_sum_f64s(simd.mul_add_e_f64s(left, right, total))
    }
}

struct Range<'a>(&'a [f64]);

impl WithSimd for Range<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
        let (vectors, tail) = S::as_simd_f64s(self.0);
        let (mut least, mut greatest) = (simd.splat_f64s(f64::INFINITY), simd.splat_f64s(f64::NEG_INFINITY));
        for &vector in vectors {
            (least, greatest) = (simd.min_f64s(least, vector), simd.max_f64s(greatest, vector));
        }
        let start = (simd.reduce_min_f64s(least), simd.reduce_max_f64s(greatest));
        tail.iter().fold(start, |(least, greatest), &value| (least.min(value), greatest.max(value)))
    }
}
