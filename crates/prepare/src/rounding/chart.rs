//! Coordinates on the affine hull: `n` of the problem's own variables and inequalities, measured from the centre.

use faer::Mat;
use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{MOST_GRAM_ROWS, Subject};

use super::MOST_TALL_ENTRIES;
use crate::{PrepareError, Presolved};

/// A linear function of the coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// One coordinate.
    Coordinate(usize),
    /// A row of [`Chart::forms`].
    Combination(usize),
}

/// The set as `{z : limits hold for z and for forms * z}`, with the origin inside. Columns of the presolved system
/// that move in proportion share one form, whose limits are the tightest of theirs.
pub(super) struct Chart {
    /// The subject of each coordinate, and its change when the coordinate rises by one.
    pub coordinates: Vec<(Subject, f64)>,
    pub coordinate_limits: Vec<(f64, f64)>,
    pub forms: SparseRows,
    pub form_limits: Vec<(f64, f64)>,
    /// For each of the user's variables that moves, its form and its change per unit of that.
    pub variables: Vec<Option<(Form, f64)>>,
}

impl Chart {
    pub fn new(presolved: &Presolved<'_>) -> Result<Self, PrepareError> {
        let Presolved { hull, classes, subjects, .. } = presolved;
        let free = hull.echelon.free_columns();
        let rows =
            classes.iter().enumerate().filter(|(j, class)| class.is_some_and(|class| class.leader == *j)).count();
        if rows > MOST_GRAM_ROWS && rows.saturating_mul(free.len()) > MOST_TALL_ENTRIES {
            return Err(PrepareError::TooLarge { rows, dimension: free.len() });
        }
        let motions = hull.basis();

        // By the leader of each class: its form, and how far the leader moves per unit of that.
        let mut leaders = vec![None; classes.len()];
        for (k, &j) in free.iter().enumerate() {
            classes[j]
                .inspect(|class| leaders[class.leader] = Some((Form::Coordinate(k), hull.scales[j] / class.factor)));
        }
        let open = (f64::NEG_INFINITY, f64::INFINITY);
        let mut chart = Self {
            coordinates: free.iter().map(|&j| (subjects[j], hull.scales[j])).collect(),
            coordinate_limits: vec![open; free.len()],
            forms: SparseRows::new(free.len()),
            form_limits: Vec::new(),
            variables: vec![None; presolved.polytope.variables()],
        };
        for (j, (class, (lower, upper))) in classes.iter().zip(presolved.interior.room()).enumerate() {
            let Some(class) = class else { continue };
            let (form, unit) = *leaders[class.leader].get_or_insert_with(|| {
                let largest = motions.row(j).iter().map(|entry| entry.1.abs()).fold(f64::MIN_POSITIVE, f64::max);
                chart.forms.push(motions.row(j).iter().map(|&(k, value)| (k, value / largest)));
                chart.form_limits.push(open);
                (Form::Combination(chart.form_limits.len() - 1), largest)
            });
            let factor = class.factor * unit;
            let limits = match form {
                Form::Coordinate(k) => &mut chart.coordinate_limits[k],
                Form::Combination(i) => &mut chart.form_limits[i],
            };
            let (from, to) = (lower / factor, upper / factor);
            *limits = (limits.0.max(from.min(to)), limits.1.min(from.max(to)));
            if let Subject::Variable(variable) = subjects[j] {
                chart.variables[variable] = Some((form, factor));
            }
        }
        Ok(chart)
    }

    pub fn dimension(&self) -> usize {
        self.coordinates.len()
    }

    /// The forms that have a limit, and then the coordinates.
    pub fn walls(&self) -> (SparseRows, Vec<(f64, f64)>) {
        let limited = |&i: &usize| self.form_limits[i].0.is_finite() || self.form_limits[i].1.is_finite();
        let rows: Vec<_> = (0..self.forms.rows()).filter(limited).collect();
        let limits = rows.iter().map(|&i| self.form_limits[i]).chain(self.coordinate_limits.iter().copied()).collect();
        let mut walls =
            SparseRows::from_rows(self.dimension(), rows.iter().map(|&i| self.forms.row(i).iter().copied()));
        (0..self.dimension()).for_each(|k| walls.push([(k, 1.0)]));
        (walls, limits)
    }

    /// A matrix with the given multiples of forms as its rows.
    pub fn dense(&self, rows: impl ExactSizeIterator<Item = (Form, f64)>) -> Mat<f64> {
        let mut matrix = Mat::zeros(rows.len(), self.dimension());
        for (row, (form, factor)) in rows.enumerate() {
            match form {
                Form::Coordinate(k) => matrix[(row, k)] = factor,
                Form::Combination(i) => {
                    self.forms.row(i).iter().for_each(|&(k, value)| matrix[(row, k)] = factor * value)
                }
            }
        }
        matrix
    }

    pub fn value(&self, form: Form, point: &[f64]) -> f64 {
        match form {
            Form::Coordinate(k) => point[k],
            Form::Combination(i) => self.forms.dot(i, point),
        }
    }
}
