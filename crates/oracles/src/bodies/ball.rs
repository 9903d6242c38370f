//! The Euclidean ball. Every query costs `O(n)`, and its barrier is `-ln(r² - |x|²)`.

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{dense, small};

use crate::{Barrier, Blueprint, Body, Chords, OracleError, Outline, Reflection};

/// `{x : |x| <= radius}`.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    /// The number of coordinates.
    pub dimension: usize,
    /// Positive.
    pub radius: f64,
}

impl Ball {
    fn room(&self, x: &[f64]) -> f64 {
        self.radius * self.radius - dot(x, x)
    }

    fn ends(&self, x: &[f64], direction: &[f64]) -> (f64, f64) {
        let (speed, outward) = (dot(direction, direction), dot(x, direction));
        if speed == 0.0 {
            return (f64::NEG_INFINITY, f64::INFINITY);
        }
        let half = (outward * outward + speed * self.room(x).max(0.0)).sqrt();
        ((-half - outward) / speed, (half - outward) / speed)
    }
}

impl Body for Ball {
    fn blueprint(&self) -> Blueprint {
        Blueprint::Ball { dimension: self.dimension, radius: self.radius }
    }

    fn dimension(&self) -> usize {
        self.dimension
    }

    fn outline(&self) -> Option<Outline> {
        let spread = self.radius / (self.dimension as f64 + 2.0).sqrt();
        Some(Outline { centre: vec![0.0; self.dimension], spread, radius: self.radius, isotropic: true })
    }

    fn contains(&self, x: &[f64], _: &mut [f64]) -> Result<bool, OracleError> {
        Ok(self.room(x) >= 0.0)
    }

    fn separate(&self, x: &[f64], normal: &mut [f64], _: &mut [f64]) -> Result<Option<f64>, OracleError> {
        let length = dot(x, x).sqrt();
        normal.copy_from_slice(x);
        Ok((length >= self.radius).then_some(length * (length - self.radius)))
    }

    fn work(&self) -> u64 {
        self.dimension as u64 + 150
    }

    fn as_chords(&self) -> Option<&dyn Chords> {
        Some(self)
    }

    fn as_reflection(&self) -> Option<&dyn Reflection> {
        Some(self)
    }

    fn as_barrier(&self) -> Option<&dyn Barrier> {
        Some(self)
    }
}

impl Chords for Ball {
    fn chord(&self, x: &[f64], direction: &[f64], _: &mut [f64]) -> Result<(f64, f64), OracleError> {
        Ok(self.ends(x, direction))
    }
}

impl Reflection for Ball {
    fn hit(
        &self,
        x: &[f64],
        velocity: &[f64],
        horizon: f64,
        normal: &mut [f64],
        _: &mut [f64],
    ) -> Result<Option<f64>, OracleError> {
        let time = self.ends(x, velocity).1;
        normal.iter_mut().zip(x.iter().zip(velocity)).for_each(|(normal, (x, v))| *normal = x + time * v);
        Ok((time < horizon).then_some(time))
    }
}

impl Barrier for Ball {
    fn workspace_length(&self, columns: usize) -> usize {
        columns
    }

    fn add_hessian(
        &self,
        x: &[f64],
        basis: MatRef<'_, f64>,
        mut out: MatMut<'_, f64>,
        radial: &mut [f64],
    ) -> Result<bool, OracleError> {
        let room = self.room(x);
        if room > 0.0 {
            dense::apply_into(radial, basis.transpose(), x);
            let radial = MatRef::from_row_major_slice(&radial[..basis.ncols()], 1, basis.ncols());
            small::add_lower_product(out.rb_mut(), 2.0 / room, basis, basis);
            small::add_lower_product(out, 4.0 / (room * room), radial, radial);
        }
        Ok(room > 0.0)
    }

    fn derivatives(
        &self,
        x: &[f64],
        v: &[f64],
        [second, third]: [&mut [f64]; 2],
        _: &mut [f64],
    ) -> Result<bool, OracleError> {
        let room = self.room(x);
        let (outward, speed) = (2.0 * dot(x, v) / room, 2.0 * dot(v, v) / room);
        for ((second, third), (x, v)) in second.iter_mut().zip(third).zip(x.iter().zip(v)) {
            *second = 2.0 * (v + outward * x) / room;
            *third = 2.0 * (outward * *second + speed * x / room);
        }
        Ok(room > 0.0)
    }
}
