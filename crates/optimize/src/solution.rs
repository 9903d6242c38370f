//! What every method gives.

use isotrope_oracles::Halt;
use isotrope_prepare::Conflict;

use crate::{Method, Settings};

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The gap is within the tolerance.
    Optimal,
    /// The method has ended as it should, but cannot prove that.
    Approximate,
    /// The set has no point, or holds no ball of the radius that a search was given.
    Infeasible,
    /// The objective improves without limit.
    Unbounded,
    /// The method has run out of precision or of progress.
    NotConverged,
    /// It was stopped.
    Halted(Halt),
}

/// What backs the status of a linear program.
#[derive(Clone, Debug, PartialEq)]
pub enum Certificate {
    /// How the optimum changes as the limit that holds each row or variable rises.
    Duals {
        /// The shadow price of each row.
        rows: Vec<f64>,
        /// The reduced cost of each variable.
        variables: Vec<f64>,
    },
    /// Constraints that no point meets together.
    Conflict(Conflict),
    /// A direction that stays in the set, and along which the objective improves.
    Ray(Vec<f64>),
}

/// One iteration. Its point need not be feasible.
#[derive(Clone, Debug, PartialEq)]
pub struct Waypoint {
    /// The iterate, the query, or the mean of the random points.
    pub point: Vec<f64>,
    /// The objective there, or NaN where it was not asked for.
    pub value: f64,
    /// The gap so far, if one was known.
    pub gap: Option<f64>,
    /// The inverse temperature of annealing, or the weight of the objective on a barrier's path.
    pub t: Option<f64>,
}

/// The result of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// How it ended.
    pub status: Status,
    /// The method that ran.
    pub method: Method,
    /// The best feasible point that it found; empty if there is none.
    pub point: Vec<f64>,
    /// The objective there, in its own sense; NaN if there is no point.
    pub value: f64,
    /// The optimum is at most this far from the value.
    pub gap: Option<f64>,
    /// Cuts, Newton steps, annealing phases, rescalings or pivots.
    pub iterations: u64,
    /// The questions that the method asked about the set and the objective. Linear methods ask none.
    pub oracle_calls: u64,
    /// Duals, a conflict or a ray, where the method has them.
    pub certificate: Option<Certificate>,
    /// Every iteration, if that was asked for.
    pub path: Vec<Waypoint>,
    /// The seed that repeats the run.
    pub seed: u64,
}

impl Solution {
    pub(crate) fn without_point(status: Status, &Settings { method, seed, .. }: &Settings) -> Self {
        let (point, path) = Default::default();
        Self {
            status,
            method,
            point,
            value: f64::NAN,
            gap: None,
            iterations: 0,
            oracle_calls: 0,
            certificate: None,
            path,
            seed,
        }
    }

    /// Changes every point, and multiplies every value by `sign`.
    pub(crate) fn mapped(mut self, sign: f64, change: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        if !self.value.is_nan() {
            (self.point, self.value) = (change(&self.point), sign * self.value + 0.0);
        }
        self.path.iter_mut().for_each(|step| (step.point, step.value) = (change(&step.point), sign * step.value));
        self
    }
}
