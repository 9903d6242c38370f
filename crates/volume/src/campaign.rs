//! Pilots that share out the steps, and then replicas until the error is met.
//!
//! Every choice rests on counted work, and each replica has its own random stream, so a seed fixes the result.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use isotrope_oracles::{Control, OracleError};
use isotrope_walks::{Crew, Keeper, Support, WalkError};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::estimate::{CREDIBLE_VARIANCE, add_logs, variance};
use crate::meter::Gauge;
use crate::schedule::{Costs, LEAST_STEPS, Record};
use crate::{Batch, BatchReply, LogEstimate, Replicas, Settings};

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
/// A crew gets so many batches at a time, with at most this work in each, about a second.
const CREW_BATCHES: (usize, f64) = (32, 5e9);

/// The replicas that are meant to give the result.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Measuring {
    /// That of one replica, and the variance of a log weight that its steps were chosen for.
    work: f64,
    wanted: f64,
    /// The replicas at the next check, and at the last one.
    count: usize,
    foreseen: f64,
}

/// All that changes during a run, as plain data. It is part of the stored formats.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CampaignState {
    /// That of all replicas that have finished.
    pub(crate) work: u64,
    /// The streams that have been given out.
    streams: u64,
    /// The steps on each leg, of which the first is the entrance.
    steps: Vec<u64>,
    /// The log weights of the replicas that have taken those steps.
    log_weights: Vec<f64>,
    /// The logarithm of the sum of their weights at the end of each leg.
    totals: Vec<f64>,
    /// The estimate of the last replicas before them, and their number.
    earlier: Option<(LogEstimate, usize)>,
    /// The lowest variance of any pilot, and the pilots since that fell.
    lowest: f64,
    stalls: usize,
    /// `None` during a pilot.
    measuring: Option<Measuring>,
    /// The pairs that have finished while others are on their way, by their first stream.
    arrived: BTreeMap<u64, [Record; 2]>,
}

pub(crate) struct Campaign<'a> {
    replicas: &'a Replicas,
    settings: &'a Settings,
    control: &'a Control<'a>,
    keeper: Option<&'a dyn Keeper<CampaignState>>,
    crew: Option<&'a dyn Crew<Batch, BatchReply>>,
    pub state: CampaignState,
}

impl<'a> Campaign<'a> {
    pub fn new(
        replicas: &'a Replicas,
        settings: &'a Settings,
        Support { resumed, keeper, crew }: Support<'a, CampaignState, Batch, BatchReply>,
        control: &'a Control<'a>,
    ) -> Self {
        let steps = vec![LEAST_STEPS; replicas.route.legs() + 1];
        let state = resumed.unwrap_or(CampaignState { steps, lowest: f64::INFINITY, ..CampaignState::default() });
        Self { replicas, settings, control, keeper, crew, state }
    }

    /// The logarithm of the mass at the end of each leg, by the latest replicas.
    pub fn curve(&self) -> impl Iterator<Item = f64> {
        self.state.totals.iter().map(|total| total - (self.state.log_weights.len() as f64).ln())
    }

    /// The estimate so far, and its replicas.
    pub fn best(&self) -> Option<(LogEstimate, usize)> {
        let present = self.estimate().map(|estimate| (estimate, self.state.log_weights.len()));
        let finished = self.state.log_weights.len() >= REPLICAS.0 && present.is_some();
        let earlier = self.state.earlier.filter(|_| !finished);
        present.into_iter().chain(earlier).min_by(|a, b| a.0.std_error.total_cmp(&b.0.std_error))
    }

    fn estimate(&self) -> Option<LogEstimate> {
        // Weights that all agree may only have missed what is rarer than one in all their steps.
        let steps = self.state.log_weights.len() as f64 * self.state.steps.iter().sum::<u64>() as f64;
        LogEstimate::of_weights(&self.state.log_weights, 1.0 / steps)
    }

    /// Runs until the error is met. False if longer replicas scatter no less.
    pub fn converge(&mut self) -> Result<bool, WalkError> {
        let mut met = false;
        while !met {
            let Some(measuring) = self.state.measuring else {
                if self.state.stalls >= MOST_STALLS {
                    break;
                }
                self.pilot()?;
                continue;
            };
            met = self.measure(measuring)?;
        }
        self.keeper.map_or(Ok(()), |keeper| keeper.keep(&self.state))?;
        Ok(met)
    }

    /// Shares out the steps anew, for a longer pilot or for the result.
    fn pilot(&mut self) -> Result<(), WalkError> {
        let costs = Costs::new(&self.extend_to(PILOT_REPLICAS, &Gauge::new(self.control))?, &self.state.steps);
        let wanted = self.wanted_variance(&costs);
        self.state.stalls = if costs.variance < self.state.lowest / 1.5 { 0 } else { self.state.stalls + 1 };
        self.state.lowest = self.state.lowest.min(costs.variance);
        if costs.variance > FORESIGHT.0 * wanted {
            self.restart(costs.steps_for((costs.variance / FORESIGHT.1).max(FORESIGHT.0 * wanted / 2.0)));
            return Ok(());
        }
        self.restart(costs.steps_for(wanted));
        let work = costs.work(self.state.steps.iter().copied());
        let foreseen = (REPLICAS.0 as f64).max(wanted.exp_m1() / self.settings.error.powi(2));
        self.state.measuring = Some(Measuring { work, wanted, count: REPLICAS.0, foreseen });
        Ok(())
    }

    fn wanted_variance(&self, costs: &Costs) -> f64 {
        let roomy = costs.variance_for(ROOM_TO_SHARE * costs.work(std::iter::repeat(LEAST_STEPS)));
        (REPLICAS.1 * self.settings.error.powi(2)).max(roomy.min(VARIANCE.0)).min(VARIANCE.1)
    }

    fn restart(&mut self, steps: Vec<u64>) {
        (self.state.earlier, self.state.steps) = (self.best(), steps);
        self.state.log_weights.clear();
        self.state.totals.clear();
    }

    /// Adds replicas until the error is met. If their log weights scatter far more than was wanted, it gives false and
    /// calls for a longer pilot.
    fn measure(&mut self, mut measuring: Measuring) -> Result<bool, WalkError> {
        let (mut gauge, error) = (Gauge::new(self.control), self.settings.error);
        let done = (self.state.log_weights.len() + 2 * self.state.arrived.len()) as f64;
        loop {
            let Measuring { work, wanted, count, foreseen } = measuring;
            gauge.foreseen = Some((foreseen - done).max(1.0) * work);
            self.extend_to(count, &gauge)?;
            let scatter = variance(self.state.log_weights.iter().copied());
            let Some(estimate) = self.estimate().filter(|_| scatter <= 0.8 * CREDIBLE_VARIANCE) else {
                let longer = |&steps: &u64| (steps as f64 * (scatter / wanted).min(FORESIGHT.1)) as u64;
                self.restart(self.state.steps.iter().map(longer).collect());
                self.state.measuring = None;
                return Ok(false);
            };
            if estimate.std_error <= error {
                return Ok(true);
            }
            measuring.foreseen = count as f64 * (estimate.std_error / error).powi(2) * 1.03 + 1.0;
            measuring.count = (measuring.foreseen as usize).min(4 * count).min(count + (1 << 16)).max(count + 1);
            self.state.measuring = Some(measuring);
        }
    }

    /// Runs replicas until there are at least `count`, and gives the records of the new ones. After a stop, those that
    /// have finished are kept.
    fn extend_to(&mut self, count: usize, gauge: &Gauge<'_>) -> Result<Vec<Record>, WalkError> {
        let end = self.state.streams + count.saturating_sub(self.state.log_weights.len()).next_multiple_of(2) as u64;
        let missing = (self.state.streams..end).step_by(2).filter(|stream| !self.state.arrived.contains_key(stream));
        let outcome = self.travel(&missing.collect::<Vec<_>>(), gauge);
        if let (Some(keeper), Err(WalkError::Halted(_))) = (self.keeper, &outcome) {
            keeper.keep(&self.state)?;
        }
        let records: Vec<_> = std::mem::take(&mut self.state.arrived).into_values().flatten().collect();
        self.state.streams = end;
        records.iter().for_each(|record| self.state.add(record));
        outcome?;
        if !self.state.log_weights.iter().all(|log| log.is_finite()) {
            return Err(
                OracleError("the density was zero or infinite at a point that a chain had reached".into()).into()
            );
        }
        Ok(records)
    }

    /// Runs the pairs that start at these streams.
    fn travel(&mut self, streams: &[u64], gauge: &Gauge<'_>) -> Result<(), WalkError> {
        let (replicas, keeper, steps) = (self.replicas, self.keeper, self.state.steps.clone());
        let work = self.state.measuring.map_or(CREW_BATCHES.1, |measuring| 2.0 * measuring.work);
        let state = Mutex::new(&mut self.state);
        let arrive = |pairs: &mut dyn Iterator<Item = (u64, [Record; 2])>| {
            let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
            state.arrived.extend(pairs);
            keeper.filter(|keeper| keeper.is_due()).map_or(Ok(()), |keeper| keeper.keep(&state))
        };
        let Some(crew) = self.crew else {
            let pair = |&stream: &u64| arrive(&mut [(stream, replicas.travel(&steps, stream, gauge)?)].into_iter());
            return streams.par_iter().with_max_len(1).try_for_each(pair);
        };
        let size = streams.len().div_ceil(CREW_BATCHES.0).min((CREW_BATCHES.1 / work) as usize).max(1);
        for streams in streams.chunks(size * CREW_BATCHES.0) {
            let batch = |streams: &[u64]| Batch { steps: steps.clone(), streams: streams.into() };
            let replies = crew.run(streams.chunks(size).map(batch).collect())?;
            arrive(&mut streams.iter().copied().zip(replies.into_iter().flat_map(|reply| reply.0)))?;
            gauge.meter().charge((work * streams.len() as f64) as u64)?;
        }
        Ok(())
    }
}

impl CampaignState {
    fn add(&mut self, record: &Record) {
        self.work += record.works.iter().sum::<u64>();
        self.log_weights.push(record.log_weight());
        self.totals.resize(record.log_weights.len(), f64::NEG_INFINITY);
        let mut so_far = 0.0;
        for (total, gained) in self.totals.iter_mut().zip(&record.log_weights) {
            so_far += gained;
            *total = add_logs(*total, so_far);
        }
    }
}
