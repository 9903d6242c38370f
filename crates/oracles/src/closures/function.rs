//! The well-guaranteed function oracle.

use super::calls::Counted;
use super::guarantee::check_finite;
use super::{Answer, FalseGuarantee, Guarantee, call_work};
use crate::OracleError;

/// A convex function `f` that is known only by its values, and perhaps its gradient. As a density it is `exp(-f)`.
///
/// ```
/// use isotrope_oracles::{FunctionOracle, Guarantee};
///
/// let laplace = FunctionOracle::new(Guarantee::new([0.0], 1.0, 2.0), |x: &[f64]| x[0].abs())?
///     .with_gradient(|x: &[f64], gradient: &mut [f64]| gradient[0] = x[0].signum());
/// assert_eq!(laplace.value(&[-3.0])?, 3.0);
/// assert_eq!((laplace.calls(), laplace.gradient_calls()), (4, 0));
/// # Ok::<(), isotrope_oracles::OracleError>(())
/// ```
#[derive(Debug)]
pub struct FunctionOracle {
    guarantee: Guarantee,
    value: Counted<f64>,
    gradient: Option<Counted<()>>,
}

impl FunctionOracle {
    /// `value` may be `+∞` where the density is zero. It fails if `2 n + 1` calls around `x0` contradict the guarantee.
    pub fn new<A: Answer<f64>>(
        guarantee: Guarantee,
        value: impl Fn(&[f64]) -> A + Send + Sync + 'static,
    ) -> Result<Self, OracleError> {
        let oracle = Self { guarantee, value: Counted::new(move |x, _| value(x).into_result()), gradient: None };
        oracle.guarantee.probe(|x| Ok(oracle.value(x)?.is_finite()))?;
        Ok(oracle)
    }

    /// Adds `gradient(x, out)`, which is called only where the value is finite. `out` starts as zeros.
    #[must_use]
    pub fn with_gradient<A: Answer<()>>(
        self,
        gradient: impl Fn(&[f64], &mut [f64]) -> A + Send + Sync + 'static,
    ) -> Self {
        Self { gradient: Some(Counted::new(move |x, out| gradient(x, out).into_result())), ..self }
    }

    /// The guarantee.
    pub fn guarantee(&self) -> &Guarantee {
        &self.guarantee
    }

    /// `f(x)`.
    pub fn value(&self, x: &[f64]) -> Result<f64, OracleError> {
        let value = self.value.call(x, &mut [])?;
        if value > f64::NEG_INFINITY { Ok(value) } else { Err(FalseGuarantee::NotFinite("value", x.into()).into()) }
    }

    /// Whether the gradient is known.
    pub fn has_gradient(&self) -> bool {
        self.gradient.is_some()
    }

    /// Writes the gradient at `x`, or fails if that is not known.
    pub fn gradient(&self, x: &[f64], out: &mut [f64]) -> Result<(), OracleError> {
        out.fill(0.0);
        self.gradient.as_ref().ok_or_else(|| OracleError("the function has no gradient".into()))?.call(x, out)?;
        Ok(check_finite("gradient", out, x)?)
    }

    /// The calls for a value so far.
    pub fn calls(&self) -> u64 {
        self.value.calls()
    }

    /// The calls for a gradient so far.
    pub fn gradient_calls(&self) -> u64 {
        self.gradient.as_ref().map_or(0, Counted::calls)
    }

    pub(crate) fn work(&self) -> u64 {
        call_work(self.guarantee.start.len())
    }
}
