//! Python callables as oracles.

use std::sync::Arc;

use isotrope::{
    BarrierOracle, Body, Closures, FunctionOracle, Guarantee, MembershipOracle, OracleError, SeparationOracle,
};
use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::errors::raise;
use crate::running::check_interrupt;

pub enum Held {
    Body(Arc<dyn Body>),
    Function(Arc<FunctionOracle>),
}

/// A body or a density that is known by a callable. It is pickled as its arguments.
#[pyclass(frozen, module = "isotrope._native")]
pub struct Oracle {
    pub held: Held,
    arguments: Py<PyTuple>,
}

/// Calls it with a copy of `x`, which it may keep.
fn ask<T>(callable: &Py<PyAny>, x: &[f64], read: impl FnOnce(Bound<'_, PyAny>) -> PyResult<T>) -> PyResult<T> {
    check_interrupt()?;
    Python::attach(|py| read(callable.bind(py).call1((PyArray1::from_slice(py, x),))?))
}

/// Copies an answer that must be as long as `out`. Gives false for `None`.
fn copy(answer: &Bound<'_, PyAny>, out: &mut [f64], noun: &str) -> PyResult<bool> {
    if answer.is_none() {
        return Ok(false);
    }
    match answer.extract::<PyArrayLikeDyn<'_, f64, AllowTypeChange>>() {
        Ok(array) if array.as_array().len() == out.len() && !answer.is_instance_of::<pyo3::types::PyBool>() => {
            out.iter_mut().zip(array.as_array()).for_each(|(out, value)| *out = *value);
            Ok(true)
        }
        _ => Err(PyTypeError::new_err(format!("{noun} must have {} numbers, but is {}", out.len(), answer.repr()?))),
    }
}

fn hold(
    kind: &str,
    callable: Py<PyAny>,
    guarantee: Guarantee,
    gradient: Option<Py<PyAny>>,
) -> Result<Held, OracleError> {
    let body: Arc<dyn Body> = match kind {
        "function" => {
            let mut oracle =
                FunctionOracle::new(guarantee, move |x: &[f64]| ask(&callable, x, |value| value.extract::<f64>()))?;
            if let Some(gradient) = gradient {
                let read = |answer: Bound<'_, PyAny>, out: &mut [f64]| {
                    copy(&answer, out, "a gradient")?
                        .then_some(())
                        .ok_or_else(|| PyTypeError::new_err("a gradient is None"))
                };
                oracle = oracle
                    .with_gradient(move |x: &[f64], out: &mut [f64]| ask(&gradient, x, |answer| read(answer, out)));
            }
            return Ok(Held::Function(oracle.into()));
        }
        "separation" => Arc::new(SeparationOracle::new(guarantee, move |x: &[f64], normal: &mut [f64]| {
            ask(&callable, x, |answer| copy(&answer, normal, "a separating normal").map(|outside| !outside))
        })?),
        "barrier" => Arc::new(BarrierOracle::new(guarantee, move |x: &[f64], hessian: &mut [f64]| {
            ask(&callable, x, |answer| copy(&answer, hessian, "a Hessian"))
        })?),
        _ => {
            // A number or `None` is a slip, and would be taken for an answer by its truth value.
            let oracle = MembershipOracle::new(guarantee, move |x: &[f64]| {
                ask(&callable, x, |inside| inside.extract::<bool>())
            })?;
            Arc::new(if kind == "star" { oracle.star_shaped() } else { oracle })
        }
    };
    Ok(Held::Body(body))
}

#[pymethods]
impl Oracle {
    #[new]
    fn new(
        kind: &str,
        callable: Bound<'_, PyAny>,
        guarantee: (Vec<f64>, f64, f64),
        gradient: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let arguments = (kind, &callable, &guarantee, &gradient).into_pyobject(callable.py())?.unbind();
        let guarantee = Guarantee::new(guarantee.0, guarantee.1, guarantee.2);
        Ok(Self { held: hold(kind, callable.unbind(), guarantee, gradient).map_err(raise)?, arguments })
    }

    fn __getnewargs__(&self) -> &Py<PyTuple> {
        &self.arguments
    }
}

pub fn closures(oracles: &[Py<Oracle>]) -> Closures {
    let mut closures = Closures::default();
    for oracle in oracles {
        match &oracle.get().held {
            Held::Body(body) => closures.bodies.push(body.clone()),
            Held::Function(function) => closures.function = Some(function.clone()),
        }
    }
    closures
}
