//! The whole way from a problem to its draws.

use std::time::Instant;

use isotrope_oracles::{Body, Projection};
use isotrope_prepare::{Outcome, PrepareError, Presolved, VariableMap, presolve, round};
use isotrope_walks::Settings;

use crate::{Conflict, Control, Error, Findings, Halt, Insight, Options, Problem, Sample};

/// What came of sampling.
#[derive(Clone, Debug)]
pub enum Sampled {
    /// Chains have run. Their status says whether they converged.
    Drawn(Box<Sample>),
    /// The set has no point.
    Empty(Conflict),
    /// The set has no uniform law, because these variables can grow without limit.
    Unbounded(Vec<usize>),
    /// The run was stopped before any chain could start.
    Halted(Halt),
}

/// Draws from the uniform law on the problem's set until the chains have converged.
pub fn sample(problem: &Problem, options: &Options, control: &Control<'_>) -> Result<Sampled, Error> {
    let job = Job { problem, options, settings: options.settings()?, control, began: Instant::now() };
    let outcome = options.on_threads(|| match problem.body() {
        Some(body) => Ok(Sampled::Drawn(Box::new(job.draw_from_body(body)?))),
        None => job.sample_polytope(),
    });
    match outcome {
        Err(Error::Prepare(PrepareError::Halted(halt))) => Ok(Sampled::Halted(halt)),
        outcome => outcome,
    }
}

struct Job<'a> {
    problem: &'a Problem,
    options: &'a Options,
    settings: Settings,
    control: &'a Control<'a>,
    began: Instant,
}

/// A body that is ready for chains, and the way back from it.
struct Ready<'a> {
    body: &'a dyn Body,
    projection: &'a Projection,
    variables: VariableMap,
    starts: Vec<Vec<f64>>,
    findings: Findings,
    rounding_settled: bool,
}

impl Job<'_> {
    fn sample_polytope(&self) -> Result<Sampled, Error> {
        match presolve(self.problem.polytope(), self.control)? {
            Outcome::Empty(conflict) => Ok(Sampled::Empty(conflict)),
            Outcome::Unbounded { runaway, .. } => Ok(Sampled::Unbounded(runaway)),
            Outcome::Bounded(presolved) => {
                // The insight needs only one thread, so it fills the gaps that rounding and warm-up leave.
                let (sample, insight) = rayon::join(
                    || self.draw_from_presolved(&presolved),
                    || Insight::new(self.problem, &presolved, self.control),
                );
                Ok(Sampled::Drawn(Box::new(Sample { insight, ..sample? })))
            }
        }
    }

    fn draw_from_presolved(&self, presolved: &Presolved<'_>) -> Result<Sample, Error> {
        let starts = self.checked_starts(&presolved.findings().point)?;
        let rounded = round(presolved, self.options.rounding, self.control)?;
        self.draw(Ready {
            body: rounded.body(),
            projection: rounded.projection(),
            variables: rounded.variables().clone(),
            starts: starts.iter().map(|start| rounded.to_point(start)).collect(),
            findings: presolved.findings().clone(),
            rounding_settled: rounded.settled(),
        })
    }

    fn draw_from_body(&self, body: &dyn Body) -> Result<Sample, Error> {
        let findings = Findings::full(body.dimension());
        let starts = self.checked_starts(&findings.point)?.to_vec();
        if let Some(index) = starts.iter().position(|start| body.reach(start).is_ok_and(|reach| reach < 1.0 - 1e-6)) {
            return Err(Error::Start { index, fault: "lies outside the body".into() });
        }
        let variables = VariableMap::identity(self.problem.polytope().bounds());
        let projection = &Projection::identity(body.dimension());
        self.draw(Ready { body, projection, variables, starts, findings, rounding_settled: true })
    }

    fn draw(&self, ready: Ready<'_>) -> Result<Sample, Error> {
        let Ready { body, projection, variables, starts, findings, rounding_settled } = ready;
        let walks = self.options.registry.bind(&self.options.walk, body)?;
        let (settings, preparation_time) = (Settings { starts, ..self.settings.clone() }, self.began.elapsed());
        Ok(Sample {
            run: isotrope_walks::run(body, projection, &walks, &settings, self.control)?,
            seed: settings.seed,
            findings,
            insight: Insight::default(),
            rounding_settled,
            preparation_time,
            names: self.problem.polytope().names().into(),
            variables,
        })
    }

    /// The starts that chains will take, once all that were given are found to meet the linear constraints.
    fn checked_starts(&self, centre: &[f64]) -> Result<&[Vec<f64>], Error> {
        let (polytope, starts) = (self.problem.polytope(), &self.options.starts);
        for (index, start) in starts.iter().enumerate() {
            let fault = if start.len() != centre.len() || !start.iter().all(|x| x.is_finite()) {
                format!("must have {} finite values", centre.len())
            } else {
                // Points from another tool are often good to six digits only. The chain starts inside regardless.
                let largest = start.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
                let sizes: Vec<_> =
                    start.iter().zip(centre).map(|(x, c)| 1e3 * x.abs().max(c.abs()) + 1e-3 * largest).collect();
                let Some(broken) = polytope.broken_constraint(start, &sizes) else { continue };
                format!("breaks `{}`", polytope.describe(broken))
            };
            return Err(Error::Start { index, fault });
        }
        Ok(&starts[..starts.len().min(self.settings.chains)])
    }
}
