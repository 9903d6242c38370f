//! A body that is known by the Hessian of a barrier.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::small::{self, view};

use super::calls::Counted;
use super::guarantee::check_finite;
use super::{Answer, Guarantee, call_work, gauge};
use crate::{Barrier, Body, OracleError, Outline};

/// The step, in the barrier's own norm, of the differences that give its third derivative to about nine digits.
const DIFFERENCE: f64 = 3e-5;

/// A convex body with a barrier of the user's own, which the Dikin and geodesic walks follow.
#[derive(Debug)]
pub struct BarrierOracle {
    guarantee: Guarantee,
    closure: Counted<bool>,
}

impl BarrierOracle {
    /// `hessian(x, out)` says whether `x` is strictly inside. If so, it fills the `n x n` numbers of `out`, which
    /// start as zeros, with the Hessian. It fails if `2 n + 1` calls around `x0` contradict the guarantee.
    pub fn new<A: Answer<bool>>(
        guarantee: Guarantee,
        hessian: impl Fn(&[f64], &mut [f64]) -> A + Send + Sync + 'static,
    ) -> Result<Self, OracleError> {
        let oracle = Self { guarantee, closure: Counted::new(move |x, out| hessian(x, out).into_result()) };
        let mut scratch = vec![0.0; oracle.scratch_length()];
        oracle.guarantee.probe(|x| oracle.contains(x, &mut scratch))?;
        Ok(oracle)
    }

    /// The calls of the closure so far.
    pub fn calls(&self) -> u64 {
        self.closure.calls()
    }
}

impl Body for BarrierOracle {
    fn dimension(&self) -> usize {
        self.guarantee.start.len()
    }

    fn outline(&self) -> Option<Outline> {
        Some(self.guarantee.outline())
    }

    fn contains(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError> {
        let hessian = &mut scratch[..self.scratch_length()];
        hessian.fill(0.0);
        self.guarantee.confirm(x, self.closure.call(x, hessian)?)
    }

    fn separate(&self, x: &[f64], normal: &mut [f64], scratch: &mut [f64]) -> Result<Option<f64>, OracleError> {
        gauge::separate(self, &self.guarantee, x, normal, scratch)
    }

    fn scratch_length(&self) -> usize {
        self.dimension() * self.dimension()
    }

    fn cut_error(&self) -> f64 {
        gauge::CUT_ERROR
    }

    fn work(&self) -> u64 {
        call_work(self.scratch_length())
    }

    fn as_barrier(&self) -> Option<&dyn Barrier> {
        Some(self)
    }
}

impl Barrier for BarrierOracle {
    fn workspace_length(&self, columns: usize) -> usize {
        self.dimension() * (self.dimension() + columns)
    }

    fn add_hessian(
        &self,
        x: &[f64],
        basis: MatRef<'_, f64>,
        out: MatMut<'_, f64>,
        workspace: &mut [f64],
    ) -> Result<bool, OracleError> {
        let (n, (hessian, product)) = (x.len(), workspace.split_at_mut(self.scratch_length()));
        if !self.contains(x, hessian)? {
            return Ok(false);
        }
        check_finite("Hessian", hessian, x)?;
        let mut product = view(product, n, basis.ncols());
        dense::multiply(product.rb_mut(), view(hessian, n, n).rb(), basis);
        small::add_lower_product(out, 1.0, basis, product.rb());
        Ok(true)
    }

    /// The third derivative is symmetric, so it is also the change of `H v` along `v`.
    fn derivatives(
        &self,
        x: &[f64],
        v: &[f64],
        [second, third]: [&mut [f64]; 2],
        workspace: &mut [f64],
    ) -> Result<bool, OracleError> {
        let (n, (hessian, rest)) = (x.len(), workspace.split_at_mut(self.scratch_length()));
        let (point, behind) = rest[..2 * n].split_at_mut(n);
        let mut apply = |step: f64, out: &mut [f64]| {
            point.iter_mut().zip(x.iter().zip(v)).for_each(|(point, (x, v))| *point = x + step * v);
            let inside = self.contains(point, hessian)?;
            check_finite("Hessian", if inside { hessian } else { &[] }, point)?;
            dense::apply_into(out, view(hessian, n, n).rb(), v);
            Ok::<_, OracleError>(inside)
        };
        let inside = apply(0.0, second)?;
        let step = DIFFERENCE / dot(second, v).sqrt().max(1e-100);
        let inside = inside && apply(step, third)? && apply(-step, behind)?;
        third.iter_mut().zip(&*behind).for_each(|(ahead, behind)| *ahead = (*ahead - behind) / (2.0 * step));
        Ok(inside)
    }
}
