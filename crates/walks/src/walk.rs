//! What a walk is, and the state that it moves.

use std::ops::AddAssign;

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Cursor, OracleError};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// What a walk keeps between steps, and its scratch space. Only the walk knows what the numbers mean.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// Sized once, so that a step never allocates.
    pub numbers: Lanes,
    /// A place in a cycle, such as the next axis or the next velocity of a batch.
    pub position: usize,
}

/// The whole state of one chain. It is plain data: stored and read back, it goes on exactly as it would have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    /// Where it is.
    pub cursor: Cursor,
    /// The walk's own numbers.
    pub memory: Memory,
    /// Its own random stream.
    pub rng: ChaCha8Rng,
}

impl Chain {
    /// Chain number `index` of the run with the given seed.
    pub fn new(cursor: Cursor, memory: Memory, seed: u64, index: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(index);
        Self { cursor, memory, rng }
    }
}

/// Counts of what some steps did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Steps taken.
    pub steps: u64,
    /// Steps that moved.
    pub accepted: u64,
    /// Steps that were rejected because an equation could not be solved, or not be solved back.
    pub failed: u64,
    /// Points that they tried.
    pub tries: u64,
    /// Their counted work.
    pub work: u64,
}

impl Tally {
    /// One step that tried one point.
    pub fn step(accepted: bool, work: u64) -> Self {
        Self { steps: 1, accepted: accepted.into(), failed: 0, tries: 1, work }
    }

    /// One step that failed.
    pub fn failure(work: u64) -> Self {
        Self { failed: 1, ..Self::step(false, work) }
    }

    /// The share of steps that moved; 1 if there were none.
    pub fn acceptance(&self) -> f64 {
        if self.steps == 0 { 1.0 } else { self.accepted as f64 / self.steps as f64 }
    }
}

/// What the chains have seen in a short window of warm-up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Experience {
    /// The share of steps that moved.
    pub acceptance: f64,
    /// The points that a step tried, on average.
    pub tries: f64,
    /// The work of a step, on average.
    pub work: f64,
    /// The root mean square of the chains' readouts: about 1 once they have spread over an isotropic target.
    pub spread: f64,
}

impl Experience {
    /// A length of step that brings the acceptance nearer to `goal`.
    pub fn toward_acceptance(self, length: f64, goal: f64) -> f64 {
        // The logarithm of the acceptance falls about in proportion to the length.
        length * (goal.ln() / self.acceptance.clamp(1e-3, 0.999).ln()).powf(0.8).clamp(0.25, 4.0)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.steps += other.steps;
        self.accepted += other.accepted;
        self.failed += other.failed;
        self.tries += other.tries;
        self.work += other.work;
    }
}

/// A Markov chain step that leaves the law of one target unchanged, at any step size.
pub trait Walk: Sync {
    /// The memory that a chain starts with.
    fn memory(&self) -> Memory;

    /// A good step size on an isotropic target, where tuning starts. `None` if the walk has no step size.
    fn first_step_size(&self) -> Option<f64>;

    /// The step size that the analysis of the walk takes on an isotropic target.
    fn theory_step_size(&self) -> Option<f64> {
        self.first_step_size()
    }

    /// A better step size, given what a few steps with the present one showed. Called only in warm-up.
    fn tune(&self, step_size: f64, _seen: Experience) -> f64 {
        step_size
    }

    /// The fewest steps that are worth recording as a draw.
    fn sweep(&self) -> u64 {
        1
    }

    /// Takes one step. A rejected step leaves the point where it was, and counts.
    fn step(&self, chain: &mut Chain, step_size: f64) -> Result<Tally, OracleError>;

    /// Takes `count` steps with each chain behind one dynamic call. The chains take turns, so that the processor can
    /// work on one while it waits for the result of another.
    fn steps(&self, chains: &mut [Chain], step_size: f64, count: u64) -> Result<Tally, OracleError> {
        let mut tally = Tally::default();
        for _ in 0..count {
            for chain in &mut *chains {
                tally += self.step(chain, step_size)?;
            }
        }
        Ok(tally)
    }
}

impl<W: Walk + ?Sized> Walk for &W {
    fn memory(&self) -> Memory {
        (**self).memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        (**self).first_step_size()
    }

    fn theory_step_size(&self) -> Option<f64> {
        (**self).theory_step_size()
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        (**self).tune(step_size, seen)
    }

    fn sweep(&self) -> u64 {
        (**self).sweep()
    }

    fn step(&self, chain: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        (**self).step(chain, step_size)
    }

    fn steps(&self, chains: &mut [Chain], step_size: f64, count: u64) -> Result<Tally, OracleError> {
        (**self).steps(chains, step_size, count)
    }
}
