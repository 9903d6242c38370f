//! Counted work, which also paces progress reports and looks at the stop signal.

use std::sync::atomic::{AtomicU64, Ordering};

use isotrope_oracles::{Control, Halt, Stage};

/// The work between two looks, about a millisecond.
const PERIOD: u64 = 5_000_000;

/// The progress of all threads through one stage.
pub(crate) struct Gauge<'a> {
    control: &'a Control<'a>,
    done: AtomicU64,
    /// The work of the whole stage, unless it is a pilot.
    pub foreseen: Option<f64>,
}

impl<'a> Gauge<'a> {
    pub fn new(control: &'a Control<'a>) -> Self {
        Self { control, done: AtomicU64::new(0), foreseen: None }
    }

    pub fn meter(&self) -> Meter<'_> {
        Meter { gauge: self, work: 0, reported: 0 }
    }
}

/// The work of one thread.
pub(crate) struct Meter<'a> {
    gauge: &'a Gauge<'a>,
    pub work: u64,
    reported: u64,
}

impl Meter<'_> {
    #[inline]
    pub fn charge(&mut self, work: u64) -> Result<(), Halt> {
        self.work += work;
        if self.work - self.reported < PERIOD { Ok(()) } else { self.report() }
    }

    pub fn report(&mut self) -> Result<(), Halt> {
        let (Gauge { control, done, foreseen }, fresh) = (self.gauge, self.work - self.reported);
        let done = done.fetch_add(fresh, Ordering::Relaxed) + fresh;
        self.reported = self.work;
        let stage = if foreseen.is_some() { Stage::Measuring } else { Stage::WarmUp };
        control.report(stage, foreseen.map(|all| (done as f64 / all).min(1.0)));
        control.check()
    }
}
