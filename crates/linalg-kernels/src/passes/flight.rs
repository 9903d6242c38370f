//! Straight flight with reflections inside a polytope whose rows have unit length.
//!
//! The state is `A x` and `A v`. A reflection in row `j` changes `A v` by a multiple of column `j` of `A Aᵀ`, so one
//! fused pass over the rows advances to the wall, reflects, and finds the next wall.

use pulp::{Arch, Simd, WithSimd};

use super::Walls;
use super::chord::AddScaled;
use crate::Lanes;

/// Where the products between the rows come from. Both matrices are stored by padded columns.
#[derive(Debug)]
pub enum Normals<'a> {
    /// `A Aᵀ` itself.
    Gram(&'a [f64]),
    /// `A`, for polytopes with too many rows to store their products.
    Rows {
        /// The columns of `A`.
        columns: &'a [f64],
        /// Room for one column of `A Aᵀ`.
        scratch: &'a mut [f64],
    },
}

/// Flies for `duration` and counts the reflections. Gives `None`, in mid-flight, if there would be more than `cap`.
#[inline]
pub fn fly(
    walls: Walls<'_>,
    normals: Normals<'_>,
    values: &mut [f64],
    rates: &mut [f64],
    duration: f64,
    cap: u64,
) -> Option<u64> {
    Arch::new().dispatch(Flight { walls, normals, values, rates, duration, cap })
}

pub(super) struct Flight<'a> {
    pub walls: Walls<'a>,
    pub normals: Normals<'a>,
    pub values: &'a mut [f64],
    pub rates: &'a mut [f64],
    pub duration: f64,
    pub cap: u64,
}

impl WithSimd for Flight<'_> {
    type Output = Option<u64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<u64> {
        let Self { walls, mut normals, values, rates, duration: mut remaining, cap } = self;
        let rows = values.len();
        // The first pass moves and reflects by zero, so any finite column serves as its normal.
        let (mut wall, mut time, mut kick) = (0, 0.0, 0.0);
        for reflections in 0..=cap {
            let normal = match &mut normals {
                Normals::Gram(gram) => &gram[wall * rows..][..rows],
                Normals::Rows { columns, scratch } => {
                    scratch.fill(0.0);
                    for direction in columns.chunks_exact(rows) {
                        AddScaled { values: scratch, factor: direction[wall], direction }.with_simd(simd);
                    }
                    &**scratch
                }
            };
            wall = fused_pass(simd, walls, values, rates, time, kick, normal);
            let rate = rates[wall];
            let (below, above) = (values[wall] - walls.lower[wall], walls.upper[wall] - values[wall]);
            let slack = std::hint::select_unpredictable(rate < 0.0, below, above).max(0.0);
            if slack >= remaining * rate.abs() {
                AddScaled { values, factor: remaining, direction: rates }.with_simd(simd);
                return Some(reflections);
            }
            time = slack / rate.abs();
            kick = -2.0 * rate;
            remaining -= time;
        }
        None
    }
}

/// `values += time * rates`, then `rates += kick * normal`. Returns the row that is hit next.
#[inline(always)]
fn fused_pass<S: Simd>(
    simd: S,
    walls: Walls<'_>,
    values: &mut [f64],
    rates: &mut [f64],
    time: f64,
    kick: f64,
    normal: &[f64],
) -> usize {
    const FIRST_ROWS: [u64; Lanes::BLOCK] = [0, 1, 2, 3, 4, 5, 6, 7];
    let row_bits = values.len().next_power_of_two() as u64 - 1;
    let (values, rates) = (S::as_mut_simd_f64s(values).0, S::as_mut_simd_f64s(rates).0);
    let count = values.len();
    let rates = &mut rates[..count];
    let (lower, upper) = (&S::as_simd_f64s(walls.lower).0[..count], &S::as_simd_f64s(walls.upper).0[..count]);
    let normal = &S::as_simd_f64s(normal).0[..count];
    let (time, kick, zero) = (simd.splat_f64s(time), simd.splat_f64s(kick), simd.splat_f64s(0.0));
    let stride = simd.splat_u64s(S::F64_LANES as u64);

    // Each lane keeps its earliest hit as slack and speed, and compares by cross-multiplication: division is slow.
    #[derive(Clone, Copy)]
    struct Earliest<S: Simd>(S::f64s, S::f64s, S::u64s);
    let mut rows = S::as_simd_u64s(&FIRST_ROWS).0[0];
    let none = Earliest::<S>(simd.splat_f64s(1e100), simd.splat_f64s(1.0), rows);
    macro_rules! keep_earlier {
        ($best:ident, $new:expr) => {{
            let new: Earliest<S> = $new;
            let earlier = simd.less_than_f64s(simd.mul_f64s(new.0, $best.1), simd.mul_f64s($best.0, new.1));
            $best = Earliest(
                simd.select_f64s(earlier, new.0, $best.0),
                simd.select_f64s(earlier, new.1, $best.1),
                simd.select_u64s(earlier, new.2, $best.2),
            );
        }};
    }
    macro_rules! update {
        ($i:expr) => {{
            let value = simd.mul_add_e_f64s(time, rates[$i], values[$i]);
            let rate = simd.mul_add_e_f64s(kick, normal[$i], rates[$i]);
            (values[$i], rates[$i]) = (value, rate);
            let (below, above) = (simd.sub_f64s(value, lower[$i]), simd.sub_f64s(upper[$i], value));
            let slack = simd.select_f64s(simd.less_than_f64s(rate, zero), below, above);
            let next = simd.add_u64s(rows, stride);
            Earliest::<S>(slack, simd.abs_f64s(rate), std::mem::replace(&mut rows, next))
        }};
    }
    let (mut even, mut odd) = (none, none);
    for pair in 0..count / 2 {
        keep_earlier!(even, update!(2 * pair));
        keep_earlier!(odd, update!(2 * pair + 1));
    }
    if count % 2 == 1 {
        keep_earlier!(even, update!(count - 1));
    }
    keep_earlier!(even, odd);

    // The row rides in the last bits of its time, so one reduction finds both. The caller recomputes the time.
    let times = simd.max_f64s(simd.div_f64s(even.0, even.1), simd.splat_f64s(1e-200));
    let cleared = simd.and_u64s(simd.transmute_u64s_f64s(times), simd.splat_u64s(!row_bits));
    let first = simd.reduce_min_f64s(simd.transmute_f64s_u64s(simd.or_u64s(cleared, even.2)));
    (first.to_bits() & row_bits) as usize
}
