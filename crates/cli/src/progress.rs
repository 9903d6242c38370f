//! The progress bar, which shows only when standard error is a terminal.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use isotrope::{Progress, Stage};

const TICKS: f64 = 1000.0;

pub(crate) struct Bar {
    bar: ProgressBar,
    /// The stage on show, and when it began.
    stage: Mutex<Option<(Stage, Instant)>>,
}

impl Bar {
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(TICKS as u64) };
        let bar = bar.with_style(style(false)).with_prefix("reading").with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, stage: Mutex::new(None) }
    }

    pub fn show(&self, Progress { stage, fraction }: Progress) {
        let Ok(mut shown) = self.stage.lock() else { return };
        if self.bar.is_hidden() {
            return;
        }
        let began = shown.filter(|shown| shown.0 == stage).map(|shown| shown.1).unwrap_or_else(|| {
            self.bar.set_style(style(fraction.is_some()));
            self.bar.set_message("");
            self.bar.set_prefix(stage.name());
            shown.insert((stage, Instant::now())).1
        });
        let done = fraction.unwrap_or(0.0);
        self.bar.set_position((done * TICKS) as u64);
        if let Ok(left) = Duration::try_from_secs_f64(began.elapsed().as_secs_f64() * (1.0 - done) / done) {
            self.bar.set_message(format!("about {} left", HumanDuration(left)));
        }
    }
}

fn style(with_bar: bool) -> ProgressStyle {
    let template = if with_bar {
        "{spinner} {elapsed:>4} {prefix} {bar:30} {percent:>3}% {msg}"
    } else {
        "{spinner} {elapsed:>4} {prefix}"
    };
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}
