//! Writers of draws and of problems.

mod destination;
mod draws;
mod problem;
mod table;

pub use destination::Destination;
pub use draws::Output;
pub use problem::{ProblemFormat, write_problem};
pub use table::Table;
