//! The unit ball of a `p`-norm. Chords come from Newton's method on the norm, which converges from outside without
//! overshooting, because the norm is convex.

use statrs::function::gamma::ln_gamma;

use crate::{Blueprint, Body, Chords, OracleError, Outline, Reflection};

/// Near a tangent the method only halves its error, and this many halvings leave none.
const MOST_ITERATIONS: usize = 100;

/// `{x : Σ |x|^p <= 1}`, for `1 <= p < ∞`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LpBall {
    pub dimension: usize,
    pub p: f64,
}

impl LpBall {
    /// `Σ |x|^p`. The scratch memory keeps each `x` and `sign(x) |x|^(p - 1)`, which make an outer normal, so a move
    /// along one axis computes one power.
    fn power_sum(&self, point: impl Iterator<Item = f64>, scratch: &mut [f64]) -> f64 {
        let (known, normal) = scratch.split_at_mut(self.dimension);
        let term = |(x, (known, normal)): (f64, (&mut f64, &mut f64))| {
            if *known != x {
                (*known, *normal) = (x, if self.p == 1.0 { 1.0 } else { x.abs().powf(self.p - 1.0) }.copysign(x));
            }
            x * *normal
        };
        point.zip(known.iter_mut().zip(normal)).map(term).sum()
    }

    fn normal<'a>(&self, scratch: &'a [f64]) -> &'a [f64] {
        &scratch[self.dimension..][..self.dimension]
    }

    /// When `x + t * sign * direction` leaves, if before `horizon`.
    fn exit(&self, x: &[f64], direction: &[f64], sign: f64, horizon: f64, scratch: &mut [f64]) -> Option<f64> {
        let leaves_cube = |(x, d): (&f64, &f64)| (1.0 - x * (sign * d).signum()).max(0.0) / d.abs();
        let mut time = x.iter().zip(direction).map(leaves_cube).fold(horizon, f64::min);
        for _ in 0..MOST_ITERATIONS {
            if time.is_infinite() {
                break;
            }
            let sum = self.power_sum(x.iter().zip(direction).map(|(x, d)| x + sign * time * d), scratch);
            let slope = sign * self.normal(scratch).iter().zip(direction).map(|(normal, d)| normal * d).sum::<f64>();
            let change = (sum - sum.powf(1.0 - 1.0 / self.p)) / slope;
            if sum <= 1.0 || change.abs() <= 1e-14 * time {
                break;
            }
            // Rounding has left `x` outside, and the ray only grazes the body.
            if slope <= 0.0 || change > time {
                return Some(0.0);
            }
            time -= change;
        }
        (time < horizon).then_some(time)
    }
}

impl Body for LpBall {
    fn blueprint(&self) -> Blueprint {
        Blueprint::LpBall { dimension: self.dimension, p: self.p }
    }

    fn dimension(&self) -> usize {
        self.dimension
    }

    fn outline(&self) -> Option<Outline> {
        let (n, p) = (self.dimension as f64, self.p);
        let log_variance =
            ln_gamma(3.0 / p) - ln_gamma(1.0 / p) + ln_gamma(1.0 + n / p) - ln_gamma(1.0 + (n + 2.0) / p);
        let (spread, radius) = ((log_variance / 2.0).exp(), n.powf(0.5 - 1.0 / p).max(1.0));
        Some(Outline { centre: vec![0.0; self.dimension], spread, radius, isotropic: true })
    }

    fn contains(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError> {
        Ok(self.power_sum(x.iter().copied(), scratch) <= 1.0)
    }

    fn separate(&self, x: &[f64], normal: &mut [f64], scratch: &mut [f64]) -> Result<Option<f64>, OracleError> {
        // Powers of the point itself could overflow.
        let largest = x.iter().fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
        let sum = self.power_sum(x.iter().map(|x| x / largest), scratch);
        let norm = largest * sum.powf(1.0 / self.p);
        normal.copy_from_slice(self.normal(scratch));
        Ok((norm >= 1.0).then(|| largest * sum * (1.0 - 1.0 / norm)))
    }

    fn scratch_length(&self) -> usize {
        2 * self.dimension
    }

    fn work(&self) -> u64 {
        self.dimension as u64 * if self.p == 1.0 { 60 } else { 300 } + 1000
    }

    fn as_chords(&self) -> Option<&dyn Chords> {
        Some(self)
    }

    fn as_reflection(&self) -> Option<&dyn Reflection> {
        Some(self)
    }
}

impl Chords for LpBall {
    fn chord(&self, x: &[f64], direction: &[f64], scratch: &mut [f64]) -> Result<(f64, f64), OracleError> {
        let mut end = |sign: f64| sign * self.exit(x, direction, sign, f64::INFINITY, scratch).unwrap_or(f64::INFINITY);
        Ok((end(-1.0), end(1.0)))
    }
}

impl Reflection for LpBall {
    fn hit(
        &self,
        x: &[f64],
        velocity: &[f64],
        horizon: f64,
        normal: &mut [f64],
        scratch: &mut [f64],
    ) -> Result<Option<f64>, OracleError> {
        let time = self.exit(x, velocity, 1.0, horizon, scratch);
        normal.copy_from_slice(self.normal(scratch));
        Ok(time)
    }
}
