//! The ellipsoid method with deep cuts, which takes `O(n² log(R / r))` of them.
//!
//! **Reference.** Grötschel, Lovász and Schrijver, "Geometric algorithms and combinatorial optimization", 1988.

use faer::Mat;
use isotrope_linalg_kernels::Ellipsoid;
use isotrope_oracles::Control;

use super::Remainder;
use crate::Stop;

pub(super) struct Enclosing {
    ellipsoid: Ellipsoid,
    radius: f64,
    cuts: usize,
}

impl Enclosing {
    pub fn new(n: usize, radius: f64) -> Self {
        let axes = Mat::<f64>::identity(n, n) * (radius * (n as f64).sqrt());
        Self { ellipsoid: Ellipsoid { centre: vec![0.0; n], axes }, radius, cuts: 0 }
    }
}

impl Remainder for Enclosing {
    fn centre(&self) -> &[f64] {
        &self.ellipsoid.centre
    }

    fn reach(&self, direction: &[f64]) -> f64 {
        self.ellipsoid.reach(direction)
    }

    fn cut(&mut self, normal: &[f64], depth: f64, _: &Control<'_>) -> Result<bool, Stop> {
        let (n, sound) = (normal.len(), self.ellipsoid.cut(normal, depth));
        // Directions that are never cut would grow until they drown the others, so the box's faces cut too, in turn.
        let (axis, mut face) = (self.cuts % n, vec![0.0; n]);
        face[axis] = self.ellipsoid.centre[axis].signum();
        let depth = self.ellipsoid.centre[axis].abs() - self.radius;
        if depth < 0.0 && -2.0 * n as f64 * depth < self.ellipsoid.axes.row(axis).norm_l2() {
            self.ellipsoid.cut(&face, depth);
        }
        self.cuts += 1;
        Ok(sound)
    }
}
