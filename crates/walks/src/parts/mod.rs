//! What walks are built from. A walk in another crate can use the same parts.

mod directions;
mod filter;
mod layout;
mod line;
mod line_laws;
mod local_norm;
mod paths;
mod scan;
mod slides;

pub use directions::Directions;
pub(crate) use filter::cached;
pub use filter::{Filter, accepts};
pub use layout::Layout;
pub use line::LineSampler;
pub use local_norm::{LocalNorm, Weighting};
pub use paths::reflection_cap;
pub(crate) use paths::{BEST_DURATION, tune_duration};
pub use scan::Scan;
pub(crate) use slides::{slide, sweep_work};
