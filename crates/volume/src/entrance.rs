//! The first law of a route: a Gaussian or a ball around the origin, cut by the set. Rejection draws from it exactly,
//! and counting the rejections measures its mass.

use std::f64::consts::{PI, TAU};

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::{add_scaled, gaussians};
use isotrope_oracles::{Control, Cursor, OracleError, Target};
use isotrope_walks::parts::Directions;
use isotrope_walks::{Chain, WalkError};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::function::gamma::ln_gamma;

use crate::meter::Meter;

/// The scale is chosen so that this many of so many trial points are inside.
const INSIDE: (usize, usize) = (16, 80);
/// No isotropic set reaches this many standard Gaussian vectors far, except along a ray that its density closes.
const FARTHEST: f64 = 1e6;
/// After this many points outside for each one inside, the scale was measured across a hole.
const MOST_MISSES: u64 = 100_000;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    /// `exp(-|y|² / 2)`.
    Gaussian,
    /// 1 where `|y| <= 1`.
    Ball,
}

impl Shape {
    fn make(self, gaussian: &mut [f64], rng: &mut ChaCha8Rng) {
        if let Self::Ball = self {
            Directions::into_ball(gaussian, rng);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entrance {
    shape: Shape,
    /// The standard deviation or the radius.
    pub scale: f64,
}

impl Entrance {
    /// The widest one that a good share of points survives. It is no wider than a density that is not uniform.
    pub fn fit(shape: Shape, target: &Target, seed: u64, control: &Control<'_>) -> Result<Self, WalkError> {
        let (n, mut rng) = (target.dimension(), ChaCha8Rng::seed_from_u64(!seed));
        let (mut point, mut reaches) = (Lanes::filled(n.next_multiple_of(2 * Lanes::BLOCK), 0.0), Vec::new());
        let most = if target.is_uniform() { FARTHEST } else { 1.0 };
        for _ in 0..INSIDE.1 {
            control.check()?;
            gaussians(&mut point, |bytes| rng.fill_bytes(bytes));
            shape.make(&mut point[..n], &mut rng);
            reaches.push(target.reach(&point[..n], f64::INFINITY, most)?);
        }
        reaches.sort_by(|a, b| b.total_cmp(a));
        Ok(Self { shape, scale: reaches[INSIDE.0] })
    }

    /// How often its volume in `n` dimensions must double for its scale to reach `radius`.
    pub fn doublings(&self, n: usize, radius: f64) -> usize {
        (n as f64 * (radius / self.scale).log2()).ceil().max(0.0) as usize
    }

    /// Draws until `hits` points, at least two, have fallen inside. Puts the chain at the last, and gives the
    /// logarithm of an unbiased estimate of the mass, which is independent of it.
    pub fn enter(
        &self,
        target: &Target,
        hits: u64,
        Chain { cursor, rng, .. }: &mut Chain,
        meter: &mut Meter<'_>,
    ) -> Result<f64, WalkError> {
        let (directions, n) = (Directions::new(target), target.dimension() as f64);
        let [mut batch, mut values, mut scratch] =
            [directions.length(), target.length(), target.scratch_length()].map(|length| Lanes::filled(length, 0.0));
        let (mut position, mut found, mut trials) = (0, 0, 0);
        while found < hits {
            meter.charge(target.direction_work() + target.energy_work())?;
            values.copy_from_slice(target.offsets());
            add_scaled(
                &mut values,
                self.scale,
                directions.next(&mut batch, &mut position, rng, |y, rng| self.shape.make(y, rng)),
            );
            (found, trials) = (found + u64::from(target.energy(&values, &mut scratch)?.is_finite()), trials + 1);
            if trials > MOST_MISSES * (found + 1) {
                return Err(OracleError("the set has next to no volume around its centre; is it convex?".into()).into());
            }
        }
        let unit_mass = match self.shape {
            Shape::Gaussian => n * TAU.ln() / 2.0,
            Shape::Ball => n * PI.ln() / 2.0 - ln_gamma(n / 2.0 + 1.0),
        };
        *cursor = Cursor(values);
        Ok(unit_mass + n * self.scale.ln() + ((hits - 1) as f64 / (trials - 1) as f64).ln())
    }
}
