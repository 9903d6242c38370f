//! Chains under a budget of counted work, and the two measures of how fast they mix.

use std::ops::Range;
use std::time::Instant;

use isotrope_diagnostics::diagnose;
use isotrope_linalg_kernels::passes::dot;
use isotrope_walks::{Chain, Experience, Tally, Walk};

use super::bodies::Body;
use super::plan::{Job, Readings};

/// The chains that measure an effective sample size, the most draws that each keeps, and the ESS that they must reach.
const CHAINS: usize = 4;
const MOST_DRAWS: usize = 1024;
const ESS: f64 = 300.0;
/// The chains of an ensemble, and the Kolmogorov distance from the exact law that they must come within.
pub const ENSEMBLE: usize = 160;
pub const NEAR: f64 = 0.15;
/// The error of the logarithm of such a time, as seen over seeds.
const TIME_ERROR: f64 = 0.2;
/// The work between two looks at the budget, and that of a burst which is timed.
const BURST: f64 = 1e7;
/// The fastest of these counts, so that other programs do not.
const TIMED_BURSTS: usize = 7;
const TUNING_ROUNDS: usize = 12;

/// The budget has run out, or the walk has failed.
#[derive(Debug)]
pub struct Spent;

/// A walk on a body, with the count of its work.
pub struct Runner<'a> {
    body: &'a Body,
    walk: &'a dyn Walk,
    pub step_size: f64,
    job: Job,
    pub tally: Tally,
    streams: u64,
}

/// The statistics of chains at even intervals: for each chain, draw after draw.
pub struct Record {
    pub draws: Vec<Vec<Vec<f64>>>,
    pub thinning: u64,
}

impl Record {
    pub fn new(chains: usize) -> Self {
        Self { draws: vec![Vec::new(); chains], thinning: 1 }
    }

    pub fn length(&self) -> usize {
        self.draws[0].len()
    }

    pub fn fill(&self, statistic: usize, out: &mut [f64]) {
        out.iter_mut().zip(self.draws.iter().flatten()).for_each(|(out, draw)| *out = draw[statistic]);
    }
}

/// The statistics that are judged together: the squared length, the first coordinate, and the others.
fn groups(statistics: usize) -> [Range<usize>; 3] {
    [0..1, 1..2, 2..statistics]
}

/// The largest Kolmogorov distance between the statistics of some points and those of exact ones.
pub fn distance(found: &[Vec<f64>], exact: &[Vec<f64>]) -> f64 {
    let of_group = |group: Range<usize>| {
        let [found, exact] = [found, exact].map(|all| {
            let mut values: Vec<_> = all.iter().flat_map(|statistics| &statistics[group.clone()]).copied().collect();
            values.sort_by(f64::total_cmp);
            values
        });
        let miss = |(rank, value): (usize, &f64)| {
            let share = exact.partition_point(|other| other < value) as f64 / exact.len() as f64;
            ((rank as f64 + 0.5) / found.len() as f64 - share).abs()
        };
        found.iter().enumerate().map(miss).fold(0.0, f64::max)
    };
    groups(exact[0].len()).map(of_group).into_iter().fold(0.0, f64::max)
}

impl<'a> Runner<'a> {
    pub fn new(body: &'a Body, walk: &'a dyn Walk, job: Job) -> Self {
        Self { body, walk, step_size: walk.theory_step_size().unwrap_or(0.0), job, tally: Tally::default(), streams: 0 }
    }

    /// A chain at each point, with a stream of its own.
    pub fn chains<'p>(&mut self, points: impl IntoIterator<Item = &'p Vec<f64>>) -> Vec<Chain> {
        let start = |point: &Vec<f64>| {
            self.streams += 1;
            Chain::new(
                self.body.target.cursor(point),
                self.walk.memory(),
                self.job.seed,
                (self.job.size as u64) << 32 | self.streams,
            )
        };
        points.into_iter().map(start).collect()
    }

    fn burst(&self) -> u64 {
        (BURST * self.tally.steps as f64 / self.tally.work.max(1) as f64).max(1.0) as u64
    }

    /// Takes so many steps with each chain.
    pub fn advance(&mut self, chains: &mut [Chain], steps: u64) -> Result<Tally, Spent> {
        let mut all = Tally::default();
        for chain in chains {
            let mut left = steps;
            while left > 0 {
                let count = left.min(self.burst());
                let tally = self.walk.steps(std::slice::from_mut(chain), self.step_size, count).map_err(|_| Spent)?;
                all += tally;
                self.tally += tally;
                left -= count;
                if self.tally.work as f64 > self.job.budget {
                    return Err(Spent);
                }
            }
        }
        Ok(all)
    }

    pub fn statistics(&self, chain: &Chain) -> Vec<f64> {
        self.body.statistics(&self.body.target.point(&chain.cursor))
    }

    /// Lets the walk choose its step size from `exact` points, as it would in warm-up.
    pub fn tune(&mut self, exact: &[Vec<f64>]) -> Result<(), Spent> {
        let Some(first) = self.walk.first_step_size() else { return Ok(()) };
        let spread = (exact.iter().map(|y| dot(y, y)).sum::<f64>() / (exact.len() * exact[0].len()) as f64).sqrt();
        let (mut chains, mut logs) = (self.chains(&exact[..CHAINS]), Vec::new());
        self.step_size = first;
        for _ in 0..TUNING_ROUNDS {
            let tally = self.advance(&mut chains, (2 * self.walk.sweep()).max(12))?;
            let [tries, work] = [tally.tries, tally.work].map(|count| count as f64 / tally.steps as f64);
            self.step_size =
                self.walk.tune(self.step_size, Experience { acceptance: tally.acceptance(), tries, work, spread });
            logs.push(self.step_size.ln());
        }
        self.step_size = (logs[TUNING_ROUNDS / 2..].iter().sum::<f64>() / (TUNING_ROUNDS / 2) as f64).exp();
        Ok(())
    }

    /// Makes the record a quarter longer, and thins it once it is full.
    pub fn extend(&mut self, chains: &mut [Chain], record: &mut Record) -> Result<(), Spent> {
        if record.length() >= MOST_DRAWS {
            record
                .draws
                .iter_mut()
                .for_each(|draws| *draws = std::mem::take(draws).into_iter().skip(1).step_by(2).collect());
            record.thinning *= 2;
        }
        let more = (record.length() / 8 * 2).max(64);
        for (chain, draws) in chains.iter_mut().zip(&mut record.draws) {
            for _ in 0..more {
                self.advance(std::slice::from_mut(chain), record.thinning)?;
                draws.push(self.statistics(chain));
            }
        }
        Ok(())
    }

    /// The steps for an effective sample of the slowest statistic, from `exact` starts, and the cost of a step.
    pub fn steps_per_sample(&mut self, exact: &[Vec<f64>]) -> Result<Readings, Spent> {
        let (mut chains, mut record) = (self.chains(exact.iter().rev().take(CHAINS)), Record::new(CHAINS));
        let ess = loop {
            self.extend(&mut chains, &mut record)?;
            let statistics = record.draws[0][0].len();
            let found = diagnose(statistics, CHAINS, record.length(), |k, out| record.fill(k, out));
            // The least of many noisy estimates would fall with their number, so like statistics are pooled.
            let pooled = |group: Range<usize>| {
                group.len() as f64 / found[group].iter().map(|one| 1.0 / one.bulk_ess.max(0.0)).sum::<f64>()
            };
            let ess = groups(statistics).map(pooled).into_iter().fold(f64::INFINITY, f64::min);
            if ess >= ESS {
                break ess;
            }
        };
        let (work, mut nanoseconds) = (self.tally.work as f64, f64::INFINITY);
        for _ in 0..TIMED_BURSTS {
            let began = Instant::now();
            let burst = self.walk.steps(&mut chains[..1], self.step_size, self.burst().max(8)).map_err(|_| Spent)?;
            nanoseconds = nanoseconds.min(1e9 * began.elapsed().as_secs_f64() / burst.steps as f64);
        }
        Ok(Readings::of([
            ("steps", (CHAINS * record.length()) as f64 * record.thinning as f64 / ess, 2.5 / ess.sqrt()),
            ("nanoseconds per step", nanoseconds, 0.05),
            ("work per step", work / self.tally.steps as f64, 0.0),
            ("oracle calls per step", self.tally.tries as f64 / self.tally.steps as f64, 0.0),
            ("acceptance", self.tally.acceptance(), 0.0),
            ("step size", self.step_size, 0.0),
        ]))
    }

    /// The steps until chains from the `starts` are [`NEAR`] the law of the `exact` points.
    pub fn steps_to_mix(&mut self, starts: &[Vec<f64>], exact: &[Vec<f64>]) -> Result<Readings, Spent> {
        let exact: Vec<_> = exact.iter().map(|point| self.body.statistics(point)).collect();
        let (mut chains, mut before) = (self.chains(starts.iter().cycle().take(ENSEMBLE)), (0, 1.0));
        loop {
            let more = (before.0 / 5).max(1);
            self.advance(&mut chains, more)?;
            let now = distance(&chains.iter().map(|chain| self.statistics(chain)).collect::<Vec<_>>(), &exact);
            if now <= NEAR {
                let steps = before.0 as f64 + more as f64 * (before.1 - NEAR) / (before.1 - now);
                return Ok(Readings::of([("steps", steps.max(1.0), TIME_ERROR)]));
            }
            before = (before.0 + more, now);
        }
    }

    /// The readings with the work that they took, or none.
    pub fn close(&self, readings: Result<Readings, Spent>) -> Readings {
        Readings { work: self.tally.work as f64, ..readings.unwrap_or_default() }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use isotrope_walks::{Coordinate, GridWalk};

    use isotrope_walks::parts::Scan;

    use super::*;
    use crate::bench::bodies::Family;

    const SEEDS: u64 = 12;

    /// Whether the mean of the estimates over seeds is within their stated errors of `exact`, and not of a third more.
    fn tells(
        exact: f64,
        body: &Body,
        walk: &dyn Walk,
        step_size: f64,
        measure: impl Fn(&mut Runner<'_>, &[Vec<f64>]) -> Readings,
    ) -> bool {
        let estimate = |seed| {
            let mut runner = Runner { step_size, ..Runner::new(body, walk, Job { size: 0, seed, budget: f64::MAX }) };
            measure(&mut runner, &body.draws(2000, seed).unwrap()).values["steps"]
        };
        let (logs, squares) = (0..SEEDS)
            .map(estimate)
            .fold((0.0, 0.0), |sums, (value, error)| (sums.0 + value.ln(), sums.1 + error * error));
        let agrees = |exact: f64| (logs - SEEDS as f64 * exact.ln()).abs() < 4.5 * squares.sqrt();
        agrees(exact) && !agrees(exact * 4.0 / 3.0) && !agrees(exact * 2.0 / 3.0)
    }

    #[test]
    fn the_coordinate_walk_on_a_box_forgets_a_variable_at_each_turn() {
        let cube = Body::usual(Family::Cube, 24).unwrap();
        // The mean square of the gap between two turns of an axis, over its mean.
        let (scan, mut position) = (Scan::new(24), 0);
        let turns: Vec<_> = (0..24 * 81).map(|_| scan.next(&mut position)).collect();
        let gap = |at: usize| (1..).find(|gap| turns[at + gap] == turns[at]).unwrap() as f64;
        let time = (0..24 * 80).map(|at| gap(at).powi(2)).sum::<f64>() / (24.0 * 80.0) / 24.0;
        assert!(tells(time, &cube, &Coordinate::new(&cube.target), 0.0, |runner, exact| runner
            .steps_per_sample(exact)
            .unwrap()));
    }

    #[test]
    fn the_grid_walk_on_a_cube_relaxes_as_its_diffusion_does() {
        let (n, spacing) = (4.0, 0.05);
        let (cube, diffusion) = (Body::usual(Family::Cube, n as usize).unwrap(), spacing * spacing / (3.0 * n));
        let walk = GridWalk::new(&cube.target);
        // The integrated autocorrelation time of a coordinate's normal score, between mirrors at -1 and 1.
        let time = 4.0 / (PI * 3f64.sqrt() * diffusion);
        assert!(tells(time, &cube, &walk, spacing, |runner, exact| runner.steps_per_sample(exact).unwrap()));

        // From the upper half, the distance is that of the slowest mode at the middle: 4 / π² times its decay.
        let time = 4.0 / (PI * PI * diffusion) * (4.0 / (PI * PI * NEAR)).ln();
        let from_half = |runner: &mut Runner<'_>, exact: &[Vec<f64>]| {
            let starts: Vec<_> = exact.iter().filter(|point| point[0] > 0.0).cloned().collect();
            runner.steps_to_mix(&starts, exact).unwrap()
        };
        let found: f64 = (0..SEEDS)
            .map(|seed| {
                let mut runner =
                    Runner { step_size: spacing, ..Runner::new(&cube, &walk, Job { size: 0, seed, budget: f64::MAX }) };
                from_half(&mut runner, &cube.draws(2000, seed).unwrap()).values["steps"].0.ln() / SEEDS as f64
            })
            .sum();
        // The noise of a finite ensemble adds to its distance, by up to half its own mean.
        let delay = ((time + 4.0 / (PI * PI * diffusion) * (NEAR / (NEAR - 0.435 / (ENSEMBLE as f64).sqrt())).ln())
            / time)
            .ln();
        let margin = 4.5 * TIME_ERROR / (SEEDS as f64).sqrt();
        assert!((-margin..delay + margin).contains(&(found - time.ln())), "{} is not {time}", found.exp());
    }
}
