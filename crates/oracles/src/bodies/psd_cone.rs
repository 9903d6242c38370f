//! The cone of positive semidefinite matrices, of which every spectrahedron is a slice.
//!
//! With `S = L Lᵀ`, the line `S + t D` leaves at `t = -1 / λ` for the extreme eigenvalues `λ` of `L⁻¹ D L⁻ᵀ`.
//! A query costs `O(k³)` for matrices of order `k`. The barrier is `-ln det S`.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::small::{self, view};

use crate::{Barrier, Blueprint, Body, Chords, OracleError, Outline, Reflection};

/// A path turns this share of a leg early, because a matrix on the boundary has no Cholesky factor.
const STANDOFF: f64 = 1e-8;

/// The matrices of one order. The coordinates are the lower triangle, column after column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PsdCone(pub usize);

impl PsdCone {
    /// The `(row, column)` of each coordinate.
    pub fn places(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.0).flat_map(move |j| (j..self.0).map(move |i| (i, j)))
    }

    fn unpack<'a>(self, entries: impl IntoIterator<Item = &'a f64>, mut matrix: MatMut<'_, f64>) {
        self.places().zip(entries).for_each(|((i, j), &entry)| (matrix[(i, j)], matrix[(j, i)]) = (entry, entry));
    }

    /// Three matrices and a vector.
    fn split(self, mut scratch: &mut [f64]) -> ([MatMut<'_, f64>; 3], &mut [f64]) {
        let k = self.0;
        ([(); 3].map(|()| view(scratch.split_off_mut(..k * k).unwrap_or_default(), k, k)), &mut scratch[..k])
    }

    /// `None` unless `x` is strictly inside.
    fn factor(self, x: &[f64], mut factor: MatMut<'_, f64>) -> Option<()> {
        self.unpack(x, factor.rb_mut());
        small::cholesky(factor)
    }

    /// `out = factor⁻¹ * direction * factor⁻ᵀ`.
    fn whiten<'a>(
        self,
        factor: MatRef<'_, f64>,
        direction: impl IntoIterator<Item = &'a f64>,
        mut out: MatMut<'_, f64>,
    ) {
        self.unpack(direction, out.rb_mut());
        small::solve_lower(factor, out.rb_mut());
        small::solve_lower(factor, out.transpose_mut());
    }

    /// The outer normal of the halfspace `wᵀ S w >= 0`.
    fn normal_of(self, w: MatRef<'_, f64>, normal: &mut [f64]) {
        for ((i, j), normal) in self.places().zip(normal) {
            *normal = -w[(i, 0)] * w[(j, 0)] * if i == j { 1.0 } else { 2.0 };
        }
    }
}

impl Body for PsdCone {
    fn blueprint(&self) -> Blueprint {
        Blueprint::PsdCone(self.0)
    }

    fn dimension(&self) -> usize {
        self.0 * (self.0 + 1) / 2
    }

    fn outline(&self) -> Option<Outline> {
        None
    }

    fn contains(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError> {
        Ok(self.factor(x, view(scratch, self.0, self.0)).is_some())
    }

    fn separate(&self, x: &[f64], normal: &mut [f64], scratch: &mut [f64]) -> Result<Option<f64>, OracleError> {
        if self.contains(x, scratch)? {
            return Ok(None);
        }
        let ([mut matrix, mut vectors, _], values) = self.split(scratch);
        self.unpack(x, matrix.rb_mut());
        small::eigen_into(matrix.rb(), values, Some(vectors.rb_mut()));
        self.normal_of(vectors.rb(), normal);
        Ok(Some(dot(normal, x).max(0.0)))
    }

    fn scratch_length(&self) -> usize {
        self.0 * (3 * self.0 + 1)
    }

    fn work(&self) -> u64 {
        let k = self.0 as u64;
        k * k * (k + 400) + 3000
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

impl Chords for PsdCone {
    fn chord(&self, x: &[f64], direction: &[f64], scratch: &mut [f64]) -> Result<(f64, f64), OracleError> {
        let ([mut factor, mut whitened, _], values) = self.split(scratch);
        let found = self.factor(x, factor.rb_mut()).and_then(|()| {
            self.whiten(factor.rb(), direction, whitened.rb_mut());
            small::eigen_into(whitened.rb(), values, None)
        });
        let room = |speed: f64| if speed > 0.0 { 1.0 / speed } else { f64::INFINITY };
        Ok(found.map_or((0.0, 0.0), |()| (-room(values[self.0 - 1]), room(-values[0]))))
    }
}

impl Reflection for PsdCone {
    fn hit(
        &self,
        x: &[f64],
        velocity: &[f64],
        horizon: f64,
        normal: &mut [f64],
        scratch: &mut [f64],
    ) -> Result<Option<f64>, OracleError> {
        let ([mut factor, mut whitened, mut vectors], values) = self.split(scratch);
        let found = self.factor(x, factor.rb_mut()).and_then(|()| {
            self.whiten(factor.rb(), velocity, whitened.rb_mut());
            small::eigen_into(whitened.rb(), values, Some(vectors.rb_mut()))
        });
        if found.is_none() {
            normal.fill(0.0);
            return Ok(Some(0.0));
        }
        small::solve_lower_transposed(factor.rb(), vectors.rb_mut().subcols_mut(0, 1));
        self.normal_of(vectors.rb(), normal);
        // Just after a reflection one eigenvalue is huge and blurs the others. The time of crossing the tangent plane
        // has only the square of that error.
        let (speed, room) = (dot(normal, velocity), -dot(normal, x));
        Ok((room < speed * horizon).then(|| (1.0 - STANDOFF) * room / speed))
    }
}

impl Barrier for PsdCone {
    fn workspace_length(&self, columns: usize) -> usize {
        self.0 * self.0 * (columns + 1) + self.0
    }

    fn add_hessian(
        &self,
        x: &[f64],
        basis: MatRef<'_, f64>,
        out: MatMut<'_, f64>,
        workspace: &mut [f64],
    ) -> Result<bool, OracleError> {
        let k = self.0;
        let (factor, whitened) = workspace.split_at_mut(k * k);
        let mut factor = view(factor, k, k);
        if self.factor(x, factor.rb_mut()).is_none() {
            return Ok(false);
        }
        for (direction, whitened) in basis.col_iter().zip(whitened.chunks_mut(k * k)) {
            self.whiten(factor.rb(), direction.iter(), view(whitened, k, k));
        }
        let whitened = view(whitened, k * k, basis.ncols());
        small::add_lower_product(out, 1.0, whitened.rb(), whitened.rb());
        Ok(true)
    }

    fn derivatives(
        &self,
        x: &[f64],
        v: &[f64],
        out: [&mut [f64]; 2],
        workspace: &mut [f64],
    ) -> Result<bool, OracleError> {
        let ([mut factor, mut whitened, mut square], _) = self.split(workspace);
        if self.factor(x, factor.rb_mut()).is_none() {
            return Ok(false);
        }
        self.whiten(factor.rb(), v, whitened.rb_mut());
        dense::multiply(square.rb_mut(), whitened.rb(), whitened.rb());
        for ((mut matrix, scale), out) in [(whitened, 1.0), (square, -2.0)].into_iter().zip(out) {
            small::solve_lower_transposed(factor.rb(), matrix.rb_mut());
            small::solve_lower_transposed(factor.rb(), matrix.rb_mut().transpose_mut());
            self.places()
                .zip(out)
                .for_each(|((i, j), out)| *out = scale * matrix[(i, j)] * if i == j { 1.0 } else { 2.0 });
        }
        Ok(true)
    }
}
