//! The well-guaranteed membership oracle.

use super::calls::Counted;
use super::{Answer, Guarantee, call_work, gauge};
use crate::{Body, OracleError, Outline};

/// A convex or star-shaped body that is known only by a test of whether a point is in it.
///
/// ```
/// use isotrope_oracles::{Guarantee, MembershipOracle};
///
/// let diamond = |x: &[f64]| x[0].abs() + x[1].abs() <= 1.0;
/// assert_eq!(MembershipOracle::new(Guarantee::new([0.0, 0.0], 0.5, 1.0), diamond)?.calls(), 5);
/// assert!(MembershipOracle::new(Guarantee::new([1.0, 1.0], 0.5, 3.0), diamond).is_err());
/// # Ok::<(), isotrope_oracles::OracleError>(())
/// ```
#[derive(Debug)]
pub struct MembershipOracle {
    guarantee: Guarantee,
    closure: Counted<bool>,
    convex: bool,
}

impl MembershipOracle {
    /// A convex body. It fails if `2 n + 1` calls around `x0` contradict the guarantee.
    pub fn new<A: Answer<bool>>(
        guarantee: Guarantee,
        contains: impl Fn(&[f64]) -> A + Send + Sync + 'static,
    ) -> Result<Self, OracleError> {
        let oracle = Self { guarantee, closure: Counted::new(move |x, _| contains(x).into_result()), convex: true };
        oracle.guarantee.probe(|x| oracle.contains(x, &mut []))?;
        Ok(oracle)
    }

    /// Promises only that the points within `r` of `x0` see the whole set.
    #[must_use]
    pub fn star_shaped(self) -> Self {
        Self { convex: false, ..self }
    }

    /// The calls of the closure so far.
    pub fn calls(&self) -> u64 {
        self.closure.calls()
    }
}

impl Body for MembershipOracle {
    fn dimension(&self) -> usize {
        self.guarantee.start.len()
    }

    fn outline(&self) -> Option<Outline> {
        Some(self.guarantee.outline())
    }

    fn contains(&self, x: &[f64], _: &mut [f64]) -> Result<bool, OracleError> {
        self.guarantee.confirm(x, self.closure.call(x, &mut [])?)
    }

    fn separate(&self, x: &[f64], normal: &mut [f64], scratch: &mut [f64]) -> Result<Option<f64>, OracleError> {
        if self.convex {
            return gauge::separate(self, &self.guarantee, x, normal, scratch);
        }
        // The inner ball is all that is known of the kernel.
        normal.iter_mut().zip(x.iter().zip(&self.guarantee.start)).for_each(|(normal, (x, x0))| *normal = x - x0);
        let distance = normal.iter().map(|d| d * d).sum::<f64>().sqrt();
        Ok(Some(distance * (distance - self.guarantee.inner_radius)).filter(|&depth| depth > 0.0))
    }

    fn is_convex(&self) -> bool {
        self.convex
    }

    fn cut_error(&self) -> f64 {
        gauge::CUT_ERROR
    }

    fn work(&self) -> u64 {
        call_work(self.dimension())
    }
}
