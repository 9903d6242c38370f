//! R-hat and effective sample size from the moments of equally long chains.

/// The variance within chains, and the pooled estimate that adds the spread of their means.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variances {
    within: f64,
    pooled: f64,
    chains: usize,
    length: usize,
}

impl Variances {
    /// `spread` is the mean over chains of the variance with divisor `length`.
    pub fn new(means: &[f64], spread: f64, length: usize) -> Self {
        let count = means.len() as f64;
        let grand = means.iter().sum::<f64>() / count;
        let between = means.iter().map(|mean| (mean - grand).powi(2)).sum::<f64>() / (count - 1.0);
        let within = spread * length as f64 / (length as f64 - 1.0);
        Self { within, pooled: spread + between, chains: means.len(), length }
    }

    pub fn rhat(self) -> f64 {
        (self.pooled / self.within).sqrt()
    }

    /// Geyer's initial monotone sequence estimate. `autocovariance` gives the mean over chains at a lag, with
    /// divisor `length`, and is asked only up to the cut-off. It may give up, and then so does this.
    pub fn ess(self, mut autocovariance: impl FnMut(usize) -> Option<f64>) -> Option<f64> {
        let draws = (self.chains * self.length) as f64;
        if self.pooled == 0.0 {
            return Some(draws);
        }
        let mut correlation = |lag| Some(1.0 - (self.within - autocovariance(lag)?) / self.pooled);
        let (mut even, mut pair) = (1.0, 1.0 + correlation(1)?);
        let (mut sum, mut cap, mut lag) = (0.0, f64::INFINITY, 2);
        while lag + 2 < self.length && pair > 0.0 {
            cap = cap.min(pair);
            sum += cap;
            even = correlation(lag)?;
            pair = even + correlation(lag + 1)?;
            lag += 2;
        }
        let last = if pair >= 0.0 { even } else { even.max(0.0) };
        Some(draws / (2.0 * sum - 1.0 + last).max(1.0 / draws.log10()))
    }
}
