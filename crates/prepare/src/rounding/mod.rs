//! Rounding: a dense full-dimensional body from a presolved set, and the way back.

mod chart;
mod moments;
mod propagation;
mod variable_map;

use chart::{Chart, Form};
use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef};
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{SparseRows, dense};
use isotrope_oracles::{Body, Control, DensePolytope, Projection, Stage, Subject};
use variable_map::Source;
pub use variable_map::VariableMap;

use crate::{PrepareError, Presolved};

/// The most rows times dimensions of a body whose rows are too many to store their products. Each of its
/// reflections reads that many numbers.
pub(crate) const MOST_TALL_ENTRIES: usize = 50_000_000;
/// If a coordinate of the chart changes at most this many rows on average, chords follow the chart's axes.
const SPARSE_AXIS: usize = 8;
/// The origin goes at most this far from the centre toward the boundary.
const FARTHEST_ORIGIN: f64 = 0.98;

/// How the coordinates of the body are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// So that the uniform law has nearly mean 0 and unit covariance, by expectation propagation.
    #[default]
    ExpectationPropagation,
    /// As the user's own variables, or as an orthonormal basis of the affine hull if the set is flat.
    None,
}

/// Coordinates `y` on a chart, with `z = factor⁻ᵀ (origin + y)`.
struct Shape {
    /// The chart's walls as functions of `y`, one in each column.
    rows: Mat<f64>,
    factor: Mat<f64>,
    origin: Vec<f64>,
    settled: bool,
}

impl Shape {
    /// The forms and then the coordinates, one in each column.
    fn stacked(forms: MatRef<'_, f64>) -> Mat<f64> {
        let (count, n) = forms.shape();
        let mut rows = Mat::zeros(n, count + n);
        rows.get_mut(.., ..count).copy_from(forms.transpose());
        (0..n).for_each(|k| rows[(k, count + k)] = 1.0);
        rows
    }

    /// The coordinates in which lengths are those of the user's variables.
    fn as_given(chart: &Chart, forms: MatRef<'_, f64>) -> Result<Self, PrepareError> {
        let moving: Vec<_> = chart.variables.iter().flatten().copied().collect();
        let variables = chart.dense(moving.into_iter());
        let square =
            if variables.nrows() == chart.dimension() { variables } else { variables.qr().thin_R().to_owned() };
        let factor = square.transpose().to_owned();
        let rows = factor.partial_piv_lu().solve(Self::stacked(forms));
        let origin = vec![0.0; chart.dimension()];
        if rows.is_all_finite() { Ok(Self { rows, factor, origin, settled: true }) } else { Err(PrepareError::Skewed) }
    }
}

/// A body that walks can sample, with the map back to the user's variables.
#[derive(Debug)]
pub struct Rounded {
    body: DensePolytope,
    projection: Projection,
    variables: VariableMap,
    /// The readout as `frame * (x - origin)`, for the user's variables `x`.
    frame: SparseRows,
    settled: bool,
}

/// Chooses coordinates for a presolved set.
pub fn round(presolved: &Presolved<'_>, rounding: Rounding, control: &Control<'_>) -> Result<Rounded, PrepareError> {
    round_within(presolved, rounding, propagation::MOST_SWEEPS, control)
}

fn round_within(
    presolved: &Presolved<'_>,
    rounding: Rounding,
    most_sweeps: usize,
    control: &Control<'_>,
) -> Result<Rounded, PrepareError> {
    control.report(Stage::Rounding, Some(0.0));
    let chart = Chart::new(presolved)?;
    let (walls, mut limits) = chart.walls();
    let first_coordinate = walls.rows() - chart.dimension();
    let mut forms = Mat::zeros(first_coordinate, chart.dimension());
    (0..first_coordinate).for_each(|i| walls.row(i).iter().for_each(|&(k, value)| forms[(i, k)] = value));
    let Shape { rows, factor, origin, settled } = match rounding {
        Rounding::None if chart.dimension() > 0 => Shape::as_given(&chart, forms.as_ref())?,
        _ => propagation::fit(forms.as_ref(), &limits, most_sweeps, control)?,
    };
    drop(forms);

    // A fit that has not settled may have its mean outside. The centre never is.
    let mut shifts = dense::apply(rows.transpose(), &origin);
    let reach = shifts.iter().zip(&limits).map(|(shift, (lower, upper))| (shift / lower).max(shift / upper));
    let share = FARTHEST_ORIGIN / reach.fold(FARTHEST_ORIGIN, f64::max);
    for (shift, limits) in shifts.iter_mut().zip(&mut limits) {
        *shift *= share;
        *limits = (limits.0 - *shift, limits.1 - *shift);
    }
    // The body scales its rows to unit length, so coordinate k is `lengths[k]` times its readout.
    let length = |row: &[f64]| dot(row, row).sqrt();
    let wall_lengths: Vec<_> = (0..rows.ncols()).map(|i| length(rows.col_as_slice(i))).collect();
    let lengths = &wall_lengths[first_coordinate..];
    let (projection, variables) = way_back(presolved, &chart, &shifts[first_coordinate..], lengths);
    let frame_row = |(&(subject, unit), length): (&(Subject, f64), &f64)| match subject {
        Subject::Variable(j) => vec![(j, 1.0 / (unit * length))],
        Subject::Row(i) => presolved.polytope.matrix().row(i).iter().map(|&(j, a)| (j, a / (unit * length))).collect(),
    };
    let frame = SparseRows::from_rows(variables.variables(), chart.coordinates.iter().zip(lengths).map(frame_row));
    let mut body = DensePolytope::new(rows.transpose(), &limits, factor.transpose().to_owned());
    if rounding != Rounding::None && walls.nonzeros() <= SPARSE_AXIS * chart.dimension() {
        let unit = walls
            .iter()
            .zip(&wall_lengths)
            .map(|(wall, length)| wall.iter().map(move |&(k, value)| (k, value / length)));
        body = body.with_sparse_axes(&SparseRows::from_rows(chart.dimension(), unit).transpose());
    }
    Ok(Rounded { body, projection, variables, frame, settled })
}

/// The maps from the readout to the series and on to the variables, where `z = origin + lengths * readout`.
fn way_back(presolved: &Presolved<'_>, chart: &Chart, origin: &[f64], lengths: &[f64]) -> (Projection, VariableMap) {
    let mut series: Vec<_> = chart.variables.iter().flatten().map(|variable| variable.0).collect();
    series.sort_unstable();
    series.dedup();
    let coordinate = |form: &Form| if let &Form::Coordinate(k) = form { Some(k) } else { None };
    let copied: Vec<_> = series.iter().filter_map(coordinate).collect();
    let mut combined = chart.dense(series[copied.len()..].iter().map(|&form| (form, 1.0)));
    combined.col_iter_mut().zip(lengths).for_each(|(mut column, &length)| column *= length);

    let source = |(j, &centre): (usize, &f64)| match chart.variables[j] {
        None => Source::Constant(centre),
        Some((form, factor)) => Source::Series {
            index: series.partition_point(|&other| other < form),
            factor: factor * coordinate(&form).map_or(1.0, |k| lengths[k]),
            offset: centre + factor * chart.value(form, origin),
            bounds: presolved.polytope.bounds()[j],
        },
    };
    let sources = presolved.findings().point.iter().enumerate().map(source).collect();
    (Projection::new(copied, combined), VariableMap(sources))
}

impl Rounded {
    /// The body. Its dimension is 0 if the set is a single point.
    pub fn body(&self) -> &DensePolytope {
        &self.body
    }

    /// The map from the body's readout to the distinct series behind the user's variables.
    pub fn projection(&self) -> &Projection {
        &self.projection
    }

    /// The map from those series to the variables.
    pub fn variables(&self) -> &VariableMap {
        &self.variables
    }

    /// False if expectation propagation did not settle. The law is exact all the same, but walks may be slower.
    pub fn settled(&self) -> bool {
        self.settled
    }

    /// The user's variables at a point of the body.
    pub fn to_variables(&self, point: &[f64]) -> Vec<f64> {
        let mut series = vec![0.0; self.projection.series()];
        self.projection.apply(self.body.readout(&self.body.cursor(point)), 1, &mut series, 1);
        (0..self.variables.variables()).map(|j| self.variables.value(j, |index| series[index])).collect()
    }

    /// The point of the body for values of the user's variables, which must lie in the affine hull.
    pub fn to_point(&self, variables: &[f64]) -> Vec<f64> {
        let moves: Vec<_> = variables.iter().enumerate().map(|(j, x)| x - self.variables.value(j, |_| 0.0)).collect();
        self.body.point_of(&(0..self.frame.rows()).map(|k| self.frame.dot(k, &moves)).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests;
