//! Writers of draws and of problems.

mod destination;
mod draws;
mod problem;

pub use destination::Destination;
pub use draws::{Output, Table};
pub use problem::{ProblemFormat, write_problem};
