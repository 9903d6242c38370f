//! The module `isotrope._native`. The Python package around it checks types, and gives results their form.

mod arrays;
mod errors;
mod jobs;
mod oracles;
mod problem;
mod results;
mod running;
mod workers;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::jobs::{inspect, measure, optimize, prepare, round, sample};
    #[pymodule_export]
    use crate::oracles::Oracle;
    #[pymodule_export]
    use crate::problem::Problem;
    #[pymodule_export]
    use crate::results::{Draws, Report, write};
    #[pymodule_export]
    use crate::workers::Worker;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and gives its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| isotrope_cli::main(arguments))
    }

    /// The names of all walks.
    #[pyfunction]
    fn walks() -> Vec<&'static str> {
        isotrope::registry().factories().iter().map(|factory| factory.name).collect()
    }
}
