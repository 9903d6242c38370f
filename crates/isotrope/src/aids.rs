//! Checkpoints and workers. Both start from a *brief*, which says all about a job but its goal.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use isotrope_formats::{Destination, Stored};
use isotrope_oracles::ProblemBlueprint;
use isotrope_prepare::Presolved;
use isotrope_walks::{Crew, Keeper, Support, WalkError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::prepared::{Plan, decode, encode};
use crate::sparse::Sparse;
use crate::{Control, Error, Fault, OracleError, Problem, Rounding, StepSize, VolumeMethod};

/// A file that a run is saved to, and resumed from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// If it exists, it must be a checkpoint of the same job. Only the goal may differ.
    pub path: PathBuf,
    /// The time between two saves. A run also saves when it ends or is stopped.
    pub every: Duration,
}

impl Checkpoint {
    /// The usual time between two saves.
    pub const EVERY: Duration = Duration::from_secs(60);
}

/// Takes errands to [`Worker`](crate::Worker)s, wherever those are.
pub trait Courier: Debug + Send + Sync {
    /// Gets the brief that the workers of the coming errands are to be made from.
    fn brief(&self, brief: &[u8]) -> Result<(), OracleError>;

    /// The replies to the errands, in their order. It should fail soon once `control` says to stop.
    fn deliver(&self, errands: Vec<Vec<u8>>, control: &Control<'_>) -> Result<Vec<Vec<u8>>, OracleError>;
}

/// What a long run can lean on. Neither changes its result.
#[derive(Clone, Debug, Default)]
pub struct Aids {
    /// Default: none.
    pub checkpoint: Option<Checkpoint>,
    /// Default: all work is done here.
    pub courier: Option<Arc<dyn Courier>>,
}

impl Aids {
    pub(crate) fn are_any(&self) -> bool {
        self.checkpoint.is_some() || self.courier.is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Task {
    Sample {
        /// In lower case.
        walk: String,
        chains: usize,
        thinning: Option<u64>,
        step_size: StepSize,
        starts: Vec<Vec<f64>>,
        rounding: Rounding,
    },
    Measure(VolumeMethod),
}

/// It is part of the stored formats: a checkpoint is a brief, followed by the state of the run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Brief {
    pub problem: ProblemBlueprint,
    pub task: Task,
    pub seed: u64,
    pub plan: Option<Arc<Plan>>,
    /// The walks that the state counts through; none for a volume.
    pub walks: Vec<String>,
    /// Whether the chains move in the sparse form.
    pub sparse: bool,
}

impl Brief {
    /// The sparse form that its chains move in, if they do.
    pub fn sparse_form(
        &self,
        problem: &Problem,
        presolved: &Presolved<'_>,
        control: &Control<'_>,
    ) -> Result<Option<Sparse>, Error> {
        let name = self.walks.first().filter(|_| self.sparse);
        name.map_or(Ok(None), |name| Sparse::named(name, problem, presolved, control))
    }
}

impl Task {
    /// The first thing that differs.
    fn difference(&self, other: &Self) -> Option<&'static str> {
        match (self, other) {
            _ if self == other => None,
            (Self::Measure(_), Self::Measure(_)) => Some("method"),
            (Self::Sample { walk, .. }, Self::Sample { walk: theirs, .. }) if walk != theirs => Some("walk"),
            (Self::Sample { chains, .. }, Self::Sample { chains: theirs, .. }) if chains != theirs => {
                Some("number of chains")
            }
            (Self::Sample { .. }, Self::Sample { .. }) => Some("thinning, step size, start or rounding"),
            _ => Some("command"),
        }
    }
}

/// The aids of one job.
pub(crate) struct Escort<'a> {
    aids: &'a Aids,
    task: Task,
    file: Option<Destination>,
    /// What the checkpoint holds.
    pub earlier: Option<Brief>,
    state: Vec<u8>,
    saved: Mutex<Instant>,
}

impl<'a> Escort<'a> {
    /// Reads the checkpoint, if there is one yet.
    pub fn new(aids: &'a Aids, task: Task) -> Result<Self, Error> {
        let file = aids.checkpoint.as_ref().map(|checkpoint| Destination::new(&checkpoint.path)).transpose()?;
        let mut escort = Self { aids, task, file, earlier: None, state: Vec::new(), saved: Instant::now().into() };
        let Some(file) = &escort.file else { return Ok(escort) };
        if file.is_stream() {
            return Err(Fault::new("a checkpoint must be a file").into());
        }
        if file.path().exists() {
            let read = || {
                let bytes = isotrope_formats::read_bytes(file.path())?;
                decode(Stored::Checkpoint.open(&bytes)?).map(|(brief, state)| (Some(brief), state.to_vec()))
            };
            (escort.earlier, escort.state) = read().map_err(|fault| escort.refusal(&fault.cause))?;
        }
        file.sweep();
        Ok(escort)
    }

    fn refusal(&self, cause: &str) -> Error {
        let fault = Fault::new(format!("{cause}; it is left as it is, so name another checkpoint or remove this one"));
        self.file.as_ref().map_or(fault.clone().into(), |file| fault.in_file(file.path()).into())
    }

    /// The seed that was asked for, or else that of the checkpoint.
    pub fn seed(&self, asked: Option<u64>) -> Option<u64> {
        asked.or(self.earlier.as_ref().map(|earlier| earlier.seed))
    }

    /// The plan to follow: that of the checkpoint, which must be of this job, or else the `given` one.
    pub fn plan<'p>(
        &'p self,
        problem: &Problem,
        seed: u64,
        given: Option<&'p Arc<Plan>>,
    ) -> Result<Option<&'p Arc<Plan>>, Error> {
        let Some(earlier) = &self.earlier else { return Ok(given) };
        let difference = (self.task.difference(&earlier.task).map(String::from))
            .or_else(|| (!earlier.problem.has_the_law_of(&problem.into())).then(|| "problem".into()))
            .or_else(|| (earlier.seed != seed).then(|| format!("seed, {}", earlier.seed)));
        match difference {
            Some(difference) => Err(self.refusal(&format!("the checkpoint was made with another {difference}"))),
            None => Ok(earlier.plan.as_ref()),
        }
    }

    /// Does the `job` with the support that was asked for.
    pub fn accompany<State: Serialize + DeserializeOwned, Errand: Serialize, Reply: DeserializeOwned, T>(
        &self,
        brief: impl FnOnce(Task) -> Brief,
        control: &Control<'_>,
        job: impl FnOnce(Support<'_, State, Errand, Reply>) -> Result<T, WalkError>,
    ) -> Result<T, Error> {
        if !self.aids.are_any() {
            return Ok(job(Support::default())?);
        }
        let brief = brief(self.task.clone());
        let resumed = self.earlier.as_ref().map(|_| decode(&self.state).map_err(|fault| self.refusal(&fault.cause)));
        let (resumed, brief) = (resumed.transpose()?.map(|decoded| decoded.0), encode(&brief)?);
        self.aids.courier.iter().try_for_each(|courier| courier.brief(&brief))?;
        let keeper = self.file.as_ref().zip(self.aids.checkpoint.as_ref());
        let keeper =
            keeper.map(|(file, checkpoint)| Saver { file, every: checkpoint.every, brief: &brief, saved: &self.saved });
        let crew = self.aids.courier.as_deref().map(|courier| Post { courier, control });
        Ok(job(Support {
            resumed,
            keeper: keeper.as_ref().map(|keeper| keeper as _),
            crew: crew.as_ref().map(|crew| crew as _),
        })?)
    }
}

/// A failure of an aid ends a run as that of an oracle does.
fn failure(error: impl std::error::Error + Send + Sync + 'static) -> WalkError {
    OracleError(error.into()).into()
}

struct Saver<'a> {
    file: &'a Destination,
    every: Duration,
    brief: &'a [u8],
    saved: &'a Mutex<Instant>,
}

impl<State: Serialize> Keeper<State> for Saver<'_> {
    fn is_due(&self) -> bool {
        self.saved.lock().unwrap_or_else(PoisonError::into_inner).elapsed() >= self.every
    }

    fn keep(&self, state: &State) -> Result<(), WalkError> {
        let state = encode(state).map_err(failure)?;
        self.file.write(|sink| Stored::Checkpoint.seal(&[self.brief, &state], sink)).map_err(failure)?;
        *self.saved.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        Ok(())
    }
}

struct Post<'a> {
    courier: &'a dyn Courier,
    control: &'a Control<'a>,
}

impl<Errand: Serialize, Reply: DeserializeOwned> Crew<Errand, Reply> for Post<'_> {
    fn run(&self, errands: Vec<Errand>) -> Result<Vec<Reply>, WalkError> {
        let letters = errands.iter().map(encode).collect::<Result<_, _>>().map_err(failure)?;
        let replies = match self.courier.deliver(letters, self.control) {
            Ok(replies) if replies.len() == errands.len() => replies,
            Ok(_) => return Err(failure(Fault::new("the workers have not answered every errand"))),
            Err(error) => return Err(self.control.check().map_or_else(WalkError::from, |()| error.into())),
        };
        replies.iter().map(|reply| decode(reply).map(|decoded| decoded.0).map_err(failure)).collect()
    }
}
