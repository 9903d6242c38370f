//! All that changes during a run, as plain data. It is part of the stored formats.
//!
//! It is kept only between two rounds. Every loop of the driver holds its variables here, and repeats nothing before
//! its next round, so a run that starts over from a kept state goes on exactly as it would have.

use isotrope_diagnostics::Halfspaces;
use serde::{Deserialize, Serialize};

use super::trace::Trace;
use super::warm_up::Plan;
use crate::{Chain, Tally};

/// How chains move from one draw to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Gait {
    /// An index into the walks.
    pub walk: usize,
    pub step_size: Option<f64>,
    pub thinning: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Phase {
    /// The next walk has not been tried yet.
    #[default]
    Untried,
    Tuning,
    Costing,
    Pilot,
    Sampling,
}

/// The variables of one walk's trial in warm-up.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Trial {
    /// The tuning windows that are over, and those in which the step size stood still.
    pub windows: usize,
    pub steady: usize,
    /// The draws of this window that are in its `mean_square`.
    pub measured: usize,
    pub mean_square: f64,
    /// That of the pilot's earlier rounds of thinning.
    pub work: u64,
    pub second_tries: usize,
}

/// How far the driver has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Course {
    pub phase: Phase,
    /// The walks whose trial is over.
    pub tried: usize,
    pub trial: Trial,
    pub best: Option<(Plan, Halfspaces)>,
    /// The length of the chains at the next check, and at the last one.
    pub next: f64,
    pub foreseen: f64,
}

/// A run between two rounds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunState {
    pub(super) gait: Gait,
    pub(super) chains: Vec<Chain>,
    pub(super) traces: Vec<Trace>,
    /// The counts of all chains since their traces began.
    pub(super) tally: Tally,
    /// The steps that each chain has taken in all, and since its last draw.
    pub(super) age: u64,
    pub(super) since_draw: u64,
    pub(super) course: Course,
}
