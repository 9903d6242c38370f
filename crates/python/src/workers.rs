//! Both ends of the way to an executor.

use isotrope::{Control, Courier, OracleError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::oracles::{Oracle, closures};
use crate::running::detached;

/// An object with the methods `brief`, `send` and `collect`.
#[derive(Debug)]
pub struct PythonCourier(pub Py<PyAny>);

fn failure(error: impl std::error::Error + Send + Sync + 'static) -> OracleError {
    OracleError(error.into())
}

impl Courier for PythonCourier {
    fn brief(&self, brief: &[u8]) -> Result<(), OracleError> {
        Python::attach(|py| self.0.call_method1(py, "brief", (brief,)).map(drop)).map_err(failure)
    }

    fn deliver(&self, errands: Vec<Vec<u8>>, control: &Control<'_>) -> Result<Vec<Vec<u8>>, OracleError> {
        Python::attach(|py| {
            self.0.call_method1(py, "send", (errands,)).map_err(failure)?;
            loop {
                control.check().map_err(failure)?;
                let replies: PyResult<Option<Vec<PyBackedBytes>>> =
                    self.0.bind(py).call_method0("collect").and_then(|replies| replies.extract());
                if let Some(replies) = replies.map_err(failure)? {
                    return Ok(replies.iter().map(|reply| reply.to_vec()).collect());
                }
            }
        })
    }
}

/// Does the errands of one job.
#[pyclass(frozen, module = "isotrope._native")]
pub struct Worker(isotrope::Worker);

#[pymethods]
impl Worker {
    #[new]
    fn new(py: Python<'_>, brief: &[u8], oracles: Vec<Py<Oracle>>) -> PyResult<Self> {
        detached(py, Some(1), || isotrope::Worker::new(brief, closures(&oracles), isotrope::registry())).map(Self)
    }

    fn serve<'py>(&self, py: Python<'py>, errand: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &detached(py, Some(1), || self.0.serve(errand))?))
    }
}
