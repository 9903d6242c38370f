//! Pilots that share out the steps, and then replicas until the error is met.
//!
//! Every choice rests on counted work, and each replica has its own random stream, so a seed fixes the result.

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Control, Cursor, OracleError};
use isotrope_walks::{Chain, WalkError};
use rayon::prelude::*;

use crate::estimate::{CREDIBLE_VARIANCE, variance};
use crate::meter::Gauge;
use crate::routes::Route;
use crate::schedule::{Costs, LEAST_STEPS, Record};
use crate::{LogEstimate, Settings};

const PILOT_REPLICAS: usize = 16;
/// The fewest replicas of a result, and the number that their length is chosen for.
const REPLICAS: (usize, f64) = (32, 40.0);
/// The variance of a log weight. Less saves no work and delays the first estimate. More makes the weights lopsided.
const VARIANCE: (f64, f64) = (0.04, 0.7);
/// A replica takes this many times the work of the shortest one, if the error calls for that much.
const ROOM_TO_SHARE: f64 = 16.0;
/// A pilot speaks for replicas that are this many times longer, and the next pilot is at most that much longer.
const FORESIGHT: (f64, f64) = (10.0, 12.0);
/// The run gives up after so many pilots in a row that have not lowered the variance by a third.
const MOST_STALLS: usize = 3;
/// About 20 ms, which even the smallest body gets.
const LEAST_WORK: f64 = 1e8;

pub(crate) struct Campaign<'a> {
    route: &'a dyn Route,
    settings: &'a Settings,
    control: &'a Control<'a>,
    /// That of all replicas that have finished.
    pub work: u64,
    /// The streams that have been given out.
    streams: u64,
    /// The steps on each leg, of which the first is the entrance.
    steps: Vec<u64>,
    /// The log weights of the replicas that have taken those steps.
    log_weights: Vec<f64>,
    /// The estimate of the last replicas before them, and their number.
    earlier: Option<(LogEstimate, usize)>,
}

impl<'a> Campaign<'a> {
    pub fn new(route: &'a dyn Route, settings: &'a Settings, control: &'a Control<'a>) -> Self {
        let steps = vec![LEAST_STEPS; route.legs() + 1];
        Self { route, settings, control, work: 0, streams: 0, steps, log_weights: Vec::new(), earlier: None }
    }

    /// The estimate so far, and its replicas.
    pub fn best(&self) -> Option<(LogEstimate, usize)> {
        let present = self.estimate().map(|estimate| (estimate, self.log_weights.len()));
        let finished = self.log_weights.len() >= REPLICAS.0 && present.is_some();
        let earlier = self.earlier.filter(|_| !finished);
        present.into_iter().chain(earlier).min_by(|a, b| a.0.std_error.total_cmp(&b.0.std_error))
    }

    fn estimate(&self) -> Option<LogEstimate> {
        // Weights that all agree may only have missed what is rarer than one in all their steps.
        let steps = self.log_weights.len() as f64 * self.steps.iter().sum::<u64>() as f64;
        LogEstimate::of_weights(&self.log_weights, 1.0 / steps)
    }

    /// Runs until the error is met. False if longer replicas scatter no less.
    pub fn converge(&mut self) -> Result<bool, WalkError> {
        let (mut lowest, mut stalls) = (f64::INFINITY, 0);
        while stalls < MOST_STALLS {
            let costs = Costs::new(&self.extend_to(PILOT_REPLICAS, &Gauge::new(self.control))?, &self.steps);
            let wanted = self.wanted_variance(&costs);
            stalls = if costs.variance < lowest / 1.5 { 0 } else { stalls + 1 };
            lowest = lowest.min(costs.variance);
            if costs.variance > FORESIGHT.0 * wanted {
                self.restart(costs.steps_for((costs.variance / FORESIGHT.1).max(FORESIGHT.0 * wanted / 2.0)));
                continue;
            }
            self.restart(costs.steps_for(wanted));
            if self.measure(costs.work(self.steps.iter().copied()), wanted)? {
                return Ok(true);
            }
            let excess = variance(self.log_weights.iter().copied()) / wanted;
            self.restart(self.steps.iter().map(|&steps| (steps as f64 * excess.min(FORESIGHT.1)) as u64).collect());
        }
        Ok(false)
    }

    fn wanted_variance(&self, costs: &Costs) -> f64 {
        let roomy = costs.variance_for(ROOM_TO_SHARE * costs.work(std::iter::repeat(LEAST_STEPS)));
        (REPLICAS.1 * self.settings.error.powi(2)).max(roomy.min(VARIANCE.0)).min(VARIANCE.1)
    }

    fn restart(&mut self, steps: Vec<u64>) {
        (self.earlier, self.steps) = (self.best(), steps);
        self.log_weights.clear();
    }

    /// Adds replicas, which take about so much `work` each, until the error is met. False if their log weights scatter
    /// far more than the `wanted` variance.
    fn measure(&mut self, work: f64, wanted: f64) -> Result<bool, WalkError> {
        let (mut gauge, error) = (Gauge::new(self.control), self.settings.error);
        let mut count = REPLICAS.0.max((LEAST_WORK / work) as usize);
        let mut foreseen = (count as f64).max(wanted.exp_m1() / (error * error));
        loop {
            gauge.foreseen = Some(foreseen * work);
            self.extend_to(count, &gauge)?;
            let scatter = variance(self.log_weights.iter().copied());
            let Some(estimate) = self.estimate().filter(|_| scatter <= 0.8 * CREDIBLE_VARIANCE) else {
                return Ok(false);
            };
            if estimate.std_error <= error {
                return Ok(true);
            }
            foreseen = count as f64 * (estimate.std_error / error).powi(2) * 1.03 + 1.0;
            count = (foreseen as usize).min(4 * count).min(count + (1 << 16)).max(count + 1);
        }
    }

    /// Runs replicas until there are at least `count`, and gives the records of the new ones. After a stop, those that
    /// have finished are kept.
    fn extend_to(&mut self, count: usize, gauge: &Gauge<'_>) -> Result<Vec<Record>, WalkError> {
        let pairs = count.saturating_sub(self.log_weights.len()).div_ceil(2);
        let pair = |pair: usize| self.travel(self.streams + 2 * pair as u64, gauge);
        let outcomes: Vec<_> = (0..pairs).into_par_iter().with_max_len(1).map(pair).collect();
        self.streams += 2 * pairs as u64;
        self.work += outcomes.iter().flatten().flatten().flat_map(|record| &record.works).sum::<u64>();
        self.log_weights.extend(outcomes.iter().flatten().flatten().map(Record::log_weight));
        let records: Vec<_> = outcomes.into_iter().collect::<Result<_, _>>()?;
        if !self.log_weights.iter().all(|log| log.is_finite()) {
            return Err(
                OracleError("the density was zero or infinite at a point that a chain had reached".into()).into()
            );
        }
        Ok(records.concat())
    }

    /// Two replicas, which take turns so that the processor can work on one while it waits for the other.
    fn travel(&self, stream: u64, gauge: &Gauge<'_>) -> Result<[Record; 2], WalkError> {
        let (route, mut meter) = (self.route, gauge.meter());
        meter.report()?;
        let mut records = [Record::default(), Record::default()];
        let mut chains =
            [0, 1].map(|k| Chain::new(Cursor(Lanes::default()), route.memory(), self.settings.seed, stream + k));
        for (leg, &steps) in self.steps.iter().enumerate() {
            let (before, mut gained) = (meter.work, [0.0; 2]);
            if leg == 0 {
                for (chain, gained) in chains.iter_mut().zip(&mut gained) {
                    (chain.cursor, *gained) =
                        route.entrance().enter(route.target(), steps, &mut chain.rng, &mut meter)?;
                }
            } else {
                gained = route.travel(leg - 1, steps, &mut chains, &mut meter)?;
            }
            for (record, gained) in records.iter_mut().zip(gained) {
                record.log_weights.push(gained);
                record.works.push((meter.work - before) / 2);
            }
        }
        Ok(records)
    }
}
