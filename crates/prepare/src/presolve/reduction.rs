//! The reductions that need no solver: fixed variables, and empty, singleton, forcing, slack and parallel rows.

use std::collections::VecDeque;

use isotrope_interior_point::System;
use isotrope_linalg_kernels::{Inexact, SparseRows, parallel_rows};
use isotrope_oracles::{Polytope, Side, Subject};

/// Rows are parallel if they agree to the last digits that a spreadsheet keeps.
const PARALLEL: f64 = 1e-14;

pub(super) type Limits = (Inexact, Inexact);

/// A reduction has shown that no point meets the constraints.
#[derive(Clone, Copy, Debug)]
pub(super) struct Empty;

/// A polytope whose limits tighten, and whose rows retire, while its set stays the same.
pub(super) struct Reduction<'a> {
    pub polytope: &'a Polytope,
    pub bounds: Vec<Limits>,
    pub row_limits: Vec<Limits>,
    /// Rows that still say something that the bounds and the other rows do not.
    pub active: Vec<bool>,
    /// `(row, the earlier row that it is a multiple of)`.
    pub parallel: Vec<(usize, usize)>,
    /// What has become of the rows that left a limit behind, in order.
    pub retired: Vec<Retired>,
    columns: SparseRows,
    queue: VecDeque<usize>,
    queued: Vec<bool>,
}

/// A row that now speaks through other limits. Its dual value must be recovered from theirs.
#[derive(Clone, Debug)]
pub(super) enum Retired {
    /// Its moving part is `factor` times that of `subject`, whose lower and upper limit it may have `tightened`.
    Merged { row: usize, subject: Subject, factor: f64, tightened: [bool; 2] },
    /// It could be met only where `sign` times itself is largest, which pinned its moving `terms`.
    Forcing { row: usize, sign: f64, terms: Vec<(usize, f64)> },
}

pub(super) fn is_fixed((lower, upper): Limits) -> bool {
    lower.value == upper.value
}

impl<'a> Reduction<'a> {
    /// Takes the rows of `polytope` with the given limits in place of its own.
    pub fn new(polytope: &'a Polytope, limits: impl Fn(Subject) -> (f64, f64)) -> Result<Self, Empty> {
        let checked = |subject| {
            let (lower, upper) = limits(subject);
            if lower <= upper { Ok((lower.into(), upper.into())) } else { Err(Empty) }
        };
        let row_limits: Vec<Limits> = (0..polytope.rows()).map(Subject::Row).map(checked).collect::<Result<_, _>>()?;
        Ok(Self {
            polytope,
            bounds: (0..polytope.variables()).map(Subject::Variable).map(checked).collect::<Result<_, _>>()?,
            active: row_limits
                .iter()
                .map(|(lower, upper)| lower.value.is_finite() || upper.value.is_finite())
                .collect(),
            row_limits,
            parallel: Vec::new(),
            retired: Vec::new(),
            columns: polytope.matrix().transpose(),
            queue: (0..polytope.rows()).collect(),
            queued: vec![true; polytope.rows()],
        })
    }

    pub fn limits(&self, subject: Subject) -> Limits {
        match subject {
            Subject::Variable(j) => self.bounds[j],
            Subject::Row(i) => self.row_limits[i],
        }
    }

    /// Applies every reduction until none finds more.
    pub fn simplify(&mut self) -> Result<(), Empty> {
        // Limits that differ only by rounding are one value.
        for j in 0..self.bounds.len() {
            self.tighten(Subject::Variable(j), self.bounds[j])?;
        }
        for i in 0..self.row_limits.len() {
            self.tighten(Subject::Row(i), self.row_limits[i])?;
        }
        while !self.queue.is_empty() {
            while let Some(row) = self.queue.pop_front() {
                self.queued[row] = false;
                if self.active[row] {
                    self.examine(row)?;
                }
            }
            self.merge_parallel_rows()?;
        }
        Ok(())
    }

    /// Makes one limit hold with equality.
    pub fn pin(&mut self, subject: Subject, side: Side) {
        let (lower, upper) = self.limits(subject);
        self.set(subject, if side == Side::Lower { (lower, lower) } else { (upper, upper) });
    }

    fn set(&mut self, subject: Subject, limits: Limits) {
        let (own, rows) = match subject {
            Subject::Variable(j) => (&mut self.bounds[j], self.columns.row(j)),
            Subject::Row(i) => (&mut self.row_limits[i], &[(i, 1.0)][..]),
        };
        if std::mem::replace(own, limits) != limits {
            self.queue
                .extend(rows.iter().map(|entry| entry.0).filter(|&i| !std::mem::replace(&mut self.queued[i], true)));
        }
    }

    fn tighten(&mut self, subject: Subject, (new_lower, new_upper): Limits) -> Result<(), Empty> {
        let (old_lower, old_upper) = self.limits(subject);
        let cleaned = |limit: Inexact| Inexact { value: limit.cleaned() + 0.0, ..limit };
        let lower = if new_lower.plus(-1.0, old_lower).is_positive() { cleaned(new_lower) } else { old_lower };
        let upper = if old_upper.plus(-1.0, new_upper).is_positive() { cleaned(new_upper) } else { old_upper };
        let width = upper.plus(-1.0, lower);
        if width.is_negative() {
            return Err(Empty);
        }
        // Of two limits that meet, one that was there before is more likely the user's own number.
        let met = if lower == old_lower { lower } else { upper };
        self.set(subject, if width.is_positive() { (lower, upper) } else { (met, met) });
        Ok(())
    }

    /// Retires a row whose moving part is `factor` times that of `subject`, and which puts the `limits` on that.
    fn merge(&mut self, row: usize, subject: Subject, factor: f64, limits: Limits) -> Result<(), Empty> {
        let before = self.limits(subject);
        self.active[row] = false;
        self.tighten(subject, limits)?;
        let after = self.limits(subject);
        let tightened = [after.0.value > before.0.value, after.1.value < before.1.value];
        self.retired.push(Retired::Merged { row, subject, factor, tightened });
        Ok(())
    }

    fn moving(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.polytope.matrix().row(row).iter().copied().filter(|entry| !is_fixed(self.bounds[entry.0]))
    }

    /// What the fixed variables add to a row.
    fn constant(&self, row: usize) -> Inexact {
        let fixed = self.polytope.matrix().row(row).iter().filter(|entry| is_fixed(self.bounds[entry.0]));
        Inexact::sum(fixed.map(|&(j, a)| self.bounds[j].0.times(a)))
    }

    /// The limits that a row puts on `y`, where its moving part is `factor * y`.
    fn limits_through(&self, row: usize, factor: f64) -> Limits {
        let ((lower, upper), constant) = (self.row_limits[row], self.constant(row));
        let [lower, upper] = [lower, upper].map(|limit| limit.plus(-1.0, constant).over(factor));
        if factor > 0.0 { (lower, upper) } else { (upper, lower) }
    }

    /// The largest value of `sign` times a row within the bounds.
    fn most(&self, row: usize, sign: f64) -> Inexact {
        let term =
            |&(j, a): &(usize, f64)| if sign * a > 0.0 { self.bounds[j].1 } else { self.bounds[j].0 }.times(sign * a);
        let terms = self.polytope.matrix().row(row).iter().map(term);
        if terms.clone().all(|term| term.value.is_finite()) { Inexact::sum(terms) } else { f64::INFINITY.into() }
    }

    fn examine(&mut self, row: usize) -> Result<(), Empty> {
        let moving: Vec<_> = self.moving(row).collect();
        if let [(column, factor)] = moving[..] {
            return self.merge(row, Subject::Variable(column), factor, self.limits_through(row, factor));
        }
        let ((lower, upper), up, down) = (self.row_limits[row], self.most(row, 1.0), self.most(row, -1.0));
        let margins = [(1.0, up.plus(-1.0, lower)), (-1.0, down.plus(1.0, upper))];
        if margins.iter().any(|margin| margin.1.is_negative()) {
            return Err(Empty);
        }
        if let Some(&(sign, _)) = margins.iter().find(|margin| !margin.1.is_positive()) {
            self.active[row] = false;
            for &(j, a) in &moving {
                self.pin(Subject::Variable(j), if sign * a > 0.0 { Side::Upper } else { Side::Lower });
            }
            self.retired.push(Retired::Forcing { row, sign, terms: moving });
        } else if up.value <= upper.value && -down.value >= lower.value {
            self.active[row] = false;
        }
        Ok(())
    }

    fn active_rows(&self) -> Vec<usize> {
        (0..self.active.len()).filter(|&i| self.active[i]).collect()
    }

    fn merge_parallel_rows(&mut self) -> Result<(), Empty> {
        let rows = self.active_rows();
        let matrix = SparseRows::from_rows(self.bounds.len(), rows.iter().map(|&i| self.moving(i)));
        for (&row, multiple) in rows.iter().zip(parallel_rows(&matrix, PARALLEL)) {
            let leader = rows[multiple.leader];
            if leader != row {
                let ((lower, upper), constant) = (self.limits_through(row, multiple.factor), self.constant(leader));
                let limits = (lower.plus(1.0, constant), upper.plus(1.0, constant));
                self.merge(row, Subject::Row(leader), multiple.factor, limits)?;
                self.parallel.push((row, leader));
            }
        }
        Ok(())
    }

    /// The value of each variable, from the `values` of some `subjects`. The others are fixed.
    pub fn variables(&self, subjects: &[Subject], values: &[f64]) -> Vec<f64> {
        let mut point: Vec<_> = self.bounds.iter().map(|bounds| bounds.0.value).collect();
        for (&subject, &value) in subjects.iter().zip(values) {
            if let Subject::Variable(j) = subject {
                point[j] = value;
            }
        }
        point
    }

    /// The equations that remain, in which each inequality has a column for its value. With them come the subject
    /// of each column, and the row of each equation.
    pub fn system(&self) -> (System, Vec<Subject>, Vec<usize>) {
        let (n, rows) = (self.bounds.len(), self.active_rows());
        let subjects = (0..n).map(Subject::Variable).chain(rows.iter().map(|&i| Subject::Row(i)));
        let subjects: Vec<_> = subjects.filter(|&subject| !is_fixed(self.limits(subject))).collect();
        let mut place = vec![0; n];
        let mut slack_column = 0;
        for (column, subject) in subjects.iter().enumerate() {
            if let &Subject::Variable(j) = subject {
                (place[j], slack_column) = (column, column + 1);
            }
        }
        let (mut matrix, mut rhs) = (SparseRows::new(subjects.len()), Vec::new());
        for &row in &rows {
            let equality = is_fixed(self.row_limits[row]);
            let slack = (!equality).then_some((slack_column, -1.0));
            slack_column += usize::from(!equality);
            matrix.push(self.moving(row).map(|(j, a)| (place[j], a)).chain(slack));
            // Far from the origin, a small right-hand side is still the difference of large terms.
            let offset = |(j, a): (usize, f64)| (a * 0f64.clamp(self.bounds[j].0.value, self.bounds[j].1.value)).abs();
            let noise = Inexact { value: 0.0, size: self.moving(row).map(offset).fold(0.0, f64::max) };
            let target = if equality { self.row_limits[row].0 } else { Inexact::ZERO };
            rhs.push(Inexact::sum([target, self.constant(row).times(-1.0), noise]));
        }
        let bounds = subjects.iter().map(|&subject| self.limits(subject)).collect();
        (System { matrix, rhs, bounds }, subjects, rows)
    }
}
