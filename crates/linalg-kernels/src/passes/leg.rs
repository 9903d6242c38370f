//! One leg of a flight: a single pass over the rows advances to a wall, reflects, and finds the next wall.

use pulp::{Simd, WithSimd};

use super::Path;
use super::chord::AddScaled;
use crate::Lanes;

/// The kinds of motion, each of which is compiled into a pass of its own.
pub(super) const STRAIGHT: u8 = 0;
pub(super) const ARCS: u8 = 1;
pub(super) const PARABOLAS: u8 = 2;

/// The time to a wall that is never hit.
const NEVER: f64 = 1e150;

/// What bends arcs, and what bends parabolas.
#[derive(Clone, Copy, Default)]
pub(super) struct Force<'a> {
    pub stiffness: f64,
    pub gravity: &'a [f64],
}

/// What a path does in its next pass: `values += time * rates`, then `rates += kick * normal of wall`. On an arc the move
/// is `values = cosine * values + time * rates`, and the rates turn with it.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub wall: usize,
    pub time: f64,
    pub kick: f64,
    pub cosine: f64,
}

impl Leg {
    /// It moves and reflects by zero, so any wall serves.
    pub const NONE: Self = Self { wall: 0, time: 0.0, kick: 0.0, cosine: 1.0 };

    /// The leg to a `wall` that is hit at some `time`, or else `None` after flying to the path's end.
    #[inline(always)]
    pub fn straight<S: Simd>(simd: S, path: &mut Path<'_>, (wall, time): (usize, f64)) -> Option<Self> {
        if time >= path.remaining {
            let factor = std::mem::take(&mut path.remaining);
            AddScaled { values: path.values, factor, direction: path.rates }.with_simd(simd);
            return None;
        }
        path.remaining -= time;
        Some(Self { wall, time, kick: -2.0 * path.rates[wall], ..Self::NONE })
    }

    /// The same on an arc, with times on its own clock.
    #[inline(always)]
    pub fn arc(path: &mut Path<'_>, stiffness: f64, (wall, clock): (usize, f64)) -> Option<Self> {
        let flown = clock.min(path.remaining);
        let share = 2.0 / (1.0 + stiffness * flown * flown);
        let (cosine, sine) = (share - 1.0, share * flown);
        let turned = |value: f64, rate: f64| (cosine * value + sine * rate, cosine * rate - stiffness * sine * value);
        if clock >= path.remaining {
            path.remaining = 0.0;
            for (value, rate) in path.values.iter_mut().zip(&mut *path.rates) {
                (*value, *rate) = turned(*value, *rate);
            }
            return None;
        }
        path.remaining = (path.remaining - clock) / (1.0 + stiffness * path.remaining * clock);
        Some(Self { wall, time: sine, kick: -2.0 * turned(path.values[wall], path.rates[wall]).1, cosine })
    }

    /// The same on a parabola.
    #[inline(always)]
    pub fn parabola(path: &mut Path<'_>, gravity: &[f64], (wall, time): (usize, f64)) -> Option<Self> {
        if time >= path.remaining {
            let time = std::mem::take(&mut path.remaining);
            for ((value, rate), pull) in path.values.iter_mut().zip(&mut *path.rates).zip(gravity) {
                (*value, *rate) = (*value + time * (*rate + time / 2.0 * pull), *rate + time * pull);
            }
            return None;
        }
        path.remaining -= time;
        Some(Self { wall, time, kick: -2.0 * (path.rates[wall] + time * gravity[wall]), ..Self::NONE })
    }
}

/// A hit in each lane. Its time is `slack / speed`.
#[derive(Clone, Copy)]
struct Hits<S: Simd> {
    slack: S::f64s,
    speed: S::f64s,
    row: S::u64s,
}

impl<S: Simd> Hits<S> {
    #[inline(always)]
    fn or_earlier(self, simd: S, new: Self) -> Self {
        let wins = simd.less_than_f64s(simd.mul_f64s(new.slack, self.speed), simd.mul_f64s(self.slack, new.speed));
        Self {
            slack: simd.select_f64s(wins, new.slack, self.slack),
            speed: simd.select_f64s(wins, new.speed, self.speed),
            row: simd.select_u64s(wins, new.row, self.row),
        }
    }

    /// The times, each with its row in its last `row_bits`, so that one minimum finds both. With a thousand rows that
    /// rounds a time down by at most 2e-13 of itself.
    #[inline(always)]
    fn stamped(self, simd: S, row_bits: u64) -> S::f64s {
        // Rounding may have left a slack just below zero. That wall is hit at once.
        let times = simd.max_f64s(simd.div_f64s(self.slack, self.speed), simd.splat_f64s(1e-200));
        let times = simd.transmute_u64s_f64s(simd.min_f64s(times, simd.splat_f64s(NEVER)));
        simd.transmute_f64s_u64s(simd.or_u64s(simd.and_u64s(times, simd.splat_u64s(!row_bits)), self.row))
    }
}

/// Flies one leg, and gives the row and time of the next hit.
#[inline(always)]
pub(super) fn fused_pass<S: Simd, const MOTION: u8>(
    simd: S,
    normal: &[f64],
    path: &mut Path<'_>,
    leg: Leg,
    force: Force<'_>,
) -> (usize, f64) {
    const LANES: [u64; Lanes::BLOCK] = [0, 1, 2, 3, 4, 5, 6, 7];
    let (walls, values) = (path.walls, S::as_mut_simd_f64s(path.values).0);
    let count = values.len();
    let (rates, normal) = (&mut S::as_mut_simd_f64s(path.rates).0[..count], &S::as_simd_f64s(normal).0[..count]);
    let (lower, upper) = (&S::as_simd_f64s(walls.lower).0[..count], &S::as_simd_f64s(walls.upper).0[..count]);
    let gravity = if MOTION == PARABOLAS { &S::as_simd_f64s(force.gravity).0[..count] } else { normal };
    let (half_square, far) = (simd.splat_f64s(leg.time * leg.time / 2.0), simd.splat_f64s(1e100));
    let (time, kick) = (simd.splat_f64s(leg.time), simd.splat_f64s(leg.kick));
    let (zero, cosine) = (simd.splat_f64s(0.0), simd.splat_f64s(leg.cosine));
    let (stiffness, pull) = (simd.splat_f64s(force.stiffness), simd.splat_f64s(-force.stiffness * leg.time));
    let (mut row, stride) = (S::as_simd_u64s(&LANES).0[0], simd.splat_u64s(S::F64_LANES as u64));
    // A macro, because a closure would not be compiled for the instruction set of its caller.
    macro_rules! update {
        ($i:expr) => {{
            let (mut value, mut rate) = (values[$i], rates[$i]);
            if MOTION == ARCS {
                (value, rate) =
                    (simd.mul_f64s(cosine, value), simd.mul_add_e_f64s(pull, value, simd.mul_f64s(cosine, rate)));
            }
            if MOTION == PARABOLAS {
                value = simd.mul_add_e_f64s(half_square, gravity[$i], value);
                rate = simd.mul_add_e_f64s(time, gravity[$i], rate);
            }
            let (value, rate) =
                (simd.mul_add_e_f64s(time, rates[$i], value), simd.mul_add_e_f64s(kick, normal[$i], rate));
            (values[$i], rates[$i]) = (value, rate);
            let falls = simd.less_than_f64s(rate, zero);
            let (below, above) = (simd.sub_f64s(value, lower[$i]), simd.sub_f64s(upper[$i], value));
            let mut slack = simd.select_f64s(falls, below, above);
            let mut speed = simd.abs_f64s(rate);
            if MOTION == ARCS {
                // Within a quarter period only the wall ahead can be hit, and only if there is speed left on arrival.
                let limit = simd.select_f64s(falls, lower[$i], upper[$i]);
                let climb = simd.mul_f64s(simd.sub_f64s(value, limit), simd.add_f64s(value, limit));
                let arrival = simd.mul_add_e_f64s(stiffness, climb, simd.mul_f64s(rate, rate));
                speed = simd.select_f64s(
                    simd.less_than_f64s(zero, arrival),
                    simd.add_f64s(speed, simd.sqrt_f64s(arrival)),
                    zero,
                );
            }
            if MOTION == PARABOLAS {
                // A row that turns before the wall ahead comes back to the one behind. Neither root cancels digits.
                let push = simd.select_f64s(falls, simd.neg_f64s(gravity[$i]), gravity[$i]);
                let ahead = simd.min_f64s(simd.max_f64s(slack, zero), far);
                let behind = simd.min_f64s(simd.max_f64s(simd.select_f64s(falls, above, below), zero), far);
                let (square, twice) = (simd.mul_f64s(rate, rate), simd.add_f64s(push, push));
                let arrival = simd.mul_add_e_f64s(twice, ahead, square);
                let turns = simd.less_than_f64s(arrival, zero);
                let arrival = simd.select_f64s(turns, simd.sub_f64s(square, simd.mul_f64s(twice, behind)), arrival);
                let speeds = simd.add_f64s(speed, simd.sqrt_f64s(arrival));
                slack = simd.select_f64s(turns, speeds, simd.add_f64s(ahead, ahead));
                speed = simd.select_f64s(turns, simd.neg_f64s(push), speeds);
            }
            let next = simd.add_u64s(row, stride);
            Hits::<S> { slack, speed, row: std::mem::replace(&mut row, next) }
        }};
    }
    let (mut best, row_bits) = (simd.splat_f64s(f64::MAX), (count * S::F64_LANES).next_power_of_two() as u64 - 1);
    // Two vectors share a division, which some processors are slow at.
    for i in (1..count).step_by(2) {
        best = simd.min_f64s(best, update!(i - 1).or_earlier(simd, update!(i)).stamped(simd, row_bits));
    }
    if count % 2 == 1 {
        best = simd.min_f64s(best, update!(count - 1).stamped(simd, row_bits));
    }
    let first = simd.reduce_min_f64s(best).to_bits();
    ((first & row_bits) as usize, f64::from_bits(first & !row_bits))
}
