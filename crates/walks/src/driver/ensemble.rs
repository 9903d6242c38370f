//! Chains that advance together in rounds of counted steps, on all cores.

use isotrope_diagnostics::{Diagnosis, Halfspaces, diagnose};
use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Control, Cursor, Halt, OracleError, Projection};
use rayon::prelude::*;

use super::Settings;
use super::Space;
use super::trace::{Draws, Trace};
use crate::{BoundWalk, Chain, Experience, Tally, WalkError};

/// A chain's work in one round, about 20 ms. A stop loses at most this, and progress is reported after each.
const ROUND_WORK: f64 = 1.5e8;
/// The most chains that take turns on one thread.
const BLOCK: usize = 2;
/// Sweeps between refreshes of a cursor. Rounding errors add up to about 1e-12 of the body's width in that time.
const REFRESH_SWEEPS: u64 = 512;
/// The bits of a number that are left out when a singular law is judged. Most of its draws can be within rounding of
/// a vertex, and their ranks would then only follow each chain's rounding error.
const NOISY_BITS: u64 = (1 << 18) - 1;

/// Why chains stopped early.
#[derive(Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error(transparent)]
    Halted(#[from] Halt),
    #[error(transparent)]
    Failed(#[from] OracleError),
}

impl From<Stop> for WalkError {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Halted(halt) => halt.into(),
            Stop::Failed(error) => error.into(),
        }
    }
}

/// How chains move from one draw to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Gait {
    /// An index into the walks.
    pub walk: usize,
    pub step_size: Option<f64>,
    pub thinning: u64,
}

/// What every chain does in one round.
#[derive(Clone, Copy)]
struct Round {
    draws: usize,
    /// The most steps between two looks at the stop signal.
    patience: u64,
    flush: bool,
}

pub(super) struct Ensemble<'a> {
    space: &'a dyn Space,
    projection: &'a Projection,
    pub walks: &'a [BoundWalk<'a>],
    pub control: &'a Control<'a>,
    pub gait: Gait,
    chains: Vec<Chain>,
    traces: Vec<Trace>,
    /// The counts of all chains since their traces began.
    pub tally: Tally,
    /// The steps that each chain has taken in all.
    pub age: u64,
}

impl<'a> Ensemble<'a> {
    pub fn new(
        space: &'a dyn Space,
        projection: &'a Projection,
        walks: &'a [BoundWalk<'a>],
        settings: &Settings,
        control: &'a Control<'a>,
    ) -> Result<Self, OracleError> {
        let walk = &walks[0].walk;
        let start = |index: usize| {
            let mut chain = Chain::new(Cursor(Lanes::default()), walk.memory(), settings.seed, index as u64);
            chain.cursor = space
                .start(settings.starts.get(index % settings.starts.len().max(1)).map(Vec::as_slice), &mut chain.rng)?;
            Ok(chain)
        };
        Ok(Self {
            chains: (0..settings.chains).into_par_iter().map(start).collect::<Result<_, OracleError>>()?,
            traces: vec![Trace::default(); settings.chains],
            gait: Gait { walk: 0, step_size: walk.first_step_size(), thinning: walk.sweep() },
            tally: Tally::default(),
            age: 0,
            space,
            projection,
            walks,
            control,
        })
    }

    pub fn chains(&self) -> usize {
        self.chains.len()
    }

    pub fn series(&self) -> usize {
        self.projection.series()
    }

    /// The draws in each chain.
    pub fn length(&self) -> usize {
        self.traces.iter().map(Trace::len).min().unwrap_or(0)
    }

    pub fn work_per_step(&self) -> f64 {
        self.tally.work as f64 / self.tally.steps.max(1) as f64
    }

    /// The mean square of the chains' present readouts.
    pub fn mean_square(&self) -> f64 {
        let readouts = self.chains.iter().map(|chain| &self.space.readout(&chain.cursor)[..self.space.dimension()]);
        readouts.map(|readout| dot(readout, readout)).sum::<f64>() / (self.chains() * self.space.dimension()) as f64
    }

    /// What the chains have seen since their traces began, with the given mean square of their readouts.
    pub fn experience(&self, mean_square: f64) -> Experience {
        let tries = self.tally.tries as f64 / self.tally.steps.max(1) as f64;
        Experience {
            acceptance: self.tally.acceptance(),
            tries,
            work: self.work_per_step(),
            spread: mean_square.sqrt(),
        }
    }

    /// Forgets the draws so far, and goes on from the same points in a new gait.
    pub fn restart(&mut self, gait: Gait) {
        if gait.walk != self.gait.walk {
            self.chains.iter_mut().for_each(|chain| chain.memory = self.walks[gait.walk].walk.memory());
        }
        self.traces.fill(Trace::default());
        (self.gait, self.tally) = (gait, Tally::default());
    }

    /// Draws until every chain is `length` long, and reports the length after each round.
    /// After a stop, the chains are equally long and readable all the same.
    pub fn extend_to(&mut self, length: usize, report: impl Fn(usize)) -> Result<(), Stop> {
        while self.length() < length {
            let affordable = if self.tally.work == 0 { 1 } else { (ROUND_WORK / self.work_per_step()) as u64 };
            let missing = length - self.length();
            let draws = missing.min((affordable / self.gait.thinning).max(1) as usize);
            let outcome = self.round(Round { draws, patience: affordable, flush: draws == missing });
            if outcome.is_err() {
                let shortest = self.length();
                self.traces.iter_mut().for_each(|trace| trace.flush(self.projection));
                self.keep(|_| 0..shortest);
                return outcome;
            }
            report(self.length());
        }
        Ok(())
    }

    fn round(&mut self, round: Round) -> Result<(), Stop> {
        // A chain's path does not depend on which others share its block.
        let block = (self.chains() / rayon::current_num_threads()).clamp(1, BLOCK);
        let (mut chains, mut traces) = (std::mem::take(&mut self.chains), std::mem::take(&mut self.traces));
        let blocks = chains.par_chunks_mut(block).zip(traces.par_chunks_mut(block)).with_max_len(1);
        let tallies: Result<Vec<_>, _> = blocks.map(|(chains, traces)| self.advance(chains, traces, round)).collect();
        (self.chains, self.traces) = (chains, traces);
        tallies?.into_iter().for_each(|tally| self.tally += tally);
        self.age += round.draws as u64 * self.gait.thinning;
        Ok(())
    }

    fn advance(&self, chains: &mut [Chain], traces: &mut [Trace], round: Round) -> Result<Tally, Stop> {
        let (walk, step_size) = (&self.walks[self.gait.walk].walk, self.gait.step_size.unwrap_or(0.0));
        let (period, patience) = (REFRESH_SWEEPS * walk.sweep(), round.patience.max(walk.sweep()));
        let (mut tally, mut age) = (Tally::default(), self.age);
        self.control.check()?;
        for _ in 0..round.draws {
            let mut left = self.gait.thinning;
            while left > 0 {
                if left < self.gait.thinning {
                    self.control.check()?;
                }
                let steps = left.min(patience).min(period - age % period);
                tally += walk.steps(chains, step_size, steps)?;
                (left, age) = (left - steps, age + steps);
                if age.is_multiple_of(period) {
                    chains.iter_mut().for_each(|chain| self.space.refresh(&mut chain.cursor));
                }
            }
            for (chain, trace) in chains.iter().zip(&mut *traces) {
                trace.push(self.space.readout(&chain.cursor), self.projection);
            }
        }
        if round.flush {
            traces.iter_mut().for_each(|trace| trace.flush(self.projection));
        }
        Ok(tally)
    }

    /// Keeps of each chain the draws that `chosen(chain)` lists.
    pub fn keep<I: IntoIterator<Item = usize>>(&mut self, chosen: impl Fn(usize) -> I + Sync) {
        self.traces.par_iter_mut().enumerate().for_each(|(chain, trace)| trace.keep(chosen(chain)));
    }

    /// Drops every other draw and doubles the thinning.
    pub fn halve(&mut self) {
        let length = self.length();
        self.keep(|_| ((length + 1) % 2..length).step_by(2));
        self.gait.thinning *= 2;
    }

    /// Writes one series, chain after chain.
    fn fill(&self, series: usize, out: &mut [f64]) {
        let parts = out.chunks_exact_mut(self.length().max(1));
        self.traces.iter().zip(parts).for_each(|(trace, part)| trace.copy_series(series, part));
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
        halfspaces.distance(self.chains(), self.length(), |chain, draw, series| self.traces[chain].value(draw, series))
    }

    pub fn into_draws(self) -> Draws {
        Draws { traces: self.traces }
    }
}
