//! A presolved problem as it stands, for a walk that needs no rounding and keeps the equations.

use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{Affine, ColumnPower, ConstrainedLaw, Density, Factor, Problem, Projection, Subject};

use crate::rounding::{Source, is_separable, seen_from};
use crate::{Presolved, VariableMap};

/// From this many columns on, summaries of all of them are judged too.
const SUMMARIZED: usize = 1000;

/// A sparse law that keeps its equations.
#[derive(Debug)]
pub struct Unrounded {
    /// The law. Its columns are the variables and inequalities that move, from the centre and in units of their room.
    pub law: ConstrainedLaw,
    /// Between those and the user's variables.
    pub maps: Maps,
}

/// The maps between the columns of a sparse walk and the user's variables.
#[derive(Debug)]
pub struct Maps {
    /// From the columns to the series.
    pub projection: Projection,
    /// From the series to the variables.
    pub variables: VariableMap,
    /// From the variables to the columns.
    pub columns: Affine,
}

impl Maps {
    /// The `series` are some of the columns, which have these `limits` and are `forms` of the distance from the `centre`.
    pub(crate) fn new(
        series: Vec<usize>,
        limits: Vec<(f64, f64)>,
        variables: VariableMap,
        (forms, centre): (SparseRows, &[f64]),
    ) -> Self {
        let mut projection = Projection::new(series, faer::Mat::zeros(0, limits.len()));
        if limits.len() >= SUMMARIZED {
            projection = projection.with_summaries(limits);
        }
        let columns = Affine { offset: forms.apply(centre).iter().map(|value| -value).collect(), matrix: forms };
        Self { projection, variables, columns }
    }
}

impl Unrounded {
    /// `None` unless all constraints are linear, and the density is a product of bounded factors on single variables.
    pub fn new(problem: &Problem, presolved: &Presolved<'_>) -> Option<Self> {
        let (density, centre) = (problem.density(), &presolved.findings().point);
        let alpha = match density {
            _ if !problem.region().pieces().is_empty() => return None,
            Density::Dirichlet(alpha) if alpha.iter().all(|&alpha| alpha >= 1.0) => &alpha[..],
            density if *density == Density::Uniform || is_separable(density) => &[],
            _ => return None,
        };
        let (system, room, scales) = (presolved.interior.system(), presolved.interior.room(), &presolved.hull.scales);
        let moving: Vec<_> = (0..scales.len()).filter(|&column| presolved.hull.moves(column)).collect();
        let units = SparseRows::from_diagonal(&moving.iter().map(|&column| scales[column]).collect::<Vec<_>>());
        let equations = system.matrix.select(&(0..system.matrix.rows()).collect::<Vec<_>>(), &moving).times(&units);
        let equations = SparseRows::from_rows(
            moving.len(),
            equations.iter().filter(|row| !row.is_empty()).map(|row| row.iter().copied()),
        );

        let (mut factors, mut powers, mut forms) = (Vec::new(), Vec::new(), SparseRows::new(centre.len()));
        let (mut sources, mut series): (Vec<_>, _) =
            (centre.iter().map(|&x| Source::Constant(x)).collect(), Vec::new());
        for (column, &old) in moving.iter().enumerate() {
            let (mut factor, scale) = (Factor::between(room[old].0, room[old].1), scales[old]);
            match presolved.subjects[old] {
                Subject::Row(i) => forms.push(problem.polytope().matrix().row(i).iter().map(|&(j, a)| (j, a / scale))),
                Subject::Variable(j) => {
                    factor = factor.and(seen_from(density.pull(j), centre[j]));
                    let exponent = alpha.get(j).map(|alpha| alpha - 1.0).filter(|&exponent| exponent > 0.0);
                    powers.extend(exponent.map(|exponent| ColumnPower { column, base: centre[j] / scale, exponent }));
                    sources[j] = Source::Series {
                        index: series.len(),
                        factor: scale,
                        offset: centre[j],
                        bounds: problem.polytope().bounds()[j],
                    };
                    series.push(column);
                    forms.push([(j, 1.0 / scale)]);
                }
            }
            factors.push(factor.substitute(0.0, scale));
        }
        let limits = factors.iter().map(|factor| factor.limits).collect();
        let maps = Maps::new(series, limits, VariableMap(sources), (forms, centre));
        Some(Self { law: ConstrainedLaw { equations, factors, powers }, maps })
    }
}
