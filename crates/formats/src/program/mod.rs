//! Linear programs in MPS and CPLEX LP files, and the conventions that the two share.

pub(crate) mod lp;
pub(crate) mod mps;

use std::collections::HashMap;

use isotrope_oracles::{Objective, Polytope, Problem, Sense};

use crate::error::excerpt;
use crate::{Fault, Integers};

/// Solvers write 1e20 or 1e30 for a limit that is not there.
pub(crate) const INFINITE: f64 = 1e20;

/// A variable, with the bounds that the file has stated.
struct Column<'a> {
    name: &'a str,
    lower: Option<f64>,
    upper: Option<f64>,
}

struct Row {
    name: String,
    terms: Vec<(usize, f64)>,
    limits: (f64, f64),
}

/// A program while it is being read.
struct Draft<'a> {
    columns: Vec<Column<'a>>,
    places: HashMap<&'a str, usize>,
    rows: Vec<Row>,
    objective: Objective,
    integers: Integers,
    relaxed: bool,
    notices: Vec<String>,
}

impl<'a> Draft<'a> {
    fn new(integers: Integers) -> Self {
        let objective = Objective { terms: Vec::new(), constant: 0.0, sense: Sense::Minimize };
        let (columns, places, rows, notices) = Default::default();
        Self { columns, places, rows, objective, integers, relaxed: false, notices }
    }

    /// The index of a variable, which is added if it is new.
    fn column(&mut self, name: &'a str) -> usize {
        *self.places.entry(name).or_insert_with(|| {
            self.columns.push(Column { name, lower: None, upper: None });
            self.columns.len() - 1
        })
    }

    /// Meets a variable that some `construct` makes an integer.
    fn integer(&mut self, line: usize, name: &str, construct: &str) -> Result<(), Fault> {
        self.relaxed = true;
        if self.integers == Integers::Relax { Ok(()) } else { Err(Fault::at(line, integer_refusal(construct, name))) }
    }

    fn finish(mut self) -> Result<Problem, Fault> {
        let widened = |limit: f64| if limit.abs() >= INFINITE { limit * f64::INFINITY } else { limit };
        let bounds = |column: &Column<'_>| {
            (column.name.to_owned(), widened(column.lower.unwrap_or(0.0)), widened(column.upper.unwrap_or(INFINITE)))
        };
        let mut polytope = Polytope::new(self.columns.iter().map(bounds))?;
        for Row { name, terms, limits } in self.rows {
            polytope.add_row(name, terms, widened(limits.0), widened(limits.1))?;
        }
        self.notices.extend(self.relaxed.then(|| "integer variables are taken as continuous".into()));
        Ok(Problem::from(polytope).with_objective(self.objective)?.with_notices(self.notices))
    }
}

pub(crate) fn integer_refusal(construct: &str, name: &str) -> String {
    format!("{construct} makes `{}` an integer, so the set is not convex; --relax drops integrality", excerpt(name))
}

/// The refusal of a construct that no convex polytope can state.
fn unsupported(line: usize, construct: &str) -> Fault {
    Fault::at(line, format!("{construct} is not supported; only linear constraints and objectives are"))
}
