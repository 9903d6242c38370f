//! Coordinates on the affine hull: `n` of the problem's own variables and inequalities, measured from the centre.

use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{Factor, Law, Polytope, Subject};
use serde::{Deserialize, Serialize};

use crate::Presolved;

/// A linear function of the coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Form {
    /// One coordinate.
    Coordinate(usize),
    /// A row of the chart's forms.
    Combination(usize),
}

/// The set as `{z : limits hold for z and for forms * z}`, with the origin inside. Columns of the presolved system
/// that move in proportion share one form, whose limits are the tightest of theirs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Chart {
    /// The subject of each coordinate, and its change when the coordinate rises by one.
    pub coordinates: Vec<(Subject, f64)>,
    coordinate_limits: Vec<(f64, f64)>,
    forms: SparseRows,
    form_limits: Vec<(f64, f64)>,
    /// For each of the user's variables that moves, its form and its change per unit of that.
    pub variables: Vec<Option<(Form, f64)>>,
}

impl Chart {
    pub fn new(presolved: &Presolved<'_>) -> Self {
        let Presolved { hull, classes, subjects, .. } = presolved;
        let free = hull.echelon.free_columns();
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
        chart
    }

    pub fn dimension(&self) -> usize {
        self.coordinates.len()
    }

    pub fn combinations(&self) -> usize {
        self.forms.rows()
    }

    /// The coordinates as functions of how far the variables are from the centre.
    pub fn frame(&self, polytope: &Polytope) -> SparseRows {
        let row = |&(subject, unit): &(Subject, f64)| match subject {
            Subject::Variable(j) => vec![(j, 1.0 / unit)],
            Subject::Row(i) => polytope.matrix().row(i).iter().map(|&(j, a)| (j, a / unit)).collect(),
        };
        SparseRows::from_rows(polytope.variables(), self.coordinates.iter().map(row))
    }

    pub fn limits(&self, form: Form) -> (f64, f64) {
        match form {
            Form::Coordinate(k) => self.coordinate_limits[k],
            Form::Combination(i) => self.form_limits[i],
        }
    }

    /// The set, with the factor `weight(j)` on how far variable `j` is from the centre. Forms that are left with no
    /// limit and no weight are dropped.
    pub fn law(&self, weight: impl Fn(usize) -> Factor) -> Law {
        let limits = self.form_limits.iter().chain(&self.coordinate_limits);
        let mut factors: Vec<_> = limits.map(|&(lower, upper)| Factor::between(lower, upper)).collect();
        for (j, (form, factor)) in self.variables.iter().enumerate().filter_map(|(j, variable)| Some((j, (*variable)?)))
        {
            let place = match form {
                Form::Coordinate(k) => self.forms.rows() + k,
                Form::Combination(i) => i,
            };
            factors[place] = factors[place].and(weight(j).substitute(0.0, factor));
        }
        let mut law = Law::independent(factors.split_off(self.forms.rows()));
        for (form, factor) in self.forms.iter().zip(factors).filter(|row| row.1 != Factor::FREE) {
            law.add_form(form.iter().copied(), factor);
        }
        law
    }

    /// A matrix with the given multiples of forms as its rows. `None` gives a row of zeros.
    pub fn sparse(&self, rows: impl Iterator<Item = Option<(Form, f64)>>) -> SparseRows {
        let row = |multiple| match multiple {
            None => Vec::new(),
            Some((Form::Coordinate(k), factor)) => vec![(k, factor)],
            Some((Form::Combination(i), factor)) => {
                self.forms.row(i).iter().map(|&(k, value)| (k, factor * value)).collect()
            }
        };
        SparseRows::from_rows(self.dimension(), rows.map(row))
    }
}
