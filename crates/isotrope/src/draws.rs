//! Draws in the user's own variables.

use std::time::Duration;

use isotrope_formats::Table;
use isotrope_prepare::VariableMap;

use crate::{Error, Findings, Insight, Objective, Output, Run};

/// The mean of a quantity over the draws, with its error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// The standard deviation of the quantity.
    pub sd: f64,
    /// The standard error of the mean, from the quantity's own effective sample size.
    pub std_error: f64,
}

/// Draws, with all that is known about how far to trust them.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The status, diagnostics and counts of the run.
    pub run: Run,
    /// The seed that repeats it.
    pub seed: u64,
    /// What presolve found.
    pub findings: Findings,
    /// The optimum and the loops of the problem.
    pub insight: Insight,
    /// False if rounding did not settle, which costs only speed.
    pub rounding_settled: bool,
    /// The time spent before warm-up.
    pub preparation_time: Duration,
    pub(crate) names: Vec<String>,
    pub(crate) variables: VariableMap,
}

impl Sample {
    /// The names of the variables.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of draws in each chain.
    pub fn chain_lengths(&self) -> Vec<usize> {
        self.run.draws.chain_lengths()
    }

    /// The number of draws in all.
    pub fn draws(&self) -> usize {
        self.chain_lengths().iter().sum()
    }

    /// One variable of one draw.
    #[inline]
    pub fn value(&self, chain: usize, draw: usize, variable: usize) -> f64 {
        self.variables.value(variable, |series| self.run.draws.value(chain, draw, series))
    }

    /// One variable of all draws, chain after chain.
    pub fn column(&self, variable: usize) -> Vec<f64> {
        self.places().map(|(chain, draw)| self.value(chain, draw, variable)).collect()
    }

    /// All draws, chain after chain.
    pub fn points(&self) -> impl Iterator<Item = Vec<f64>> {
        self.places().map(|(chain, draw)| (0..self.names.len()).map(|j| self.value(chain, draw, j)).collect())
    }

    fn places(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        self.chain_lengths()
            .into_iter()
            .enumerate()
            .flat_map(|(chain, length)| (0..length).map(move |draw| (chain, draw)))
    }

    /// The variable with the smallest effective sample size, unless all are fixed or a summary of them is slower.
    pub fn slowest_variable(&self) -> Option<usize> {
        let slowest = self.run.verdict.slowest()?;
        (0..self.names.len()).find(|&j| self.variables.series_of(j) == Some(slowest))
    }

    /// The mean of one variable. It is NaN if there are no draws.
    pub fn estimate(&self, variable: usize) -> Estimate {
        self.estimate_of(&self.column(variable))
    }

    /// The mean of a linear function.
    pub fn estimate_objective(&self, objective: &Objective) -> Estimate {
        let value = |(chain, draw)| {
            objective.terms.iter().fold(objective.constant, |sum, &(j, c)| sum + c * self.value(chain, draw, j))
        };
        self.estimate_of(&self.places().map(value).collect::<Vec<_>>())
    }

    /// The mean of any function of the variables.
    pub fn expectation(&self, mut function: impl FnMut(&[f64]) -> f64) -> Estimate {
        self.estimate_of(&self.points().map(|point| function(&point)).collect::<Vec<_>>())
    }

    /// From one value for each draw, chain after chain.
    fn estimate_of(&self, values: &[f64]) -> Estimate {
        let (count, first) = (values.len() as f64, values.first().copied().unwrap_or(f64::NAN));
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let sd = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
        let lengths = self.chain_lengths();
        let length = lengths.iter().copied().min().unwrap_or(0);
        let fill = |_, series: &mut [f64]| {
            let mut rest = values;
            for (part, own) in series.chunks_exact_mut(length).zip(&lengths) {
                part.copy_from_slice(&rest.split_off(..*own).unwrap_or_default()[..length]);
            }
        };
        let own_ess = isotrope_diagnostics::diagnose(1, lengths.len(), length, fill)[0].bulk_ess;
        // Too few draws to judge by themselves are as good as the run that they were thinned from.
        let ess = if own_ess.is_nan() { self.run.verdict.min_ess.max(1.0) } else { own_ess };
        Estimate { mean, sd, std_error: sd / ess.min(count).sqrt() }
    }

    /// Writes all draws, on the current rayon pool.
    pub fn write(&self, output: &Output) -> Result<(), Error> {
        let fill = |chain, draw, values: &mut [f64]| {
            values.iter_mut().enumerate().for_each(|(j, x)| *x = self.value(chain, draw, j))
        };
        Ok(output.write(&Table { names: &self.names, chain_lengths: &self.chain_lengths(), fill: &fill })?)
    }
}
