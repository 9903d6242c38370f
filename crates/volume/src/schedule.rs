//! How many steps each leg of a route gets.

use serde::{Deserialize, Serialize};

use crate::estimate::variance;

/// No leg has fewer steps.
pub(crate) const LEAST_STEPS: u64 = 4;

/// What one replica has gathered on each leg.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub log_weights: Vec<f64>,
    pub works: Vec<u64>,
}

impl Record {
    pub fn log_weight(&self) -> f64 {
        self.log_weights.iter().sum()
    }
}

/// What some replicas have shown about each leg. A leg's variance falls in proportion to its steps.
pub(crate) struct Costs {
    /// The variance with a single step, and the work of a step.
    legs: Vec<(f64, f64)>,
    /// The variance of the replicas' whole log weights.
    pub variance: f64,
}

impl Costs {
    pub fn new(records: &[Record], steps: &[u64]) -> Self {
        let own: Vec<_> = (0..steps.len()).map(|k| variance(records.iter().map(|r| r.log_weights[k]))).collect();
        let apart: f64 = own.iter().sum();
        // Slow mixing ties the legs together. The sum of their variances is the steadier figure where it does not.
        let whole = variance(records.iter().map(Record::log_weight)).max(apart);
        let work = |k: usize| records.iter().map(|r| r.works[k] as f64).sum::<f64>() / records.len() as f64;
        let leg = |(k, &steps): (usize, &u64)| {
            (own[k] * whole / apart.max(f64::MIN_POSITIVE) * steps as f64, work(k).max(1.0) / steps as f64)
        };
        Self { legs: steps.iter().enumerate().map(leg).collect(), variance: whole }
    }

    /// The steps that give a log weight the `variance` with the least work.
    pub fn steps_for(&self, variance: f64) -> Vec<u64> {
        let effort: f64 = self.legs.iter().map(|(scatter, work)| (scatter * work).sqrt()).sum();
        let steps = |(scatter, work): &(f64, f64)| (effort / variance * (scatter / work).sqrt()).ceil() as u64;
        self.legs.iter().map(|leg| steps(leg).max(LEAST_STEPS)).collect()
    }

    /// The variance at which a replica takes the given `work`.
    pub fn variance_for(&self, work: f64) -> f64 {
        self.legs.iter().map(|(scatter, work)| (scatter * work).sqrt()).sum::<f64>().powi(2) / work
    }

    /// The work of a replica with the given steps.
    pub fn work(&self, steps: impl IntoIterator<Item = u64>) -> f64 {
        self.legs.iter().zip(steps).map(|(leg, steps)| leg.1 * steps as f64).sum()
    }
}
