//! What a run is asked to do. The defaults of every interface are the ones here.

use serde::{Deserialize, Serialize};

use crate::WalkError;

/// The most chains in a run.
pub const MOST_CHAINS: usize = 4096;
/// The most numbers that a run stores: 8 GB.
pub(super) const MOST_STORED_NUMBERS: usize = 1_000_000_000;

/// When a run is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Reach this ESS, then thin to exactly this many nearly independent draws.
    Draws(usize),
    /// Reach this ESS in every series, and keep all draws.
    Ess(usize),
}

impl Goal {
    pub(super) fn count(self) -> usize {
        let (Self::Draws(count) | Self::Ess(count)) = self;
        count
    }
}

/// Where a walk's step size comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum StepSize {
    /// The walk tunes it in warm-up.
    #[default]
    Tuned,
    /// The value that the walk's analysis takes, if it has a step size.
    Theory,
    /// This value.
    Fixed(f64),
}

/// The settings of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Default: 1,000 draws.
    pub goal: Goal,
    /// Default: 8, on any machine, so that a seed gives the same draws everywhere.
    pub chains: usize,
    /// Steps between draws. With [`Goal::Draws`] this fixes the length of the run. Default: chosen in warm-up.
    pub thinning: Option<u64>,
    /// Default: tuned in warm-up.
    pub step_size: StepSize,
    /// Points of the target that the chains take in turn. Default: points near the boundary, in random directions.
    pub starts: Vec<Vec<f64>>,
    /// Fixes every random choice. Default: 0.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            goal: Goal::Draws(1000),
            chains: 8,
            thinning: None,
            step_size: StepSize::Tuned,
            starts: Vec::new(),
            seed: 0,
        }
    }
}

impl Settings {
    /// Fails on a setting that no body could serve.
    pub fn check(&self) -> Result<(), WalkError> {
        let fault = if !(1..=MOST_STORED_NUMBERS).contains(&self.goal.count()) {
            format!("the number of draws or effective samples must be from 1 to {MOST_STORED_NUMBERS}")
        } else if !(1..=MOST_CHAINS).contains(&self.chains) {
            format!("the number of chains must be from 1 to {MOST_CHAINS}")
        } else if self.thinning == Some(0) {
            "the thinning must be at least 1".into()
        } else if matches!(self.step_size, StepSize::Fixed(size) if !(size.is_finite() && size > 0.0)) {
            "the step size must be a positive number".into()
        } else {
            return Ok(());
        };
        Err(WalkError::BadSetting(fault))
    }
}
