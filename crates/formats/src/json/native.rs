//! The native problem file, whose keys follow `scipy.optimize.linprog`.

use isotrope_oracles::{MOST_VARIABLES, Objective, Origin, Polytope, Problem, ProblemError, Sense};
use serde::Deserialize;

use super::values::{Matrix, Triplets, Vector};
use crate::error::{excerpt, suggestion};
use crate::{Fault, network};

const KEYS: [&str; 10] = ["A_ub", "b_ub", "A_eq", "b_eq", "lb", "ub", "c", "sense", "names", "density"];
const INFINITY: f64 = f64::INFINITY;

#[derive(Debug, Deserialize)]
pub(super) struct File {
    #[serde(rename = "A_ub")]
    a_ub: Option<Matrix>,
    b_ub: Option<Vector>,
    #[serde(rename = "A_eq")]
    a_eq: Option<Matrix>,
    b_eq: Option<Vector>,
    lb: Option<Vector>,
    ub: Option<Vector>,
    c: Option<Vector>,
    sense: Option<String>,
    names: Option<Vec<String>>,
    density: Option<Density>,
}

#[derive(Debug, Deserialize)]
struct Density {
    kind: String,
}

pub(super) fn check_key(key: &str) -> Result<(), Fault> {
    if KEYS.contains(&key) {
        return Ok(());
    }
    let hint = Some(suggestion(key, KEYS)).filter(|hint| !hint.is_empty());
    let hint = hint.unwrap_or_else(|| format!("; the keys are {}", KEYS.join(", ")));
    Err(Fault::new(format!("unknown key `{}`{hint}", excerpt(key))))
}

impl File {
    pub fn into_problem(self) -> Result<Problem, Fault> {
        if let Some(density) = self.density.as_ref().filter(|density| !density.kind.eq_ignore_ascii_case("uniform")) {
            return Err(Fault::new(format!(
                "the `density` of kind `{}` is not supported, only `uniform`",
                density.kind
            )));
        }
        let n = self.variables()?;
        let (lower, upper) =
            (entries("lb", &self.lb, n, Some(-INFINITY))?, entries("ub", &self.ub, n, Some(INFINITY))?);
        let bounds = lower.into_iter().zip(upper);
        let mut polytope = match self.names {
            Some(names) => {
                Polytope::new(names.into_iter().zip(bounds).map(|(name, (lower, upper))| (name, lower, upper)))
            }
            None => Polytope::unnamed(bounds),
        }?;
        for (kind, matrix, limits) in [("ub", self.a_ub, self.b_ub), ("eq", self.a_eq, self.b_eq)] {
            let (matrix_key, key) = (format!("A_{kind}"), format!("b_{kind}"));
            let rows = matrix.map_or(Ok(Vec::new()), |matrix| rows(&matrix_key, matrix))?;
            let given = limits.as_ref().map_or(Some(0), Vector::length);
            if let Some(given) = given.filter(|&given| given != rows.len()) {
                return Err(Fault::new(format!(
                    "`{matrix_key}` has {} rows, but `{key}` has {given} entries",
                    rows.len()
                )));
            }
            let limits = entries(&key, &limits, rows.len(), (kind == "ub").then_some(INFINITY))?;
            for (i, (row, limit)) in rows.into_iter().zip(limits).enumerate() {
                polytope.add_row(
                    format!("{matrix_key}[{i}]"),
                    row,
                    if kind == "eq" { limit } else { -INFINITY },
                    limit,
                )?;
            }
        }
        let sense = self.sense.map_or(Ok(Sense::Minimize), |word| {
            network::sense(&word).ok_or_else(|| Fault::new(format!("`sense` must be `min` or `max`, not `{word}`")))
        })?;
        let terms = entries("c", &self.c, n, self.c.is_none().then_some(0.0))?.into_iter().enumerate().collect();
        Ok(Problem::new(polytope, Origin::NativeFile).with_objective(Objective { terms, constant: 0.0, sense })?)
    }

    /// The number of variables, on which all keys must agree.
    fn variables(&self) -> Result<usize, Fault> {
        let mut counts = Vec::new();
        counts.extend(self.names.as_ref().map(|names| ("`names`".to_owned(), names.len())));
        for (key, matrix) in [("A_ub", &self.a_ub), ("A_eq", &self.a_eq)] {
            match matrix {
                Some(Matrix::Dense(rows)) => {
                    let uneven = rows.iter().enumerate().filter(|(i, row)| *i == 0 || row.len() != rows[0].len());
                    counts.extend(uneven.take(2).map(|(i, row)| (format!("`{key}[{i}]`"), row.len())));
                }
                Some(Matrix::Sparse(triplets)) => counts.push((format!("a row of `{key}`"), triplets.shape[1])),
                None => {}
            }
        }
        for (key, vector) in [("lb", &self.lb), ("ub", &self.ub), ("c", &self.c)] {
            counts.extend(vector.as_ref().and_then(Vector::length).map(|length| (format!("`{key}`"), length)));
        }
        let (first, n) = counts.first().ok_or(ProblemError::NoVariables)?;
        if let Some((other, count)) = counts.iter().find(|count| count.1 != *n) {
            return Err(Fault::new(format!("{first} has {n} entries, but {other} has {count}")));
        }
        if *n > MOST_VARIABLES { Err(ProblemError::TooLarge.into()) } else { Ok(*n) }
    }
}

impl Vector {
    fn length(&self) -> Option<usize> {
        if let Self::Listed(entries) = self { Some(entries.len()) } else { None }
    }
}

/// The entries of a vector, with `absent` for those that are missing or `null`.
fn entries(key: &str, vector: &Option<Vector>, length: usize, absent: Option<f64>) -> Result<Vec<f64>, Fault> {
    let entry = |i: usize| {
        let given = match vector {
            Some(Vector::Same(value)) => Some(*value),
            Some(Vector::Listed(entries)) => entries[i].map(|number| number.0),
            None => None,
        };
        given.or(absent).ok_or_else(|| Fault::new(format!("`{key}[{i}]` must be a number, not null")))
    };
    (0..length).map(entry).collect()
}

fn rows(key: &str, matrix: Matrix) -> Result<Vec<Vec<(usize, f64)>>, Fault> {
    let Triplets { shape, rows, cols, values } = match matrix {
        Matrix::Sparse(triplets) => triplets,
        Matrix::Dense(rows) => {
            let nonzeros =
                |row: Vec<super::values::Number>| row.iter().map(|a| a.0).enumerate().filter(|a| a.1 != 0.0).collect();
            return Ok(rows.into_iter().map(nonzeros).collect());
        }
    };
    if shape[0] > MOST_VARIABLES {
        return Err(ProblemError::TooLarge.into());
    }
    if rows.len() != values.len() || cols.len() != values.len() {
        let (rows, cols, values) = (rows.len(), cols.len(), values.len());
        return Err(Fault::new(format!(
            "`{key}` has {rows} rows, {cols} cols and {values} values; they must be equally many"
        )));
    }
    let mut grouped = vec![Vec::new(); shape[0]];
    for ((i, j), value) in rows.into_iter().zip(cols).zip(values) {
        let outside = || {
            Fault::new(format!("`{key}` has an entry at ({i}, {j}), outside its shape {shape:?}; indices count from 0"))
        };
        grouped.get_mut(i).filter(|_| j < shape[1]).ok_or_else(outside)?.push((j, value.0));
    }
    Ok(grouped)
}
