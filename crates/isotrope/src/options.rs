//! The choices that a user can make.

use isotrope_riemannian::{EulerMaruyama, GeodesicWalk, Rhmc};
use isotrope_walk_john_ellipsoid::JohnEllipsoid;
use isotrope_walks::Settings;

use crate::{Aids, Error, Goal, Registry, Rounding, StepSize};

const MOST_THREADS: usize = 4096;

/// Every walk that comes with isotrope.
pub fn registry() -> Registry {
    Registry::default()
        .with(GeodesicWalk::FACTORY)
        .with(GeodesicWalk::LEE_SIDFORD)
        .with(EulerMaruyama::FACTORY)
        .with(Rhmc::FACTORY)
        .with(JohnEllipsoid::FACTORY)
}

/// How to sample. The defaults suit most problems.
#[derive(Clone, Debug)]
pub struct Options {
    /// Default: 1,000 draws.
    pub goal: Goal,
    /// Default: 8.
    pub chains: usize,
    /// A name in the registry. Default: `auto`, which tries the likely walks in warm-up.
    pub walk: String,
    /// The walks to choose from. Default: [`registry`].
    pub registry: Registry,
    /// Steps between draws. Default: chosen in warm-up.
    pub thinning: Option<u64>,
    /// Default: tuned in warm-up.
    pub step_size: StepSize,
    /// Points in the problem's variables that the chains take in turn. Default: dispersed ones.
    pub starts: Vec<Vec<f64>>,
    /// Default: the fastest way to make the law isotropic.
    pub rounding: Rounding,
    /// Keeps the objective within `(1 - fraction) |optimum|` of its optimum. Default: no such limit.
    pub optimum_fraction: Option<f64>,
    /// Default: a fresh one, which the result reports.
    pub seed: Option<u64>,
    /// Default: the current rayon pool, which uses all cores. The draws do not depend on it.
    pub threads: Option<usize>,
    /// A checkpoint and workers. Default: neither.
    pub aids: Aids,
}

impl Default for Options {
    fn default() -> Self {
        let Settings { goal, chains, thinning, step_size, starts, .. } = Settings::default();
        let (walk, registry, rounding) = ("auto".into(), registry(), Rounding::default());
        Self {
            goal,
            chains,
            walk,
            registry,
            thinning,
            step_size,
            starts,
            rounding,
            optimum_fraction: None,
            seed: None,
            threads: None,
            aids: Aids::default(),
        }
    }
}

impl Options {
    /// The driver's settings, checked, and without starts: those need the rounded body.
    pub(crate) fn settings(&self) -> Result<Settings, Error> {
        // 53 bits survive any JSON reader.
        let seed = self.seed.unwrap_or_else(|| rand::random::<u64>() >> 11);
        let Self { goal, chains, thinning, step_size, .. } = *self;
        let settings = Settings { goal, chains, thinning, step_size, starts: Vec::new(), seed };
        settings.check()?;
        self.registry.check(&self.walk)?;
        Ok(settings)
    }

    /// The number of threads, if it is within the limits.
    pub fn check_threads(threads: usize) -> Result<usize, Error> {
        let fault = || Error::Threads { threads, cause: format!("the number must be from 1 to {MOST_THREADS}") };
        (1..=MOST_THREADS).contains(&threads).then_some(threads).ok_or_else(fault)
    }

    /// Runs `work` on as many threads as were asked for.
    pub fn on_threads<T: Send>(&self, work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
        let Some(threads) = self.threads else { return work() };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(Self::check_threads(threads)?).build();
        pool.map_err(|cause| Error::Threads { threads, cause: cause.to_string() })?.install(work)
    }
}
