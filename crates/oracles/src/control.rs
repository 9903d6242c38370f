//! How a caller watches and stops long work.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Why work stopped before it was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// The deadline passed.
    #[error("the time limit was reached")]
    OutOfTime,
    /// The interrupt flag was set.
    #[error("the run was interrupted")]
    Interrupted,
}

/// A part of the way from a problem to its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Finding the affine hull and an interior point.
    Presolve,
    /// Making the body round.
    Rounding,
    /// Tuning the walk and forgetting the start.
    WarmUp,
    /// Drawing.
    Sampling,
    /// Running the replicas of a volume or an integral.
    Measuring,
    /// Closing in on an optimum.
    Optimizing,
    /// Writing the draws.
    Writing,
}

impl Stage {
    /// What a progress bar calls it.
    pub fn name(self) -> &'static str {
        ["presolve", "rounding", "warm-up", "sampling", "measuring", "optimizing", "writing"][self as usize]
    }
}

/// A report on work in progress.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// The current stage.
    pub stage: Stage,
    /// The share of the stage that is done, where that can be foreseen. It may fall when the forecast changes.
    pub fraction: Option<f64>,
}

/// Stops and observes a run. The default never stops it.
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    /// When to stop.
    pub deadline: Option<Instant>,
    /// Stops the run once it is set, from any thread or a signal handler.
    pub interrupt: Option<&'a AtomicBool>,
    /// Receives progress many times a second.
    pub observer: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl Control<'_> {
    /// Fails if the run should stop.
    pub fn check(&self) -> Result<(), Halt> {
        if self.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            Err(Halt::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Halt::OutOfTime)
        } else {
            Ok(())
        }
    }

    /// Tells the observer how far the work is.
    pub fn report(&self, stage: Stage, fraction: Option<f64>) {
        if let Some(observer) = self.observer {
            observer(Progress { stage, fraction });
        }
    }
}
