//! The oracles of the computational model, each made from a closure. They count their calls, and hold the closure to
//! its guarantee.

mod barrier;
mod calls;
mod function;
mod gauge;
mod guarantee;
mod membership;
mod separation;

pub use barrier::BarrierOracle;
pub use function::FunctionOracle;
pub use guarantee::{FalseGuarantee, Guarantee};
pub use membership::MembershipOracle;
pub use separation::SeparationOracle;

use crate::OracleError;

/// What a closure may return: the answer itself, or a `Result` whose error ends the run and comes back unchanged.
pub trait Answer<T> {
    /// The answer or the error.
    fn into_result(self) -> Result<T, OracleError>;
}

impl<T> Answer<T> for T {
    fn into_result(self) -> Result<T, OracleError> {
        Ok(self)
    }
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> Answer<T> for Result<T, E> {
    fn into_result(self) -> Result<T, OracleError> {
        self.map_err(|error| OracleError(error.into()))
    }
}

/// The work that a call is taken to cost: that of a few dense rows in scalar code.
fn call_work(dimension: usize) -> u64 {
    200 + 30 * dimension as u64
}
