//! What walks are built from. A walk in another crate can use the same parts.

mod directions;
mod filter;
mod layout;
mod line;
mod line_laws;
mod metric;
mod paths;

pub use directions::Directions;
pub use filter::Filter;
pub(crate) use filter::{accepts, cached};
pub use layout::Layout;
pub use line::LineSampler;
pub use metric::{Metric, Weighting};
pub(crate) use paths::{BEST_DURATION, reflection_cap, tune_duration};
