//! A problem as a law on its chart, and the way back from coordinates on that.

use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{
    Affine, Density, Factor, Law, Powers, Problem, Projection, Pull, Target, Transform, short_number,
};
use serde::{Deserialize, Serialize};

use super::Rounded;
use super::chart::{Chart, Form};
use super::variable_map::{Source, VariableMap, distinct};
use crate::{PrepareError, Presolved};

/// A problem in coordinates on its affine hull, which are not yet round. Their origin meets the linear constraints
/// strictly.
pub struct Reduced<'a> {
    pub(super) problem: &'a Problem,
    pub(super) law: Law,
    chart: Chart,
    /// The user's variables as functions of the coordinates.
    pub(super) variables: Affine,
    /// The coordinates as functions of how far the variables are from their values at the origin.
    pub(super) frame: SparseRows,
    /// The variable under each of the law's powers.
    powered: Vec<usize>,
}

/// What a [`Reduced`] adds to its problem, as plain data. It is part of the stored formats.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    chart: Chart,
    centre: Vec<f64>,
    /// Those of the law, among which fitting may have shared out a gradient.
    factors: Vec<Factor>,
}

impl<'a> Reduced<'a> {
    /// Puts the problem's density and bodies on the chart of its presolved polytope.
    pub fn new(problem: &'a Problem, presolved: &Presolved<'_>) -> Result<Self, PrepareError> {
        presolved.dense_size().check()?;
        Self::on(problem, Chart::new(presolved), &presolved.findings().point)
    }

    /// The same again, from the [`layout`](Self::layout) that this problem had.
    pub fn restore(problem: &'a Problem, Layout { chart, centre, factors }: &Layout) -> Result<Self, PrepareError> {
        let mut reduced = Self::on(problem, chart.clone(), centre)?;
        reduced.law.factors.clone_from(factors);
        Ok(reduced)
    }

    /// All that presolve and fitting have put into it.
    pub fn layout(&self) -> Layout {
        Layout { chart: self.chart.clone(), centre: self.variables.offset.clone(), factors: self.law.factors.clone() }
    }

    fn on(problem: &'a Problem, chart: Chart, centre: &[f64]) -> Result<Self, PrepareError> {
        let density = problem.density();
        let variables = Affine { matrix: chart.sparse(chart.variables.iter().copied()), offset: centre.into() };
        let frame = chart.frame(problem.polytope());

        let separable = is_separable(density);
        let mut law = chart.law(|j| if separable { seen_from(density.pull(j), centre[j]) } else { Factor::FREE });
        law.pieces = problem.region().pieces().iter().map(|piece| piece.after(&variables)).collect();
        let mut powered = Vec::new();
        match density {
            Density::Gaussian(gaussian) if let Some(whitening) = gaussian.whitening() => {
                let away: Vec<_> = centre.iter().zip(gaussian.mean()).map(|(x, mean)| x - mean).collect();
                let scores = Affine { matrix: whitening.times(&variables.matrix), offset: whitening.apply(&away) };
                law.add_forms(&scores, |_| Factor::gaussian(0.0, 1.0));
            }
            Density::Dirichlet(alpha) => {
                powered.extend((0..alpha.len()).filter(|&j| alpha[j] != 1.0 && chart.variables[j].is_some()));
                check_coupled_powers(problem, &chart, centre, alpha, &powered)?;
                let matrix = chart.sparse(powered.iter().map(|&j| chart.variables[j]));
                let bases = Affine { matrix, offset: powered.iter().map(|&j| centre[j]).collect() };
                // An exponent of exactly -1 would lose the mass of an alpha below the precision of 1.
                let exponents = powered.iter().map(|&j| (alpha[j] - 1.0).max(f64::EPSILON - 1.0)).collect();
                law.powers = Powers { bases, exponents };
            }
            Density::Function(oracle) => law.function = Some((variables.clone(), oracle.clone())),
            _ => {}
        }
        Ok(Self { problem, law, chart, variables, frame, powered })
    }

    /// The law.
    pub fn law(&self) -> &Law {
        &self.law
    }

    /// The user's variables as functions of the law's coordinates.
    pub fn variables(&self) -> &Affine {
        &self.variables
    }

    /// Lays the law out in the given coordinates, whose origin must be inside. With `free_axes`, the coordinate walk
    /// may follow the chart's own axes.
    pub fn finish(&self, transform: Transform, free_axes: bool) -> Rounded {
        let target = Target::new(&self.law, transform);
        let (projection, variables) = self.way_back(&target);
        let target = if free_axes { target.with_sparse_axes(&self.law) } else { target };
        Rounded { target, projection, variables, frame: self.frame.clone(), anchor: self.variables.offset.clone() }
    }

    /// The maps from the readout to the series and on to the variables.
    fn way_back(&self, target: &Target) -> (Projection, VariableMap) {
        let (chart, (origin, scales)) = (&self.chart, target.readout_units());
        // A base that can be tiny is read from its own row, which knows it to full relative precision.
        let own_row = |j: usize| {
            let power = self.powered.binary_search(&j).ok().filter(|&k| self.law.powers.exponents[k] < 0.0)?;
            Some(Form::Coordinate(origin.len() + power))
        };
        let moving =
            chart.variables.iter().enumerate().filter_map(|(j, variable)| own_row(j).or(variable.map(|v| v.0)));
        let series = distinct(moving);
        let coordinate = |form: &Form| if let &Form::Coordinate(k) = form { Some(k) } else { None };
        let copied: Vec<_> = series.iter().filter_map(coordinate).collect();
        let mut combined = chart.sparse(series[copied.len()..].iter().map(|&form| Some((form, 1.0)))).to_matrix();
        combined.resize_with(combined.nrows(), scales.len(), |_, _| 0.0);
        combined.col_iter_mut().zip(scales).for_each(|(mut column, &scale)| column *= scale);

        let source = |(j, middle): (usize, f64)| {
            let Some((form, factor)) = chart.variables[j] else { return Source::Constant(middle) };
            let (form, factor, offset) = own_row(j).map_or((form, factor, middle), |row| (row, 1.0, 0.0));
            Source::Series {
                index: series.partition_point(|&other| other < form),
                factor: factor * coordinate(&form).map_or(1.0, |k| scales[k]),
                offset,
                bounds: self.problem.polytope().bounds()[j],
            }
        };
        let sources = self.variables.apply(origin).into_iter().enumerate().map(source).collect();
        (Projection::new(copied, combined), VariableMap(sources))
    }
}

/// Whether a density is not uniform, and is exactly the product of its pulls.
pub(crate) fn is_separable(density: &Density) -> bool {
    match density {
        Density::Gaussian(gaussian) => gaussian.whitening().is_none(),
        density => matches!(density, Density::Exponential(_)),
    }
}

/// A pull as a factor on the distance from `centre`.
pub(crate) fn seen_from(pull: Pull, centre: f64) -> Factor {
    Factor { precision: pull.precision, slope: pull.slope_at(centre), ..Factor::FREE }
}

/// Variables that move in proportion reach zero together, and their exponents add up.
fn check_coupled_powers(
    problem: &Problem,
    chart: &Chart,
    centre: &[f64],
    alpha: &[f64],
    powered: &[usize],
) -> Result<(), PrepareError> {
    let pole = |&j: &usize| chart.variables[j].map(|(form, factor)| (form, -centre[j] / factor, j));
    let mut poles: Vec<_> = powered.iter().filter_map(pole).collect();
    poles.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    for shared in poles.chunk_by(|a, b| a.0 == b.0 && (a.1 - b.1).abs() <= 1e-9 * a.1.abs()) {
        let ((form, pole, _), exponent) = (shared[0], shared.iter().map(|pole| alpha[pole.2] - 1.0).sum::<f64>());
        let (lower, upper) = chart.limits(form);
        if shared.len() > 1 && exponent <= -1.0 && (lower..=upper).contains(&(pole * (1.0 - 1e-9))) {
            let names: Vec<_> = shared.iter().map(|pole| problem.polytope().names()[pole.2].as_str()).collect();
            return Err(PrepareError::InfiniteMass(names.join(", "), short_number(exponent as f32 as f64)));
        }
    }
    Ok(())
}
