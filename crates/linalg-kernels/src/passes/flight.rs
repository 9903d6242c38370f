//! Flight with reflections inside a polytope whose rows have unit length: straight, on the arcs of a spring, or falling.
//!
//! The state is `A x` and `A v`. A reflection in row `j` changes `A v` by a multiple of column `j` of `A Aᵀ`, so one
//! fused pass over the rows advances to the wall, reflects, and finds the next wall.

use pulp::{Arch, Simd, WithSimd};

use super::Walls;
use super::chord::AddScaled;
use super::leg::{ARCS, Force, Leg, PARABOLAS, STRAIGHT, fused_pass};

/// So many paths take turns if they have at most so many rows. Longer ones go in pairs, to stay in the first cache.
const TOGETHER: usize = 4;
const SHORT: usize = 384;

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

/// One flight, before, during or after it.
#[derive(Debug)]
pub struct Path<'a> {
    /// What it reflects from.
    pub walls: Walls<'a>,
    /// `A x`.
    pub values: &'a mut [f64],
    /// `A v`.
    pub rates: &'a mut [f64],
    /// The time left to fly. It is 0 afterwards, unless the path met the cap.
    pub remaining: f64,
    /// The reflections so far.
    pub reflections: u64,
}

/// Flies each path to its end, or until it would reflect more than `cap` times.
///
/// Paths take turns: each reflection waits for a long chain of dependent instructions, and the passes of the others
/// fill that wait. No path's result depends on its partners.
#[inline]
pub fn fly(normals: Normals<'_>, paths: &mut [Path<'_>], cap: u64) {
    Arch::new().dispatch(Flights::<STRAIGHT> { normals, paths, force: Force::default(), cap });
}

/// The same under `x'' = -stiffness x`, which keeps a Gaussian law exactly. The stiffness must be positive, the origin
/// strictly inside, and no path longer than a quarter of the period.
///
/// Times are kept on the clock `tan(ω t / 2) / ω`, with `ω² = stiffness`. On it the motion is rational, so the time to
/// a wall takes one square root and no trigonometry.
#[inline]
pub fn swing(normals: Normals<'_>, paths: &mut [Path<'_>], stiffness: f64, cap: u64) {
    let frequency = stiffness.sqrt();
    paths.iter_mut().for_each(|path| path.remaining = (frequency * path.remaining / 2.0).tan() / frequency);
    Arch::new().dispatch(Flights::<ARCS> { normals, paths, force: Force { stiffness, ..Force::default() }, cap });
}

/// The same under a constant force, which keeps an exponential law exactly. `gravity` is `A x''`.
#[inline]
pub fn fall(normals: Normals<'_>, paths: &mut [Path<'_>], gravity: &[f64], cap: u64) {
    Arch::new().dispatch(Flights::<PARABOLAS> { normals, paths, force: Force { gravity, ..Force::default() }, cap });
}

/// One pass of a flight that its caller steers: `values += time * rates`, then `rates += kick * normal`.
/// Gives the row and time of the next hit. With no wall ahead, the time is about 1e150.
#[inline]
pub fn fly_leg(path: &mut Path<'_>, time: f64, kick: f64, normal: &[f64]) -> (usize, f64) {
    Arch::new().dispatch(OneLeg { path, leg: Leg { time, kick, ..Leg::NONE }, normal })
}

struct OneLeg<'a, 'b> {
    path: &'a mut Path<'b>,
    leg: Leg,
    normal: &'a [f64],
}

impl WithSimd for OneLeg<'_, '_> {
    type Output = (usize, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (usize, f64) {
        fused_pass::<S, STRAIGHT>(simd, self.normal, self.path, self.leg, Force::default())
    }
}

pub(super) struct Flights<'a, 'b, const MOTION: u8> {
    pub normals: Normals<'a>,
    pub paths: &'a mut [Path<'b>],
    pub force: Force<'a>,
    pub cap: u64,
}

impl<const MOTION: u8> WithSimd for Flights<'_, '_, MOTION> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { mut normals, paths, force, cap } = self;
        let short = paths.first().is_some_and(|path| path.values.len() <= SHORT);
        for group in paths.chunks_mut(if short { TOGETHER } else { 2 }) {
            let mut flying: [_; TOGETHER] = std::array::from_fn(|path| (path, Leg::NONE));
            let (mut left, mut turn) = (group.len(), 0);
            while left > 0 {
                let (path, leg) = (&mut group[flying[turn].0], flying[turn].1);
                let normal = normals.column(simd, leg.wall, path.values.len());
                let hit = fused_pass::<S, MOTION>(simd, normal, path, leg, force);
                let leg = match MOTION {
                    ARCS => Leg::arc(path, force.stiffness, hit),
                    PARABOLAS => Leg::parabola(path, force.gravity, hit),
                    _ => Leg::straight(simd, path, hit),
                };
                path.reflections += u64::from(leg.is_some());
                match leg.filter(|_| path.reflections <= cap) {
                    Some(leg) => (flying[turn].1, turn) = (leg, turn + 1),
                    None => (flying[turn], left) = (flying[left - 1], left - 1),
                }
                turn = std::hint::select_unpredictable(turn < left, turn, 0);
            }
        }
    }
}

impl Normals<'_> {
    /// The products of row `wall` with all `length` rows.
    #[inline(always)]
    fn column<S: Simd>(&mut self, simd: S, wall: usize, length: usize) -> &[f64] {
        match self {
            Self::Gram(gram) => &gram[wall * length..][..length],
            Self::Rows { columns, scratch } => {
                scratch.fill(0.0);
                for direction in columns.chunks_exact(length) {
                    AddScaled { values: scratch, factor: direction[wall], direction }.with_simd(simd);
                }
                scratch
            }
        }
    }
}
