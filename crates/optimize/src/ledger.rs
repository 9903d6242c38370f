//! What a method has found so far: its best point, its bound, its counts and its path. It minimizes.

use isotrope_oracles::{Control, Halt, Stage};

use crate::{OptimizeError, Settings, Solution, Status, Stop, Waypoint};

pub(crate) struct Ledger<'a> {
    pub settings: &'a Settings,
    pub control: &'a Control<'a>,
    pub solution: Solution,
    /// That of the next [`Waypoint`].
    pub t: Option<f64>,
    lower: f64,
    /// The first gap, which progress is measured from.
    first_gap: Option<f64>,
}

impl<'a> Ledger<'a> {
    pub fn new(settings: &'a Settings, control: &'a Control<'a>) -> Self {
        let solution = Solution::without_point(Status::NotConverged, settings);
        Self { settings, control, solution, t: None, lower: f64::NEG_INFINITY, first_gap: None }
    }

    /// The least value so far; infinite before the first point.
    pub fn best(&self) -> f64 {
        self.solution.value.min(f64::INFINITY)
    }

    /// Notes a feasible point.
    pub fn visit(&mut self, point: &[f64], value: f64) {
        if value < self.best() {
            (self.solution.point, self.solution.value) = (point.into(), value);
        }
    }

    /// Notes that no feasible value is below both `lower` and the best one.
    pub fn bound(&mut self, lower: f64) {
        self.lower = self.lower.max(lower);
    }

    pub fn gap(&self) -> Option<f64> {
        Some(self.best() - self.lower).filter(|gap| gap.is_finite()).map(|gap| gap.max(0.0))
    }

    /// The gap that the tolerance allows.
    pub fn allowed(&self) -> f64 {
        self.settings.tolerance() * self.solution.value.abs().max(1.0)
    }

    pub fn is_met(&self) -> bool {
        self.gap().is_some_and(|gap| gap <= self.allowed())
    }

    /// Counts an iteration, and fails if the run should stop.
    pub fn iterate(&mut self, point: &[f64], value: f64) -> Result<(), Halt> {
        let gap = self.gap();
        self.solution.iterations += 1;
        if self.settings.path {
            self.solution.path.push(Waypoint { point: point.into(), value, gap, t: self.t });
        }
        self.first_gap = self.first_gap.or(gap);
        let done = gap.zip(self.first_gap).map(|(gap, first)| (first / gap).ln() / (first / self.allowed()).ln());
        self.control.report(Stage::Optimizing, done.filter(|done| done.is_finite()).map(|done| done.clamp(0.0, 1.0)));
        self.control.check()
    }

    /// The solution of a method that has ended so.
    pub fn close(self, ending: Result<Status, Stop>) -> Result<Solution, OptimizeError> {
        Ok(Solution { status: ending.or_else(Stop::into_status)?, gap: self.gap(), ..self.solution })
    }
}
