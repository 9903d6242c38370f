//! A polytope as the user states it: named variables with bounds, and named sparse rows with limits.

use std::collections::HashSet;

use isotrope_linalg_kernels::SparseRows;
use serde::{Deserialize, Serialize};

/// The most variables, and the most rows, that a problem may have.
pub const MOST_VARIABLES: usize = 10_000_000;
/// Squares of larger numbers overflow once summed. A limit this far out stands for infinity.
const HUGE: f64 = 1e100;
/// A row holds if it is broken by at most this share of its terms.
const ROW_TOLERANCE: f64 = 1e-9;

/// Why some numbers do not make a problem.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ProblemError {
    /// There is nothing to sample.
    #[error("the problem has no variables")]
    NoVariables,
    /// The problem is past the stated limit.
    #[error("the problem has more than {MOST_VARIABLES} variables or rows")]
    TooLarge,
    /// Two columns of the output could not be told apart.
    #[error("two variables are named `{0}`")]
    DuplicateName(String),
    /// A limit is NaN, or infinite on the wrong side.
    #[error("`{name}` cannot have the {side} limit {}", short_number(*value))]
    BadLimit {
        /// The variable or row.
        name: String,
        /// `lower` or `upper`.
        side: &'static str,
        /// The limit.
        value: f64,
    },
    /// A coefficient is NaN or too large.
    #[error("`{row}` has the coefficient {} for `{variable}`; it must be a number below 1e100 in size", short_number(*value))]
    BadCoefficient {
        /// The row.
        row: String,
        /// The variable.
        variable: String,
        /// The coefficient.
        value: f64,
    },
    /// A row refers to a variable that does not exist.
    #[error("`{row}` uses column {column}, but there are only {variables} variables")]
    NoSuchColumn {
        /// The row.
        row: String,
        /// The column, counted from 0.
        column: usize,
        /// The number of variables.
        variables: usize,
    },
    /// The numbers of a body or a density do not make one.
    #[error("{0}")]
    Invalid(String),
}

impl ProblemError {
    /// An [`Invalid`](Self::Invalid) error.
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self::Invalid(cause.into())
    }

    /// Fails unless a count is as expected.
    pub fn check_count(what: &str, found: usize, expected: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::invalid(format!("{what} must be {expected}, not {found}"))) }
    }

    /// Fails unless all `numbers` are below 1e100 in size.
    pub fn check_finite(name: &str, numbers: &[f64]) -> Result<(), Self> {
        let Some(&bad) = numbers.iter().find(|number| number.is_nan() || number.abs() >= HUGE) else { return Ok(()) };
        Err(Self::invalid(format!("{name} must hold numbers below 1e100 in size, not {}", short_number(bad))))
    }
}

/// A variable or a row, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Subject {
    /// A variable.
    Variable(usize),
    /// A row.
    Row(usize),
}

/// One of the two limits of a variable or row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Side {
    /// The lower limit.
    Lower,
    /// The upper limit.
    Upper,
}

/// One limit of one variable or row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Constraint {
    /// What is limited.
    pub subject: Subject,
    /// From which side.
    pub side: Side,
}

/// The set `{x : l <= x <= u, r <= A x <= s}`. It may be flat, empty or unbounded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Polytope {
    names: Vec<String>,
    bounds: Vec<(f64, f64)>,
    matrix: SparseRows,
    row_names: Vec<String>,
    row_limits: Vec<(f64, f64)>,
}

impl Polytope {
    /// A box from `(name, lower, upper)`. Bounds may be infinite; crossed ones make the set empty.
    pub fn new(variables: impl IntoIterator<Item = (String, f64, f64)>) -> Result<Self, ProblemError> {
        let (mut names, mut bounds) = (Vec::new(), Vec::new());
        for (name, lower, upper) in variables {
            if names.len() == MOST_VARIABLES {
                return Err(ProblemError::TooLarge);
            }
            bounds.push(checked_limits(&name, lower, upper)?);
            names.push(name);
        }
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(name.as_str())) {
            return Err(ProblemError::DuplicateName(name.clone()));
        }
        if names.is_empty() {
            return Err(ProblemError::NoVariables);
        }
        Ok(Self { matrix: SparseRows::new(names.len()), names, bounds, row_names: Vec::new(), row_limits: Vec::new() })
    }

    /// A box from `(lower, upper)`, with variables named `x0`, `x1`, ...
    pub fn unnamed(bounds: impl IntoIterator<Item = (f64, f64)>) -> Result<Self, ProblemError> {
        Self::new(bounds.into_iter().enumerate().map(|(j, (lower, upper))| (format!("x{j}"), lower, upper)))
    }

    /// All of space, with variables named `x0`, `x1`, ...
    pub fn free(variables: usize) -> Result<Self, ProblemError> {
        Self::unnamed(std::iter::repeat_n((f64::NEG_INFINITY, f64::INFINITY), variables))
    }

    /// Adds the bounds and rows of a polytope in as many variables.
    pub(crate) fn intersect(&mut self, other: &Self) -> Result<(), ProblemError> {
        for (own, &(lower, upper)) in self.bounds.iter_mut().zip(&other.bounds) {
            *own = (own.0.max(lower), own.1.min(upper));
        }
        for ((row, name), &(lower, upper)) in other.matrix.iter().zip(&other.row_names).zip(&other.row_limits) {
            self.add_row(name, row.iter().copied(), lower, upper)?;
        }
        Ok(())
    }

    pub(crate) fn set_bounds(&mut self, variable: usize, lower: f64, upper: f64) -> Result<(), ProblemError> {
        self.check_terms("a bound", &[(variable, 1.0)])?;
        self.bounds[variable] = checked_limits(&self.names[variable], lower, upper)?;
        Ok(())
    }

    pub(crate) fn rename(&mut self, names: Vec<String>) -> Result<(), ProblemError> {
        ProblemError::check_count("the number of names", names.len(), self.variables())?;
        self.names = Self::new(names.into_iter().map(|name| (name, 0.0, 0.0)))?.names;
        Ok(())
    }

    /// Whether no variable and no row has a finite limit.
    pub fn is_free(&self) -> bool {
        self.bounds.iter().chain(&self.row_limits).all(|(lower, upper)| lower.is_infinite() && upper.is_infinite())
    }

    /// Adds `lower <= Σ coefficient * x[column] <= upper`. Equal limits make an equality.
    pub fn add_row(
        &mut self,
        name: impl Into<String>,
        terms: impl IntoIterator<Item = (usize, f64)>,
        lower: f64,
        upper: f64,
    ) -> Result<(), ProblemError> {
        let (name, terms) = (name.into(), terms.into_iter().collect::<Vec<_>>());
        if self.rows() == MOST_VARIABLES {
            return Err(ProblemError::TooLarge);
        }
        self.check_terms(&name, &terms)?;
        self.row_limits.push(checked_limits(&name, lower, upper)?);
        self.matrix.push(terms);
        self.row_names.push(name);
        Ok(())
    }

    pub(crate) fn check_terms(&self, row: &str, terms: &[(usize, f64)]) -> Result<(), ProblemError> {
        for &(column, value) in terms {
            let Some(variable) = self.names.get(column) else {
                return Err(ProblemError::NoSuchColumn { row: row.into(), column, variables: self.variables() });
            };
            if value.is_nan() || value.abs() >= HUGE {
                return Err(ProblemError::BadCoefficient { row: row.into(), variable: variable.clone(), value });
            }
        }
        Ok(())
    }

    /// The number of variables.
    pub fn variables(&self) -> usize {
        self.names.len()
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.matrix.rows()
    }

    /// The names of the variables.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// `(lower, upper)` of each variable.
    pub fn bounds(&self) -> &[(f64, f64)] {
        &self.bounds
    }

    /// The matrix `A`.
    pub fn matrix(&self) -> &SparseRows {
        &self.matrix
    }

    /// `(lower, upper)` of each row.
    pub fn row_limits(&self) -> &[(f64, f64)] {
        &self.row_limits
    }

    /// The name of a variable or row.
    pub fn name(&self, subject: Subject) -> &str {
        match subject {
            Subject::Variable(j) => &self.names[j],
            Subject::Row(i) => &self.row_names[i],
        }
    }

    /// `(lower, upper)` of a variable or row.
    pub fn limits(&self, subject: Subject) -> (f64, f64) {
        match subject {
            Subject::Variable(j) => self.bounds[j],
            Subject::Row(i) => self.row_limits[i],
        }
    }

    /// The number that a constraint compares with.
    pub fn limit(&self, constraint: Constraint) -> f64 {
        let (lower, upper) = self.limits(constraint.subject);
        if constraint.side == Side::Lower { lower } else { upper }
    }

    /// A constraint in words, such as `ATPM >= 8.39`.
    pub fn describe(&self, constraint: Constraint) -> String {
        let (lower, upper) = self.limits(constraint.subject);
        let relation = match constraint.side {
            _ if lower == upper => "=",
            Side::Lower => ">=",
            Side::Upper => "<=",
        };
        format!("{} {relation} {}", self.name(constraint.subject), short_number(self.limit(constraint)))
    }

    /// The first constraint that `point` breaks by more than 1e-9 of `Σ |a[j]| * sizes[j] + |b|`, where `sizes` are
    /// the largest magnitudes that the variables take.
    pub fn broken_constraint(&self, point: &[f64], sizes: &[f64]) -> Option<Constraint> {
        let variables = (0..self.variables()).map(|j| (Subject::Variable(j), point[j], sizes[j].abs()));
        let rows = self.matrix.iter().enumerate().map(|(i, row)| {
            (Subject::Row(i), self.matrix.dot(i, point), row.iter().map(|&(j, a)| (a * sizes[j]).abs()).sum())
        });
        variables.chain(rows).find_map(|(subject, value, size): (Subject, f64, f64)| {
            let (lower, upper) = self.limits(subject);
            let holds = |excess: f64, limit: f64| excess <= ROW_TOLERANCE * (size + limit.abs());
            let sides = [(Side::Lower, holds(lower - value, lower)), (Side::Upper, holds(value - upper, upper))];
            sides.into_iter().find(|side| !side.1).map(|(side, _)| Constraint { subject, side })
        })
    }
}

fn checked_limits(name: &str, lower: f64, upper: f64) -> Result<(f64, f64), ProblemError> {
    let check = |side, value: f64, outward: f64| match value * outward {
        reach if reach >= HUGE => Ok(outward * f64::INFINITY),
        // Adding zero turns -0 into 0, which would otherwise show in the output.
        reach if reach > -HUGE => Ok(value + 0.0),
        _ => Err(ProblemError::BadLimit { name: name.into(), side, value }),
    };
    Ok((check("lower", lower, -1.0)?, check("upper", upper, 1.0)?))
}

/// The shortest digits that read back exactly, with an exponent where that saves a run of zeros.
pub fn short_number(value: f64) -> String {
    if value == 0.0 || (1e-4..1e10).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
}
