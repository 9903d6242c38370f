//! The separation oracle.

use super::calls::Counted;
use super::guarantee::check_finite;
use super::{Answer, FalseGuarantee, Guarantee, call_work};
use crate::{Body, OracleError, Outline};

/// A convex body that is known by a test of membership which, for a point outside, also gives a separating normal.
#[derive(Debug)]
pub struct SeparationOracle {
    guarantee: Guarantee,
    closure: Counted<bool>,
}

impl SeparationOracle {
    /// `separate(x, normal)` says whether `x` is inside. If not, it writes a `normal` with `normal · y <= normal · x`
    /// for every `y` inside. It fails if `2 n + 1` calls around `x0` contradict the guarantee.
    pub fn new<A: Answer<bool>>(
        guarantee: Guarantee,
        separate: impl Fn(&[f64], &mut [f64]) -> A + Send + Sync + 'static,
    ) -> Result<Self, OracleError> {
        let closure = Counted::new(move |x, normal| separate(x, normal).into_result());
        guarantee.probe(|x| closure.call(x, &mut x.to_vec()))?;
        Ok(Self { guarantee, closure })
    }

    /// The calls of the closure so far.
    pub fn calls(&self) -> u64 {
        self.closure.calls()
    }
}

impl Body for SeparationOracle {
    fn dimension(&self) -> usize {
        self.guarantee.start.len()
    }

    fn outline(&self) -> Option<Outline> {
        Some(self.guarantee.outline())
    }

    fn contains(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError> {
        Ok(self.separate(x, &mut scratch[..x.len()], &mut [])?.is_none())
    }

    fn separate(&self, x: &[f64], normal: &mut [f64], _: &mut [f64]) -> Result<Option<f64>, OracleError> {
        normal.fill(0.0);
        if self.guarantee.confirm(x, self.closure.call(x, normal)?)? {
            return Ok(None);
        }
        check_finite("normal", normal, x)?;
        let away: f64 = normal.iter().zip(x.iter().zip(&self.guarantee.start)).map(|(a, (x, x0))| a * (x - x0)).sum();
        if away > 0.0 { Ok(Some(0.0)) } else { Err(FalseGuarantee::WrongNormal(x.into()).into()) }
    }

    fn scratch_length(&self) -> usize {
        self.dimension()
    }

    fn work(&self) -> u64 {
        call_work(self.dimension())
    }
}
