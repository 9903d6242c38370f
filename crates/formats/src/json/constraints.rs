//! The linear constraints of the native file, whose keys follow `scipy.optimize.linprog`.

use isotrope_oracles::Polytope;
use serde::Deserialize;

use super::values::{Matrix, Vector};
use crate::Fault;

const INFINITY: f64 = f64::INFINITY;

#[derive(Debug, Deserialize)]
pub(super) struct Constraints {
    #[serde(rename = "A_ub")]
    pub a_ub: Option<Matrix>,
    pub b_ub: Option<Vector>,
    #[serde(rename = "A_eq")]
    pub a_eq: Option<Matrix>,
    pub b_eq: Option<Vector>,
    pub lb: Option<Vector>,
    pub ub: Option<Vector>,
}

/// The number of variables on which all `counts` agree, each with the place that it was taken from.
pub(super) fn agreed(counts: &[(String, usize)]) -> Result<Option<usize>, Fault> {
    let Some((first, n)) = counts.first() else { return Ok(None) };
    match counts.iter().find(|count| count.1 != *n) {
        Some((other, count)) => Err(Fault::new(format!("{first} has {n} entries, but {other} has {count}"))),
        None => Ok(Some(*n)),
    }
}

impl Constraints {
    /// What each key says about the number of variables. Places start with `prefix`.
    pub fn counts(&self, prefix: &str) -> Vec<(String, usize)> {
        let matrices = [("A_ub", &self.a_ub), ("A_eq", &self.a_eq)].into_iter();
        let widths = matrices.filter_map(|(key, matrix)| Some(matrix.as_ref()?.widths(&format!("{prefix}{key}"))));
        let length =
            |(key, vector): (&str, &Option<Vector>)| Some((format!("`{prefix}{key}`"), vector.as_ref()?.length()?));
        widths.flatten().chain([("lb", &self.lb), ("ub", &self.ub)].into_iter().filter_map(length)).collect()
    }

    /// The polytope in `n` variables. Rows and faults are named with `prefix` before the keys.
    pub fn into_polytope(self, n: usize, names: Option<Vec<String>>, prefix: &str) -> Result<Polytope, Fault> {
        agreed(&self.counts(prefix))?;
        let bounds = |key: &str, vector: Option<Vector>, open: f64| {
            vector.unwrap_or(Vector::Same(open)).entries(&format!("{prefix}{key}"), n, Some(open))
        };
        let bounds = bounds("lb", self.lb, -INFINITY)?.into_iter().zip(bounds("ub", self.ub, INFINITY)?);
        let mut polytope = match names {
            Some(names) => {
                Polytope::new(names.into_iter().zip(bounds).map(|(name, (lower, upper))| (name, lower, upper)))
            }
            None => Polytope::unnamed(bounds),
        }?;
        for (kind, matrix, limits) in [("ub", self.a_ub, self.b_ub), ("eq", self.a_eq, self.b_eq)] {
            let (matrix_key, key) = (format!("{prefix}A_{kind}"), format!("{prefix}b_{kind}"));
            let rows = matrix.map_or(Ok(Vec::new()), |matrix| matrix.into_rows(&matrix_key))?;
            let limits = limits.unwrap_or(Vector::Listed(Vec::new()));
            if let Some(given) = limits.length().filter(|&given| given != rows.len()) {
                return Err(Fault::new(format!(
                    "`{matrix_key}` has {} rows, but `{key}` has {given} entries",
                    rows.len()
                )));
            }
            let limits = limits.entries(&key, rows.len(), (kind == "ub").then_some(INFINITY))?;
            for (i, (row, limit)) in rows.into_iter().zip(limits).enumerate() {
                polytope.add_row(
                    format!("{matrix_key}[{i}]"),
                    row,
                    if kind == "eq" { limit } else { -INFINITY },
                    limit,
                )?;
            }
        }
        Ok(polytope)
    }
}
