//! Chains that advance together in rounds of counted steps, on all cores.

use isotrope_diagnostics::{Diagnosis, Halfspaces, diagnose};
use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Control, Cursor, OracleError, Projection};
use rayon::prelude::*;

use super::state::{Course, Gait, Phase};
use super::stint::Round;
use super::trace::{Draws, Trace};
use super::{RunState, Settings, Space, Stint, StintReply};
use crate::{BoundWalk, Chain, Crew, Experience, Keeper, Support, Tally, WalkError};

/// A chain's work in one round, about 20 ms. A stop loses at most this, and progress is reported after each.
const ROUND_WORK: f64 = 1.5e8;
/// A crew's rounds are up to this many times longer, so that sending them costs little.
const CREW_ROUNDS: u64 = 40;
/// The most chains that take turns on one thread.
const BLOCK: usize = 4;
/// The bits of a number that are left out when a singular law is judged. Most of its draws can be within rounding of
/// a vertex, and their ranks would then only follow each chain's rounding error.
const NOISY_BITS: u64 = (1 << 18) - 1;

pub(super) struct Ensemble<'a> {
    space: &'a dyn Space,
    projection: &'a Projection,
    pub walks: &'a [BoundWalk<'a>],
    pub control: &'a Control<'a>,
    keeper: Option<&'a dyn Keeper<RunState>>,
    crew: Option<&'a dyn Crew<Stint, StintReply>>,
    pub state: RunState,
}

fn first_state(space: &dyn Space, walk: &BoundWalk<'_>, settings: &Settings) -> Result<RunState, OracleError> {
    let (walk, starts) = (&walk.walk, &settings.starts);
    let start = |index: usize| {
        let mut chain = Chain::new(Cursor(Lanes::default()), walk.memory(), settings.seed, index as u64);
        chain.cursor = space.start(starts.get(index % starts.len().max(1)).map(Vec::as_slice), &mut chain.rng)?;
        Ok(chain)
    };
    Ok(RunState {
        chains: (0..settings.chains).into_par_iter().map(start).collect::<Result<_, OracleError>>()?,
        traces: vec![Trace::default(); settings.chains],
        gait: Gait { walk: 0, step_size: walk.first_step_size(), thinning: walk.sweep() },
        tally: Tally::default(),
        age: 0,
        since_draw: 0,
        course: Course::default(),
    })
}

impl<'a> Ensemble<'a> {
    pub fn new(
        (space, projection, walks): (&'a dyn Space, &'a Projection, &'a [BoundWalk<'a>]),
        settings: &Settings,
        Support { resumed, keeper, crew }: Support<'a, RunState, Stint, StintReply>,
        control: &'a Control<'a>,
    ) -> Result<Self, OracleError> {
        let state = resumed.map_or_else(|| first_state(space, &walks[0], settings), Ok)?;
        Ok(Self { space, projection, walks, control, keeper, crew, state })
    }

    pub fn chains(&self) -> usize {
        self.state.chains.len()
    }

    pub fn series(&self) -> usize {
        self.projection.series()
    }

    /// The draws in each chain.
    pub fn length(&self) -> usize {
        self.state.traces.iter().map(Trace::len).min().unwrap_or(0)
    }

    pub fn work_per_step(&self) -> f64 {
        self.state.tally.work as f64 / self.state.tally.steps.max(1) as f64
    }

    /// The mean square of the chains' present readouts.
    pub fn mean_square(&self) -> f64 {
        let readouts =
            self.state.chains.iter().map(|chain| &self.space.readout(&chain.cursor)[..self.space.dimension()]);
        readouts.map(|readout| dot(readout, readout)).sum::<f64>() / (self.chains() * self.space.dimension()) as f64
    }

    /// What the chains have seen since their traces began, with the given mean square of their readouts.
    pub fn experience(&self, mean_square: f64) -> Experience {
        let tries = self.state.tally.tries as f64 / self.state.tally.steps.max(1) as f64;
        Experience {
            acceptance: self.state.tally.acceptance(),
            tries,
            work: self.work_per_step(),
            spread: mean_square.sqrt(),
        }
    }

    /// Forgets the draws so far, and goes on from the same points in a new gait.
    pub fn restart(&mut self, gait: Gait) {
        if gait.walk != self.state.gait.walk {
            self.state.chains.iter_mut().for_each(|chain| chain.memory = self.walks[gait.walk].walk.memory());
        }
        self.state.traces.fill(Trace::default());
        (self.state.gait, self.state.tally) = (gait, Tally::default());
    }

    /// Draws until every chain is `length` long, and reports the length after each round.
    /// After a stop, the chains are equally long and readable all the same.
    pub fn extend_to(&mut self, length: usize, report: impl Fn(usize)) -> Result<(), WalkError> {
        while self.length() < length {
            let mut outcome = self.round(length - self.length());
            if let Some(keeper) = self.keeper
                && (matches!(outcome, Err(WalkError::Halted(_))) || (outcome.is_ok() && keeper.is_due()))
            {
                outcome = keeper.keep(&self.state).and(outcome);
            }
            if outcome.is_err() {
                let shortest = self.length();
                self.state.traces.iter_mut().for_each(|trace| trace.flush(self.projection));
                self.keep(|_| 0..shortest);
                return outcome;
            }
            report(self.length());
        }
        Ok(())
    }

    /// Hands the state to the keeper, if there is one.
    pub fn store(&self) -> Result<(), WalkError> {
        self.keeper.map_or(Ok(()), |keeper| keeper.keep(&self.state))
    }

    /// Takes some of the steps toward so many `missing` draws. How they are cut into rounds changes no draw.
    fn round(&mut self, missing: usize) -> Result<(), WalkError> {
        self.control.check()?;
        let RunState { gait, age, since_draw, tally, .. } = self.state;
        let all = (missing as u64).saturating_mul(gait.thinning) - since_draw;
        let affordable = if tally.work == 0 { 0 } else { (ROUND_WORK / self.work_per_step()) as u64 };
        let steps = affordable.max(self.walks[gait.walk].walk.sweep());
        let crew = self.crew.filter(|_| tally.work > 0 && (all > steps || self.state.course.phase == Phase::Sampling));
        let steps = all.min(steps * if crew.is_some() { CREW_ROUNDS } else { 1 });
        let round = Round { gait, age, since_draw, steps };
        let tallies = match crew {
            Some(crew) => self.delegate(crew, round, steps == all)?,
            None => self.advance(round, steps == all)?,
        };
        tallies.into_iter().for_each(|tally| self.state.tally += tally);
        (self.state.age, self.state.since_draw) = (age + steps, (since_draw + steps) % gait.thinning);
        Ok(())
    }

    fn advance(&mut self, round: Round, flush: bool) -> Result<Vec<Tally>, WalkError> {
        // A chain's path does not depend on which others share its block.
        let block = (self.chains() / rayon::current_num_threads()).clamp(1, BLOCK);
        // A round that was cut short would leave no state to keep.
        let control = if self.keeper.is_some() { Control::default() } else { *self.control };
        let (ground, projection) = ((self.space, self.walks), self.projection);
        let take = |(chains, traces): (&mut [Chain], &mut [Trace])| {
            let tally = round.take(ground, chains, &control, |chain, readout| traces[chain].push(readout, projection));
            traces.iter_mut().filter(|_| flush).for_each(|trace| trace.flush(projection));
            tally
        };
        let RunState { chains, traces, .. } = &mut self.state;
        chains.par_chunks_mut(block).zip(traces.par_chunks_mut(block)).with_max_len(1).map(take).collect()
    }

    fn delegate(
        &mut self,
        crew: &dyn Crew<Stint, StintReply>,
        round: Round,
        flush: bool,
    ) -> Result<Vec<Tally>, WalkError> {
        let (RunState { chains, traces, .. }, projection) = (&mut self.state, self.projection);
        let replies = crew.run(chains.iter().map(|chain| Stint { round, chain: chain.clone() }).collect())?;
        let absorb = |((chain, trace), reply): ((&mut Chain, &mut Trace), StintReply)| {
            *chain = reply.chain;
            reply.readouts.iter().for_each(|readout| trace.push(readout, projection));
            if flush {
                trace.flush(projection);
            }
            reply.tally
        };
        Ok(chains.par_iter_mut().zip(traces).zip(replies).map(absorb).collect())
    }

    /// Keeps of each chain the draws that `chosen(chain)` lists.
    pub fn keep<I: IntoIterator<Item = usize>>(&mut self, chosen: impl Fn(usize) -> I + Sync) {
        self.state.traces.par_iter_mut().enumerate().for_each(|(chain, trace)| trace.keep(chosen(chain)));
    }

    /// Drops every other draw and doubles the thinning.
    pub fn halve(&mut self) {
        let length = self.length();
        self.keep(|_| ((length + 1) % 2..length).step_by(2));
        self.state.gait.thinning *= 2;
    }

    /// Writes one series, chain after chain.
    fn fill(&self, series: usize, out: &mut [f64]) {
        let parts = out.chunks_exact_mut(self.length().max(1));
        self.state.traces.iter().zip(parts).for_each(|(trace, part)| trace.copy_series(series, part));
        if self.space.is_singular() {
            out.iter_mut().for_each(|value| *value = f64::from_bits((value.to_bits() + NOISY_BITS / 2) & !NOISY_BITS));
        }
    }

    pub fn diagnose(&self) -> Vec<Diagnosis> {
        diagnose(self.series(), self.chains(), self.length(), |series, out| self.fill(series, out))
    }

    /// Chooses halfspaces, with the present draws as the pilot.
    pub fn halfspaces(&self, seed: u64) -> Halfspaces {
        Halfspaces::from_pilot(self.series(), self.chains() * self.length(), seed, |series, out| self.fill(series, out))
    }

    pub fn halfspace_distance(&self, halfspaces: &Halfspaces) -> f64 {
        halfspaces
            .distance(self.chains(), self.length(), |chain, draw, series| self.state.traces[chain].value(draw, series))
    }

    pub fn into_draws(self) -> Draws {
        Draws { traces: self.state.traces }
    }
}
