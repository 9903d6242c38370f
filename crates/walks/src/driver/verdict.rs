//! Whether chains have converged.

use isotrope_diagnostics::{Diagnosis, Halfspaces, rhat_limit};

/// The diagnostics of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// One for each series.
    pub series: Vec<Diagnosis>,
    /// The smallest bulk or tail ESS; 0 if a series never moved or the run is too short to tell.
    pub min_ess: f64,
    /// The largest R-hat; infinite in the same cases.
    pub max_rhat: f64,
    /// The ESS that the run had to reach.
    pub needed_ess: f64,
    /// The R-hat that it had to stay under: what perfect draws, as many as that ESS, meet 999 times in 1,000.
    pub rhat_limit: f64,
    /// The largest difference between the measures that two groups of chains give to a halfspace. NaN if there are no
    /// draws.
    pub halfspace_distance: f64,
    /// What that had to stay under, by the same rule as for R-hat.
    pub halfspace_limit: f64,
}

impl Verdict {
    /// A verdict that the halfspace test has not yet had a say in.
    pub(super) fn new(series: Vec<Diagnosis>, chains: usize, needed_ess: f64) -> Self {
        let rhat = |diagnosis: &Diagnosis| if diagnosis.rhat.is_nan() { f64::INFINITY } else { diagnosis.rhat };
        Self {
            min_ess: series.iter().map(Diagnosis::ess).fold(f64::INFINITY, f64::min),
            max_rhat: series.iter().map(rhat).reduce(f64::max).unwrap_or(1.0),
            needed_ess,
            rhat_limit: rhat_limit(series.len(), chains, needed_ess),
            halfspace_distance: 0.0,
            halfspace_limit: Halfspaces::limit(needed_ess),
            series,
        }
    }

    /// Whether ESS, R-hat and the halfspace test pass.
    pub fn passes(&self) -> bool {
        self.min_ess >= self.needed_ess
            && self.max_rhat <= self.rhat_limit
            && self.halfspace_distance <= self.halfspace_limit
    }

    /// The series with the smallest ESS.
    pub fn slowest(&self) -> Option<usize> {
        (0..self.series.len()).min_by(|&a, &b| self.series[a].ess().total_cmp(&self.series[b].ess()))
    }

    /// How many times longer the run should grow to pass at the next check. The costlier a check is beside the
    /// draws themselves, the wider the margin.
    pub(super) fn growth(&self, check_cost: f64) -> f64 {
        // The smallest of many noisy estimates lies a few standard errors low, and more so in a short run.
        let underlying = |smallest: f64| (1.5 + (2.25 + smallest).sqrt()).powi(2);
        let for_ess = underlying(self.needed_ess) / underlying(self.min_ess);
        // The excess of R-hat over 1 falls in proportion to the length, but is too noisy to plan far ahead by.
        let for_rhat = ((self.max_rhat - 1.0) / (self.rhat_limit - 1.0)).min(1.5);
        let for_halfspaces = (self.halfspace_distance / self.halfspace_limit).powi(2).min(2.0);
        let margin = 1.0 + (4.0 * check_cost).min(1.0) * (0.03 + 1.5 / self.min_ess.max(100.0).sqrt());
        (for_ess.max(for_rhat).max(for_halfspaces) * margin).max(1.05)
    }
}
