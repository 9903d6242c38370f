//! A closure that counts its calls from all threads.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use crate::OracleError;

const SHARDS: usize = 32;

/// A count on cache lines of its own. Threads that shared one would spend longer on it than on a cheap oracle.
#[derive(Default)]
#[repr(align(128))]
struct Shard(AtomicU64);

/// Takes a point, and room for a vector or a matrix that some oracles write.
type Closure<T> = dyn Fn(&[f64], &mut [f64]) -> Result<T, OracleError> + Send + Sync;

pub(super) struct Counted<T> {
    closure: Box<Closure<T>>,
    shards: Box<[Shard; SHARDS]>,
}

impl<T> Counted<T> {
    pub fn new(closure: impl Fn(&[f64], &mut [f64]) -> Result<T, OracleError> + Send + Sync + 'static) -> Self {
        Self { closure: Box::new(closure), shards: Box::default() }
    }

    pub fn call(&self, x: &[f64], out: &mut [f64]) -> Result<T, OracleError> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static SHARD: usize = THREADS.fetch_add(1, Ordering::Relaxed) % SHARDS);
        self.shards[SHARD.with(|shard| *shard)].0.fetch_add(1, Ordering::Relaxed);
        (self.closure)(x, out)
    }

    pub fn calls(&self) -> u64 {
        self.shards.iter().map(|shard| shard.0.load(Ordering::Relaxed)).sum()
    }
}

impl<T> Debug for Counted<T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "a closure with {} calls", self.calls())
    }
}
