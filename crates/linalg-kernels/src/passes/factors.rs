//! A Gaussian or exponential density as one factor for each row: `exp(-precision t² / 2 - slope t)` of its value `t`.

use pulp::{Arch, Simd, WithSimd};

use super::Walls;

/// The factors of all rows. Their *energy* is minus the logarithm of their product.
#[derive(Clone, Copy, Debug)]
pub struct Factors<'a> {
    /// None is negative.
    pub precisions: &'a [f64],
    /// The slope of each row's energy at 0.
    pub slopes: &'a [f64],
}

impl Factors<'_> {
    /// The factors of some of the rows.
    #[inline]
    pub fn part(self, rows: std::ops::Range<usize>) -> Self {
        Self { precisions: &self.precisions[rows.clone()], slopes: &self.slopes[rows] }
    }

    /// The energy at the row `values`.
    #[inline]
    pub fn value(self, values: &[f64]) -> f64 {
        let (slope, curvature) = self.along(values, values);
        slope - curvature / 2.0
    }

    /// The first and second derivative of the energy, as the `values` move at the given `rates`.
    #[inline]
    pub fn along(self, values: &[f64], rates: &[f64]) -> (f64, f64) {
        Arch::new().dispatch(Along { factors: self, values, rates })
    }

    /// Narrows the `walls` of each row to where its energy has risen by at most its positive share of `rises`.
    #[inline]
    pub fn slices(self, walls: Walls<'_>, values: &[f64], rises: &[f64], [lower, upper]: [&mut [f64]; 2]) {
        Arch::new().dispatch(Slices { factors: self, walls, values, rises, lower, upper });
    }
}

pub(super) struct Along<'a> {
    pub factors: Factors<'a>,
    pub values: &'a [f64],
    pub rates: &'a [f64],
}

impl WithSimd for Along<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
        let [precisions, slopes, values, rates] =
            [self.factors.precisions, self.factors.slopes, self.values, self.rates].map(|all| S::as_simd_f64s(all).0);
        let (mut first, mut second) = (simd.splat_f64s(0.0), simd.splat_f64s(0.0));
        for (((&precision, &slope), &value), &rate) in precisions.iter().zip(slopes).zip(values).zip(rates) {
            first = simd.mul_add_e_f64s(simd.mul_add_e_f64s(precision, value, slope), rate, first);
            second = simd.mul_add_e_f64s(simd.mul_f64s(precision, rate), rate, second);
        }
        (simd.reduce_sum_f64s(first), simd.reduce_sum_f64s(second))
    }
}

pub(super) struct Slices<'a> {
    pub factors: Factors<'a>,
    pub walls: Walls<'a>,
    pub values: &'a [f64],
    pub rises: &'a [f64],
    pub lower: &'a mut [f64],
    pub upper: &'a mut [f64],
}

impl WithSimd for Slices<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { factors, walls, values, rises, lower, upper } = self;
        let (lower, upper) = (S::as_mut_simd_f64s(lower).0, S::as_mut_simd_f64s(upper).0);
        let [precisions, slopes, values, rises, floors, ceilings] =
            [factors.precisions, factors.slopes, values, rises, walls.lower, walls.upper]
                .map(|all| &S::as_simd_f64s(all).0[..lower.len()]);
        for (i, (lower, upper)) in lower.iter_mut().zip(upper).enumerate() {
            let (twice_rise, slope) =
                (simd.add_f64s(rises[i], rises[i]), simd.mul_add_e_f64s(precisions[i], values[i], slopes[i]));
            let root = simd.sqrt_f64s(simd.mul_add_e_f64s(precisions[i], twice_rise, simd.mul_f64s(slope, slope)));
            // A side on which the energy never rises divides by zero, which leaves it open.
            let ahead = simd.div_f64s(twice_rise, simd.abs_f64s(simd.add_f64s(root, slope)));
            let behind = simd.div_f64s(twice_rise, simd.abs_f64s(simd.sub_f64s(root, slope)));
            *lower = simd.max_f64s(floors[i], simd.sub_f64s(values[i], behind));
            *upper = simd.min_f64s(ceilings[i], simd.add_f64s(values[i], ahead));
        }
    }
}
