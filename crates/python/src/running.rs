//! Runs a job without the GIL, while the calling thread looks after signals and progress.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use isotrope::{Control, Error, Options, Progress};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::errors::{InputError, raise};

const LOOK: Duration = Duration::from_millis(50);

thread_local!(static INTERRUPT: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() });

/// Fails on a thread of a job that has been interrupted. A step may take many calls of a slow callable.
pub fn check_interrupt() -> PyResult<()> {
    let is_set = INTERRUPT.with(|flag| flag.get().is_some_and(|flag| flag.load(Ordering::Relaxed)));
    if is_set { Err(PyKeyboardInterrupt::new_err(())) } else { Ok(()) }
}

/// What every job takes.
#[derive(Default, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Common {
    pub seed: Option<u64>,
    pub threads: Option<usize>,
    pub time_limit: Option<f64>,
    /// Gets the name of the stage, and the share of it that is done.
    pub progress: Option<Py<PyAny>>,
}

impl Common {
    /// Gives what the job has found, and the exception that has stopped it early, if one has.
    ///
    /// Each job has threads of its own. Ones that outlived it would be missing in a process that is forked later.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        usual_threads: Option<usize>,
        job: impl FnOnce(&Control<'_>) -> Result<T, Error> + Send,
    ) -> PyResult<(T, Option<PyErr>)> {
        if self.time_limit.is_some_and(|limit| limit.is_nan() || limit < 0.0) {
            return Err(InputError::new_err("the time limit must be a number of seconds"));
        }
        let threads = self.threads.or(usual_threads).map(Options::check_threads).transpose().map_err(raise)?;
        let limit = self.time_limit.and_then(|limit| Duration::try_from_secs_f64(limit).ok());
        let (interrupt, latest) = (Arc::new(AtomicBool::new(false)), Mutex::new(None::<Progress>));
        let control = Control {
            deadline: limit.and_then(|limit| Instant::now().checked_add(limit)),
            interrupt: Some(&interrupt),
            observer: Some(&|progress| drop(latest.try_lock().map(|mut latest| *latest = Some(progress)))),
        };
        let look = |py: Python<'_>| {
            py.check_signals()?;
            let Some((show, now)) = self.progress.as_ref().zip(latest.lock().ok().and_then(|latest| *latest)) else {
                return Ok(());
            };
            show.call1(py, (now.stage.name(), now.fraction)).map(drop)
        };
        let work = |thread: ThreadBuilder| {
            INTERRUPT.with(|flag| drop(flag.set(interrupt.clone())));
            // Without a lasting thread state, each call of a callable would make one.
            Python::attach(|py| py.detach(|| thread.run()));
        };
        let wait = |pool: &ThreadPool| {
            let ((sender, receiver), mut stop) = (mpsc::channel(), None);
            let found = pool.in_place_scope(|scope| {
                scope.spawn(|_| drop(mpsc::Sender::send(&{ sender }, job(&control))));
                loop {
                    match receiver.recv_timeout(LOOK) {
                        Err(RecvTimeoutError::Timeout) if stop.is_none() => stop = Python::attach(look).err(),
                        Err(RecvTimeoutError::Timeout) => {}
                        found => return found.ok(),
                    }
                    interrupt.store(stop.is_some(), Ordering::Relaxed);
                }
            });
            (found, stop)
        };
        let ended = py.detach(|| ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build_scoped(work, wait));
        match ended.map_err(|cause| InputError::new_err(format!("cannot start the threads: {cause}")))? {
            (Some(Ok(found)), stop) => Ok((found, stop)),
            (_, Some(stop)) => Err(stop),
            (Some(Err(error)), None) => Err(raise(error)),
            (None, None) => unreachable!("the scope passes a panic on"),
        }
    }
}

/// Does work that cannot be stopped, on the given or on all cores.
pub fn detached<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (found, stop) = Common::default().run(py, threads, |_| work())?;
    stop.map_or(Ok(found), Err)
}
