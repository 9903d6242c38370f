//! Statistics of draws: rank-normalized split R-hat, bulk and tail effective sample size (ESS), the halfspace test,
//! and the conductance and expansion of halfspaces.
//!
//! R-hat and ESS are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), and the values equal ArviZ's.
//! The one difference is that a constant series is undefined (NaN) and never passes.
//!
//! ```
//! use isotrope_diagnostics::{diagnose, rhat_limit};
//!
//! // Four chains of one variable, each of which keeps to a level of its own.
//! let draws: Vec<f64> = (0..400).map(|i| f64::from(i / 100) + f64::from(i).sin()).collect();
//! let found = diagnose(1, 4, 100, |_, series| series.copy_from_slice(&draws))[0];
//! assert!(found.rhat > rhat_limit(1, 4, 400.0) && found.ess() < 20.0);
//! ```

mod autocovariance;
mod ess;
mod halfspace;
mod isoperimetry;
mod limit;
mod order;
mod scores;
mod series;

pub use halfspace::Halfspaces;
pub use isoperimetry::{conductance, halfspace_expansion};
pub use limit::rhat_limit;
pub use series::{Diagnosis, diagnose};
