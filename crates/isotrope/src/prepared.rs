//! A problem together with the work that has been done on it, in memory or in a file.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use isotrope_formats::{Destination, Stored};
use isotrope_oracles::ProblemBlueprint;
use isotrope_prepare::{Fitted, Layout, Reduced, Rounded};
use serde::{Deserialize, Serialize};

use crate::optimizing::near_optimum;
use crate::preparation::{Preparation, Purpose, Ready};
use crate::{
    Closures, Control, Error, Fault, Findings, Insight, Integers, Options, Outcome, Problem, Rounding, families, sparse,
};

/// What presolve and rounding have found. It is part of the stored formats.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub layout: Layout,
    pub fitted: Fitted,
    pub rounding: Rounding,
    pub findings: Findings,
    /// `None` if it was not known yet.
    pub insight: Option<Insight>,
    #[serde(skip)]
    pub rounded: OnceLock<Arc<Rounded>>,
}

impl Plan {
    pub fn reduced<'a>(&self, problem: &'a Problem) -> Result<Reduced<'a>, Error> {
        Ok(Reduced::restore(problem, &self.layout)?)
    }
}

/// A problem that is presolved and rounded once for many jobs. One that is made with `From` has had no work done yet.
///
/// ```
/// use isotrope::{Control, Options, Prepared, Problem, families};
///
/// let (options, control) = (Options { seed: Some(1), ..Options::default() }, Control::default());
/// let problem = Problem::from(families::birkhoff(4));
/// let prepared = Prepared::from(problem.clone()).prepare(&options, &control)?.done().unwrap();
/// let again = prepared.sample(&options, &control)?.done().unwrap();
/// assert_eq!(again.column(0), isotrope::sample(&problem, &options, &control)?.done().unwrap().column(0));
/// # Ok::<(), isotrope::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prepared {
    problem: Arc<Problem>,
    /// `None` too where there is nothing to round: for a round body, and for a walk that keeps the problem sparse.
    pub(crate) plan: Option<Arc<Plan>>,
}

impl From<Problem> for Prepared {
    fn from(problem: Problem) -> Self {
        Self { problem: problem.into(), plan: None }
    }
}

/// Reads a file, or builds a member of a family such as `cube:100`. A file of that name wins.
pub fn load(input: impl AsRef<Path>) -> Result<Problem, Error> {
    load_with(input, Integers::Refuse)
}

/// The same, with a choice about integer variables.
pub fn load_with(input: impl AsRef<Path>, integers: Integers) -> Result<Problem, Error> {
    Prepared::load(input, integers).map(Prepared::into_problem)
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>, Fault> {
    postcard::to_stdvec(value).map_err(Fault::new)
}

/// A value, and the bytes after it.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8]), Fault> {
    postcard::take_from_bytes(bytes).map_err(|error| Fault::new(format!("its content cannot be decoded: {error}")))
}

impl Prepared {
    /// As [`load_with`], but a prepared file keeps its work. `-` is standard input.
    pub fn load(input: impl AsRef<Path>, integers: Integers) -> Result<Self, Error> {
        let path = input.as_ref();
        let family = path.to_str().filter(|text| !text.contains(['/', '\\']) && !path.exists());
        if let Some((name, size)) = family.and_then(|text| text.split_once(':')) {
            return Ok(families::by_name(name, size)?.into());
        }
        let read = || match isotrope_formats::read_bytes(path)? {
            bytes if Stored::recognizes(&bytes) => Self::from_bytes(&bytes, Closures::default()),
            bytes => isotrope_formats::parse_bytes(&bytes, integers).map(Self::from),
        };
        Ok(read().map_err(|fault| fault.in_file(path))?)
    }

    /// The problem.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The problem, without the work.
    pub fn into_problem(self) -> Problem {
        Arc::unwrap_or_clone(self.problem)
    }

    /// What presolve has found, if the problem has been rounded.
    pub fn findings(&self) -> Option<&Findings> {
        self.plan.as_ref().map(|plan| &plan.findings)
    }

    /// Does all the work that the options call for before their chains would start.
    pub fn prepare(&self, options: &Options, control: &Control<'_>) -> Result<Outcome<Self>, Error> {
        let settings = options.settings()?;
        let near = match near_optimum(&self.problem, options, settings.seed, control)?.into_result() {
            Ok(near) => near.map_or_else(|| self.clone(), Self::from),
            Err(outcome) => return Ok(outcome),
        };
        let (problem, plan) = (near.problem(), near.plan.as_ref());
        let outcome = Preparation { problem, plan, options, seed: settings.seed, purpose: Purpose::Any, control }.run(
            |presolved| Ok(sparse::choose(problem, presolved, (options, &settings), control)?.map(|_| None)),
            |ready: Ready<()>| Ok(ready.plan),
        )?;
        Ok(outcome.map(|(plan, insight)| {
            let plan = plan.map(|plan| Plan { insight: Some(insight), ..Arc::unwrap_or_clone(plan) }.into());
            Self { problem: near.problem.clone(), plan }
        }))
    }

    /// Writes it to a file that [`load`](Self::load) and every command accept. Oracles cannot be written.
    pub fn save(&self, to: &Destination) -> Result<(), Error> {
        let blueprint = ProblemBlueprint::from(self.problem());
        blueprint.check_whole()?;
        let content = encode(&(blueprint, &self.plan))?;
        Ok(to.write(|sink| Stored::Prepared.seal(&[&content], sink))?)
    }

    /// The content of such a file, with a gap for each oracle.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Fault> {
        let (content, mut bytes) = (encode(&(ProblemBlueprint::from(self.problem()), &self.plan))?, Vec::new());
        Stored::Prepared.seal(&[&content], &mut bytes).map_err(Fault::new)?;
        Ok(bytes)
    }

    /// Reads that, and fills the gaps.
    pub fn from_bytes(bytes: &[u8], closures: Closures) -> Result<Self, Fault> {
        let ((blueprint, plan), _): ((ProblemBlueprint, _), _) = decode(Stored::Prepared.open(bytes)?)?;
        Ok(Self { problem: blueprint.build(isotrope_hulls::from_blueprint, closures)?.into(), plan })
    }
}
