//! The whole way from a problem to its draws.

use std::sync::Arc;
use std::time::Instant;

use isotrope_oracles::Projection;
use isotrope_prepare::{Presolved, VariableMap};
use isotrope_walks::{BoundWalk, Settings, Space};

use crate::aids::{Brief, Escort, Task};
use crate::optimizing::near_optimum;
use crate::preparation::{Preparation, Purpose, Ready};
use crate::prepared::Plan;
use crate::{Control, Error, Findings, Insight, Options, Outcome, Prepared, Problem, Sample, sparse};

/// Points from another tool are often good to six digits only. The chain starts inside regardless.
const START_TOLERANCE: f64 = 1e-5;

/// Draws from the problem's law until the chains have converged. The sample's status says whether they have.
pub fn sample(problem: &Problem, options: &Options, control: &Control<'_>) -> Result<Outcome<Sample>, Error> {
    sample_by(problem, None, options, control)
}

impl Prepared {
    /// As [`sample`]. The work is done again if the options ask for another rounding, for `rhmc`, or for a fraction of
    /// the optimum.
    pub fn sample(&self, options: &Options, control: &Control<'_>) -> Result<Outcome<Sample>, Error> {
        sample_by(self.problem(), self.plan.as_ref(), options, control)
    }
}

fn sample_by(
    problem: &Problem,
    plan: Option<&Arc<Plan>>,
    options: &Options,
    control: &Control<'_>,
) -> Result<Outcome<Sample>, Error> {
    let (mut settings, began) = (options.settings()?, Instant::now());
    let Options { chains, thinning, step_size, rounding, .. } = *options;
    let (walk, starts) = (options.walk.to_lowercase(), options.starts.iter().take(chains).cloned().collect());
    let escort = Escort::new(&options.aids, Task::Sample { walk, chains, thinning, step_size, starts, rounding })?;
    settings.seed = escort.seed(options.seed).unwrap_or(settings.seed);
    let near = match near_optimum(problem, options, settings.seed, control)?.into_result() {
        Ok(near) => near,
        Err(outcome) => return Ok(outcome),
    };
    let (problem, seed) = (near.as_ref().unwrap_or(problem), settings.seed);
    let plan = escort.plan(problem, seed, plan.filter(|_| near.is_none()))?;
    let job = Job { problem, options, settings, escort: &escort, control, began };
    let preparation = Preparation { problem, plan, options, seed, purpose: Purpose::Chains, control };
    let outcome = preparation.run(|presolved| job.draw_sparse(presolved), |ready| job.draw_dense(ready))?;
    Ok(outcome.map(|(sample, insight)| Sample { insight, ..sample }))
}

struct Job<'a> {
    problem: &'a Problem,
    options: &'a Options,
    settings: Settings,
    escort: &'a Escort<'a>,
    control: &'a Control<'a>,
    began: Instant,
}

/// All that the chains of a run need.
struct Ground<'a> {
    course: (&'a dyn Space, &'a Projection, &'a [BoundWalk<'a>]),
    variables: &'a VariableMap,
    findings: &'a Findings,
    starts: Vec<Vec<f64>>,
    plan: Option<Arc<Plan>>,
    sparse: bool,
}

impl Job<'_> {
    fn draw_dense(&self, Ready { rounded, findings, settled, plan }: Ready) -> Result<Sample, Error> {
        let starts = self.starts(&findings.point, |start| rounded.to_point(start))?;
        // `auto` may have tried other walks in the release that made a checkpoint.
        let names =
            self.escort.earlier.as_ref().map_or(std::slice::from_ref(&self.options.walk), |earlier| &earlier.walks);
        let walks = self.options.registry.bind_each(names, rounded.target())?;
        let (course, variables) = ((rounded.target() as _, rounded.projection(), &walks[..]), rounded.variables());
        let sample = self.draw(Ground { course, variables, findings: &findings, starts, plan, sparse: false })?;
        Ok(Sample { rounding_settled: settled, ..sample })
    }

    fn draw_sparse(&self, presolved: &Presolved<'_>) -> Result<Option<Sample>, Error> {
        // The choice depends on the goal, which may have grown since a checkpoint was made.
        let chosen = match &self.escort.earlier {
            Some(earlier) => earlier.sparse_form(self.problem, presolved, self.control)?,
            None => sparse::choose(self.problem, presolved, (self.options, &self.settings), self.control)?,
        };
        let Some(sparse) = chosen else { return Ok(None) };
        let (findings, variables, walks) = (presolved.findings(), &sparse.maps.variables, [sparse.bound()]);
        let starts = self.starts(&findings.point, |start| sparse.maps.columns.apply(start))?;
        let course = (&*sparse.walk as _, &sparse.maps.projection, &walks[..]);
        self.draw(Ground { course, variables, findings, starts, plan: None, sparse: true }).map(Some)
    }

    fn draw(&self, Ground { course, variables, findings, starts, plan, sparse }: Ground<'_>) -> Result<Sample, Error> {
        let (settings, preparation_time) = (Settings { starts, ..self.settings.clone() }, self.began.elapsed());
        let (seed, walks) = (settings.seed, course.2.iter().map(|walk| walk.name.into()));
        let brief = |task| Brief { problem: self.problem.into(), task, seed, plan, walks: walks.collect(), sparse };
        Ok(Sample {
            run: self.escort.accompany(brief, self.control, |support| {
                isotrope_walks::run_with(course, &settings, support, self.control)
            })?,
            seed,
            findings: findings.clone(),
            insight: Insight::default(),
            rounding_settled: true,
            preparation_time,
            names: self.problem.polytope().names().into(),
            variables: variables.clone(),
        })
    }

    /// The starts that chains will take, once all that were given are found to be in the set.
    fn starts(&self, centre: &[f64], to_point: impl Fn(&[f64]) -> Vec<f64>) -> Result<Vec<Vec<f64>>, Error> {
        for (index, start) in self.options.starts.iter().enumerate() {
            self.fault(start, centre)?.map_or(Ok(()), |fault| Err(Error::Start { index, fault }))?;
        }
        Ok(self.options.starts.iter().take(self.settings.chains).map(|start| to_point(start)).collect())
    }

    /// What is wrong with a start, if anything.
    fn fault(&self, start: &[f64], centre: &[f64]) -> Result<Option<String>, Error> {
        let polytope = self.problem.polytope();
        if start.len() != centre.len() || !start.iter().all(|x| x.is_finite()) {
            return Ok(Some(format!("must have {} finite values", centre.len())));
        }
        let largest = start.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
        let sizes: Vec<_> =
            start.iter().zip(centre).map(|(x, c)| 1e3 * x.abs().max(c.abs()) + 1e-3 * largest).collect();
        if let Some(broken) = polytope.broken_constraint(start, &sizes) {
            return Ok(Some(format!("breaks `{}`", polytope.describe(broken))));
        }
        let nearer: Vec<_> = start.iter().zip(centre).map(|(x, c)| x + START_TOLERANCE * (c - x)).collect();
        for piece in self.problem.region().pieces() {
            let mut scratch = vec![0.0; piece.scratch_length()];
            if !(piece.contains(start, &mut scratch)? || piece.contains(&nearer, &mut scratch)?) {
                return Ok(Some("lies outside the body".into()));
            }
        }
        Ok(None)
    }
}
