//! A problem with its oracles and the work that has been done on it.

use std::path::PathBuf;

use isotrope::conditions::{self, Bound as NewBound, Measured, Names};
use isotrope::{
    Arrays, Density, Destination, Error, Gaussian, Integers, Objective, Origin, Polytope, Prepared, ProblemError,
    ProblemFormat, Region, Sense, families,
};
use numpy::{PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::{Matrix, to_mat, to_numbers};
use crate::errors::{named, raise};
use crate::oracles::{Held, Oracle, closures};
use crate::running::detached;

type Dense<'py> = PyReadonlyArray2<'py, f64>;
type Bounds = Vec<(String, Option<f64>, Option<f64>)>;
/// A name, terms and limits.
type Row = (String, Vec<(usize, f64)>, (f64, f64));

/// It never changes: each method gives a new one.
#[pyclass(frozen, module = "isotrope._native")]
pub struct Problem {
    pub prepared: Prepared,
    /// In the order of the problem's pieces.
    pub oracles: Vec<Py<Oracle>>,
}

fn plain(made: Result<impl Into<isotrope::Problem>, impl Into<Error>>) -> PyResult<Problem> {
    Ok(Problem { prepared: made.map_err(raise)?.into().into(), oracles: Vec::new() })
}

/// One that calls the oracles of some others.
fn joined<'a>(
    py: Python<'_>,
    made: Result<impl Into<isotrope::Problem>, impl Into<Error>>,
    parts: impl IntoIterator<Item = &'a Problem>,
) -> PyResult<Problem> {
    let oracles = parts.into_iter().flat_map(|part| &part.oracles).map(|oracle| oracle.clone_ref(py)).collect();
    Ok(Problem { oracles, ..plain(made)? })
}

impl Problem {
    fn copy(&self) -> isotrope::Problem {
        self.prepared.problem().clone()
    }

    /// The set alone, for a new body to be made of.
    fn region(&self) -> Result<Region, ProblemError> {
        let fault = || ProblemError::invalid("combine or map the bodies first, and give them a density afterwards");
        let problem = self.prepared.problem();
        (*problem.density() == Density::Uniform).then(|| problem.region().clone()).ok_or_else(fault)
    }

    fn weighted(&self, py: Python<'_>, density: Result<Density, impl Into<Error>>) -> PyResult<Self> {
        let mut weighted = joined(py, self.copy().with_density(density.map_err(raise)?), [self])?;
        weighted.oracles.retain(|oracle| matches!(oracle.get().held, Held::Body(_)));
        Ok(weighted)
    }
}

#[pymethods]
impl Problem {
    #[new]
    fn new(stored: &[u8], oracles: Vec<Py<Oracle>>) -> PyResult<Self> {
        Ok(Self { prepared: Prepared::from_bytes(stored, closures(&oracles)).map_err(raise)?, oracles })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>, &[Py<Oracle>])> {
        Ok((PyBytes::new(py, &self.prepared.to_bytes().map_err(raise)?), &self.oracles))
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, relax: bool) -> PyResult<Self> {
        let integers = if relax { Integers::Relax } else { Integers::Refuse };
        Ok(Self { prepared: detached(py, None, || Prepared::load(path, integers))?, oracles: Vec::new() })
    }

    #[staticmethod]
    fn polytope(
        matrices: [Option<Matrix<'_>>; 2],
        vectors: [Option<PyReadonlyArrayDyn<'_, f64>>; 5],
        sense: Option<String>,
        names: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let [a_ub, a_eq] = matrices.map(|matrix| matrix.map(Matrix::into_rows).transpose());
        let [b_ub, b_eq, lb, ub, c] = vectors.map(|vector| vector.map(to_numbers));
        plain(Arrays { a_ub: a_ub?, b_ub, a_eq: a_eq?, b_eq, lb, ub, c, sense, names }.into_problem())
    }

    #[staticmethod]
    fn network(variables: Vec<(String, f64, f64)>, rows: Vec<Row>) -> PyResult<Self> {
        let empty = isotrope::Problem::new(Polytope::new(variables).map_err(raise)?, Origin::Metabolic);
        plain(rows.into_iter().try_fold(empty, |problem, (name, terms, limits)| problem.with_row(name, terms, limits)))
    }

    #[staticmethod]
    fn simplex(dimension: usize) -> PyResult<Self> {
        plain(families::by_name("simplex", &dimension.to_string()))
    }

    #[staticmethod]
    fn lp_ball(p: f64, centre: Vec<f64>, radii: Vec<f64>) -> PyResult<Self> {
        plain(Region::lp_ball(centre.len(), p).and_then(|unit| unit.around(&radii, &centre)))
    }

    #[staticmethod]
    fn ellipsoid(py: Python<'_>, centre: Vec<f64>, matrix: Dense<'_>) -> PyResult<Self> {
        let matrix = to_mat(&matrix);
        plain(detached(py, None, || Ok(Region::ellipsoid(&centre, matrix.as_ref())))?)
    }

    #[staticmethod]
    fn hull(py: Python<'_>, vertices: Dense<'_>, rays: Option<Dense<'_>>) -> PyResult<Self> {
        let (vertices, rays) = (to_mat(&vertices), rays.as_ref().map(to_mat));
        plain(detached(py, None, || {
            Ok(isotrope::vertex_polytope(vertices.as_ref(), rays.as_ref().map(|rays| rays.as_ref())))
        })?)
    }

    #[staticmethod]
    fn zonotope(py: Python<'_>, centre: Vec<f64>, generators: Dense<'_>) -> PyResult<Self> {
        let generators = to_mat(&generators);
        plain(detached(py, None, || Ok(isotrope::zonotope(&centre, generators.as_ref())))?)
    }

    #[staticmethod]
    fn spectrahedron(constant: Dense<'_>, matrices: Vec<Dense<'_>>) -> PyResult<Self> {
        plain(Region::spectrahedron(to_mat(&constant).as_ref(), &matrices.iter().map(to_mat).collect::<Vec<_>>()))
    }

    /// The oracle's body, or all of space under its density.
    #[staticmethod]
    fn of_oracle(oracle: Py<Oracle>) -> PyResult<Self> {
        let problem = match &oracle.get().held {
            Held::Body(body) => Region::of(body.clone()).map(isotrope::Problem::from),
            Held::Function(function) => isotrope::Problem::unconstrained(function.guarantee().start.len())
                .and_then(|space| space.with_density(Density::Function(function.clone()))),
        };
        Ok(Self { oracles: vec![oracle], ..plain(problem)? })
    }

    fn intersection(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        joined(py, other.region().and_then(|region| self.copy().within(region)), [self, other])
    }

    #[staticmethod]
    fn union(py: Python<'_>, members: Vec<Py<Self>>) -> PyResult<Self> {
        let regions = members.iter().map(|member| member.get().region()).collect::<Result<_, _>>();
        joined(py, regions.and_then(Region::union), members.iter().map(Py::get))
    }

    fn image(&self, py: Python<'_>, matrix: Option<Dense<'_>>, shift: Vec<f64>) -> PyResult<Self> {
        let (region, matrix) = (self.region().map_err(raise)?, matrix.as_ref().map(to_mat));
        let image = || match matrix {
            Some(matrix) => region.image(matrix.as_ref(), &shift),
            None => region.scaled(&vec![1.0; shift.len()], &shift),
        };
        joined(py, detached(py, None, || Ok(image()))?, [self])
    }

    fn with_names(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Self> {
        joined(py, self.copy().with_names(names), [self])
    }

    fn with_bounds(&self, py: Python<'_>, bounds: Bounds) -> PyResult<Self> {
        let bounds: Vec<_> = bounds.into_iter().map(|(name, lower, upper)| NewBound { name, lower, upper }).collect();
        joined(py, conditions::with_bounds(self.copy(), &bounds), [self])
    }

    fn with_constraints(&self, py: Python<'_>, constraints: Vec<String>) -> PyResult<Self> {
        joined(py, conditions::with_constraints(self.copy(), &constraints), [self])
    }

    fn with_measurements(&self, py: Python<'_>, rows: Vec<(String, f64, f64)>) -> PyResult<Self> {
        let measurements: Vec<_> = rows.into_iter().map(|(name, value, sd)| Measured { name, value, sd }).collect();
        joined(py, conditions::with_measurements(self.copy(), &measurements), [self])
    }

    fn read_bounds(&self, path: PathBuf) -> PyResult<Bounds> {
        let bounds = conditions::read_bounds(path, self.names()).map_err(raise)?;
        Ok(bounds.into_iter().map(|bound| (bound.name, bound.lower, bound.upper)).collect())
    }

    fn read_measurements(&self, path: PathBuf) -> PyResult<Vec<(String, f64, f64)>> {
        let measurements = conditions::read_measurements(path, self.names()).map_err(raise)?;
        Ok(measurements.into_iter().map(|one| (one.name, one.value, one.sd)).collect())
    }

    fn with_density_file(&self, py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        self.weighted(py, detached(py, None, || Ok(conditions::read_density(path, self.names())))?)
    }

    /// `numbers` are the rates, the alphas or the means.
    fn with_density(&self, py: Python<'_>, kind: &str, numbers: Vec<f64>, sds: Vec<f64>) -> PyResult<Self> {
        let density = match kind {
            "exponential" => Ok(Density::Exponential(numbers)),
            "dirichlet" => Ok(Density::Dirichlet(numbers)),
            "gaussian" => Gaussian::independent(numbers, sds).map(Density::Gaussian),
            _ => Ok(Density::Uniform),
        };
        self.weighted(py, density)
    }

    fn with_covariance(&self, py: Python<'_>, mean: Vec<f64>, covariance: Dense<'_>) -> PyResult<Self> {
        let covariance = to_mat(&covariance);
        let threads = (mean.len() < 200).then_some(1);
        self.weighted(
            py,
            detached(py, threads, || Ok(Gaussian::correlated(mean, covariance.as_ref())))?.map(Density::Gaussian),
        )
    }

    /// Takes the function of a problem from `of_oracle`.
    fn with_function(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        let mut weighted = self.weighted(py, Ok::<_, Error>(other.prepared.problem().density().clone()))?;
        weighted.oracles.extend(other.oracles.iter().map(|oracle| oracle.clone_ref(py)));
        Ok(weighted)
    }

    /// Without `costs` it keeps its own, and without a `sense` that of its own costs, or else minimizes.
    fn with_objective(
        &self,
        py: Python<'_>,
        costs: Option<Vec<f64>>,
        sense: Option<&str>,
        constant: f64,
    ) -> PyResult<Self> {
        let stated = |costs: Vec<f64>| Objective {
            terms: costs.into_iter().enumerate().collect(),
            constant,
            sense: Sense::Minimize,
        };
        let fault = || raise(ProblemError::invalid("a sense needs an objective, and the body has none"));
        let mut objective = costs.map(stated).or(self.prepared.problem().objective().cloned()).ok_or_else(fault)?;
        objective.sense = sense.map_or(Ok(objective.sense), str::parse).map_err(raise)?;
        joined(py, self.copy().with_objective(objective), [self])
    }

    #[getter]
    fn names(&self) -> &[String] {
        self.prepared.problem().polytope().names()
    }

    #[getter]
    fn size(&self) -> usize {
        self.names().len()
    }

    #[getter]
    fn bounds(&self) -> &[(f64, f64)] {
        self.prepared.problem().polytope().bounds()
    }

    #[getter]
    fn oracles(&self) -> &[Py<Oracle>] {
        &self.oracles
    }

    fn describe(&self) -> crate::results::Report {
        crate::results::Report(isotrope_report::Report::of_problem(self.prepared.problem()))
    }

    fn find(&self, names: Vec<String>) -> PyResult<Vec<usize>> {
        let known = Names::new(self.names());
        names.iter().map(|name| known.find(name).map_err(raise)).collect()
    }

    fn contains(&self, point: Vec<f64>) -> PyResult<bool> {
        ProblemError::check_count("the length of the point", point.len(), self.size()).map_err(raise)?;
        self.prepared.problem().region().nearly_contains(&point).map_err(raise)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        detached(py, Some(1), || self.prepared.save(&Destination::new(path)?))
    }

    fn convert(&self, py: Python<'_>, path: PathBuf, format: Option<&str>) -> PyResult<Vec<String>> {
        let format = named("format", format, &ProblemFormat::ALL, ProblemFormat::name)?;
        detached(py, None, || Ok(isotrope::write_problem(self.prepared.problem(), &Destination::new(path)?, format)?))
    }
}
