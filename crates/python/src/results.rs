//! Reports, and draws that have come back from NumPy.

use std::ops::Range;
use std::path::PathBuf;

use isotrope::conditions::Names;
use isotrope::{Destination, Fault, Output, Sample};
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{from_mat, table};
use crate::errors::{InputError, in_python_terms, raise};
use crate::running::detached;

type Table<'py> = Bound<'py, PyArray2<f64>>;

/// What there is to say about a result.
#[pyclass(frozen, module = "isotrope._native")]
pub struct Report(pub isotrope_report::Report);

#[pymethods]
impl Report {
    #[new]
    fn new(stored: &str) -> PyResult<Self> {
        serde_json::from_str(stored).map(Self).map_err(|error| raise(Fault::new(error)))
    }

    fn __getnewargs__(&self) -> (String,) {
        (serde_json::json!(self.0).to_string(),)
    }

    #[getter]
    fn json(&self) -> String {
        self.0.to_json().to_string()
    }

    #[getter]
    fn lines(&self) -> Vec<(&str, String)> {
        self.0.summary.iter().map(|(label, text)| (label.as_str(), in_python_terms(text))).collect()
    }

    #[getter]
    fn notices(&self) -> &[String] {
        &self.0.notices
    }

    #[getter]
    fn failure(&self) -> Option<String> {
        self.0.failure.as_deref().map(in_python_terms)
    }

    fn write_page(&self, py: Python<'_>, path: PathBuf, title: &str, draws: Option<&Draws>) -> PyResult<()> {
        let page = || self.0.page(title, draws.map(|draws| &draws.0));
        detached(py, None, || Ok(Destination::new(path)?.write(|sink| sink.write_all(page().as_bytes()))?))
    }
}

/// The draws, the length of each chain, and R-hat, bulk ESS and tail ESS for each variable.
pub struct Export(Vec<f64>, Vec<usize>, Vec<f64>, Vec<usize>);

impl Export {
    pub fn new(sample: &Sample) -> Self {
        let figures = |j| sample.diagnosis(j).map_or([f64::NAN; 3], |one| [one.rhat, one.bulk_ess, one.tail_ess]);
        let variables = 0..sample.names().len();
        let fixed = variables.clone().filter(|&j| sample.diagnosis(j).is_none()).collect();
        Self(sample.to_vec(), sample.chain_lengths(), variables.flat_map(figures).collect(), fixed)
    }

    /// The same as arrays, and the variables that are fixed.
    pub fn into_arrays(self, py: Python<'_>) -> PyResult<Exported<'_>> {
        let (draws, variables) = (self.1.iter().sum(), self.2.len() / 3);
        Ok((table(py, self.0, [draws, variables])?, self.1, table(py, self.2, [variables, 3])?, self.3))
    }
}

pub type Exported<'py> = (Table<'py>, Vec<usize>, Table<'py>, Vec<usize>);

/// Draws from anywhere, judged.
#[pyclass(frozen, module = "isotrope._native")]
pub struct Draws(Sample);

#[pymethods]
impl Draws {
    #[new]
    fn new(
        py: Python<'_>,
        names: Vec<String>,
        points: PyReadonlyArray2<'_, f64>,
        lengths: Vec<usize>,
    ) -> PyResult<Self> {
        let mut rows = points.as_slice()?.chunks(points.as_array().ncols().max(1));
        let chains: Vec<Vec<_>> = lengths.iter().map(|&length| rows.by_ref().take(length).collect()).collect();
        detached(py, None, || Sample::of_chains(names, &chains)).map(Self)
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, chains: Option<usize>) -> PyResult<Self> {
        detached(py, None, || Sample::of_points(isotrope::read_draws(path)?, chains)).map(Self)
    }

    #[getter]
    fn names(&self) -> &[String] {
        self.0.names()
    }

    fn judge<'py>(&self, py: Python<'py>) -> PyResult<(Report, Exported<'py>)> {
        let export = detached(py, None, || Ok(Export::new(&self.0)))?;
        Ok((Report(isotrope_report::Report::of_draws(&self.0)), export.into_arrays(py)?))
    }

    /// The mean, the standard deviation and the standard error of one value for each draw.
    fn estimate(&self, py: Python<'_>, values: PyReadonlyArray1<'_, f64>) -> PyResult<(f64, f64, f64)> {
        let mut values = values.as_slice()?.iter();
        let found = detached(py, Some(1), || Ok(self.0.expectation(|_| values.next().copied().unwrap_or(f64::NAN))))?;
        Ok((found.mean, found.sd, found.std_error))
    }

    /// The same for each variable.
    fn estimates<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        let each =
            (0..self.names().len()).map(|j| self.0.estimate(j)).flat_map(|one| [one.mean, one.sd, one.std_error]);
        table(py, detached(py, Some(1), || Ok(each.collect()))?, [self.names().len(), 3])
    }

    /// The covariance and its standard errors.
    fn covariance<'py>(&self, py: Python<'py>) -> PyResult<(Table<'py>, Table<'py>)> {
        let fault = || {
            InputError::new_err(format!(
                "a covariance needs 40 draws, and at most {} variables",
                isotrope::MOST_MOMENT_VARIABLES
            ))
        };
        let moments = detached(py, None, || Ok(self.0.moments()))?.ok_or_else(fault)?;
        Ok((from_mat(py, &moments.covariance)?, from_mat(py, &moments.covariance_std_error)?))
    }
}

/// Writes the `points` of chains with these `lengths`, in all or in some `variables`.
#[pyfunction]
pub fn write(
    py: Python<'_>,
    path: PathBuf,
    draws: (Vec<String>, PyReadonlyArray2<'_, f64>, Vec<usize>),
    variables: Option<Vec<String>>,
) -> PyResult<()> {
    let (names, points, lengths) = (&draws.0, draws.1.as_array(), &draws.2);
    let starts: Vec<_> = lengths.iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length))).collect();
    detached(py, None, || {
        let columns =
            variables.map_or(Ok((0..names.len()).collect()), |variables| Names::new(names).select(&variables))?;
        let fill = |chain: usize, draws: Range<usize>, values: &mut [f64]| {
            for (draw, values) in draws.zip(values.chunks_mut(columns.len().max(1))) {
                let point = points.row(starts[chain] + draw);
                values.iter_mut().zip(&columns).for_each(|(value, &j)| *value = point[j]);
            }
        };
        let names: Vec<_> = columns.iter().map(|&j| names[j].clone()).collect();
        Ok(Output::new(path)?.write(&isotrope::Table { names: &names, chain_lengths: lengths, fill: &fill })?)
    })
}
