//! A polytope on its chart with no rounding, for the coordinate walk where each axis changes few rows.

use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{Density, Problem};

use super::chart::{Chart, Form};
use super::variable_map::{Source, distinct};
use crate::unrounded::Maps;
use crate::{Presolved, VariableMap};

/// The most rows that an axis may change on average.
const MOST_CROSSINGS: usize = 40;

/// The set `{z : limits hold for rows * z}`, with the origin inside. Its columns are the values of the rows.
#[derive(Debug)]
pub struct Charted {
    /// The identity, and then the other forms.
    pub rows: SparseRows,
    /// `(lower, upper)` of each row.
    pub limits: Vec<(f64, f64)>,
    /// Between the columns and the user's variables.
    pub maps: Maps,
}

impl Charted {
    /// `None` unless the law is uniform on a polytope, and its chart is sparse.
    pub fn new(problem: &Problem, presolved: &Presolved<'_>) -> Option<Self> {
        let plain = problem.region().pieces().is_empty() && *problem.density() == Density::Uniform;
        let entries = presolved.hull.basis_entries().filter(|_| plain)?;
        let (centre, n) = (&presolved.findings().point, presolved.findings().dimension);
        let chart = (entries <= MOST_CROSSINGS * n).then(|| Chart::new(presolved))?;
        let forms: Vec<_> =
            (0..n).map(Form::Coordinate).chain((0..chart.combinations()).map(Form::Combination)).collect();
        let rows = chart.sparse(forms.iter().map(|&form| Some((form, 1.0))));
        let limits: Vec<_> = forms.iter().map(|&form| chart.limits(form)).collect();

        let series = distinct(chart.variables.iter().flatten().map(|variable| variable.0));
        let source = |(j, (&offset, &bounds)): (usize, (&f64, &(f64, f64)))| match chart.variables[j] {
            Some((form, factor)) => {
                Source::Series { index: series.partition_point(|&other| other < form), factor, offset, bounds }
            }
            None => Source::Constant(offset),
        };
        let variables = VariableMap(centre.iter().zip(problem.polytope().bounds()).enumerate().map(source).collect());
        let copied = series.iter().map(|form| forms.partition_point(|other| other < form)).collect();
        let maps = Maps::new(copied, limits.clone(), variables, (rows.times(&chart.frame(problem.polytope())), centre));
        Some(Self { rows, limits, maps })
    }
}
