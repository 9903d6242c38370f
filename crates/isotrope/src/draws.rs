//! Draws in the user's own variables.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use isotrope_formats::Table;
use isotrope_prepare::VariableMap;
use isotrope_walks::Draws;

use crate::{Diagnosis, Error, Fault, Findings, Insight, Objective, Output, Points, Run};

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
    /// Judges draws from any sampler, as a run is judged but for the halfspace test. Each chain lists its draws, and
    /// each draw has a value for every name. The seed, the findings and the counts of the run mean nothing.
    pub fn of_chains(names: Vec<String>, chains: &[Vec<impl AsRef<[f64]> + Sync>]) -> Result<Self, Error> {
        let points = || chains.iter().flatten().map(AsRef::as_ref);
        let whole = points().all(|point| point.len() == names.len() && point.iter().all(|value| value.is_finite()));
        let Some(first) = points().next().filter(|_| whole && !chains.iter().any(Vec::is_empty)) else {
            return Err(Fault::new("every chain needs draws, and each draw a finite value for each variable").into());
        };
        let moves = |j: usize| points().any(|point| point[j] != first[j]);
        let (moving, fixed): (Vec<_>, _) = (0..names.len()).partition(|&j| moves(j));
        let lengths: Vec<_> = chains.iter().map(Vec::len).collect();
        Ok(Self {
            run: isotrope_walks::judge(&lengths, moving.len(), |chain, draw, k| {
                chains[chain][draw].as_ref()[moving[k]]
            }),
            seed: 0,
            insight: Insight::default(),
            rounding_settled: true,
            preparation_time: Duration::ZERO,
            variables: VariableMap::of_constants(
                (0..names.len()).map(|j| fixed.binary_search(&j).is_ok().then(|| first[j])),
            ),
            findings: Findings { fixed, point: first.into(), ..Findings::default() },
            names,
        })
    }

    /// The same for the draws in a file. If that does not tell its chains, it has so many of equal length.
    pub fn of_points(Points { names, mut chains }: Points, count: Option<usize>) -> Result<Self, Error> {
        match (&mut chains[..], count) {
            ([all], Some(count)) if count > 0 && all.len().is_multiple_of(count) && !all.is_empty() => {
                let (length, mut rest) = (all.len() / count, std::mem::take(all).into_iter());
                chains = (0..count).map(|_| rest.by_ref().take(length).collect()).collect();
            }
            ([all], Some(count)) => {
                return Err(
                    Fault::new(format!("{} draws do not make {count} chains of equal length", all.len())).into()
                );
            }
            (all, Some(count)) if all.len() != count => {
                return Err(Fault::new(format!("the draws are of {} chains, not {count}", all.len())).into());
            }
            _ => {}
        }
        let width = chains.iter().flatten().next().map_or(0, Vec::len);
        Self::of_chains(names.unwrap_or_else(|| (0..width).map(|j| format!("x{j}")).collect()), &chains)
    }

    /// The diagnostics of one variable over the whole monitored run. `None` if it is fixed.
    pub fn diagnosis(&self, variable: usize) -> Option<Diagnosis> {
        self.run.verdict.series.get(self.variables.series_of(variable)?).copied()
    }

    /// One variable for each group that moves in proportion.
    pub fn distinct_variables(&self) -> Vec<usize> {
        let mut seen = HashSet::new();
        (0..self.names.len())
            .filter(|&j| self.variables.series_of(j).is_some_and(|series| seen.insert(series)))
            .collect()
    }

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

    /// The same in one vector, on the current rayon pool.
    pub fn to_vec(&self) -> Vec<f64> {
        self.with_table(&Vec::from_iter(0..self.names.len()), |table| table.to_vec())
    }

    /// Lets `read` see the draws of some variables.
    fn with_table<T>(&self, variables: &[usize], read: impl FnOnce(&Table<'_>) -> T) -> T {
        let fill = |chain, draws: Range<usize>, points: &mut [f64]| {
            for stretch in Draws::stretches(draws.clone()) {
                let points =
                    &mut points[(stretch.start - draws.start) * variables.len()..][..stretch.len() * variables.len()];
                for (column, &j) in variables.iter().enumerate() {
                    let series = self.variables.series_of(j).map(|k| self.run.draws.values(chain, stretch.clone(), k));
                    let places = points.chunks_exact_mut(variables.len()).map(|point| &mut point[column]);
                    self.variables.copy(j, series.unwrap_or_default(), places);
                }
            }
        };
        let names: Vec<_> = variables.iter().map(|&j| self.names[j].clone()).collect();
        read(&Table { names: &names, chain_lengths: &self.chain_lengths(), fill: &fill })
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
        self.write_variables(output, &Vec::from_iter(0..self.names.len()))
    }

    /// The same for only these variables, in this order.
    pub fn write_variables(&self, output: &Output, variables: &[usize]) -> Result<(), Error> {
        Ok(self.with_table(variables, |table| output.write(table))?)
    }
}
