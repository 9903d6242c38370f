//! The whole way from a problem to its draws.

use std::time::Instant;

use isotrope_oracles::Projection;
use isotrope_prepare::{Presolved, VariableMap};
use isotrope_riemannian::Rhmc;
use isotrope_walks::{BoundWalk, Settings, Space};

use crate::optimizing::near_optimum;
use crate::preparation::{Preparation, Ready};
use crate::sparse::{self, Sparse};
use crate::{Control, Error, Findings, Insight, Options, Outcome, Problem, Sample};

/// Points from another tool are often good to six digits only. The chain starts inside regardless.
const START_TOLERANCE: f64 = 1e-5;

/// Draws from the problem's law until the chains have converged. The sample's status says whether they have.
pub fn sample(problem: &Problem, options: &Options, control: &Control<'_>) -> Result<Outcome<Sample>, Error> {
    let (settings, began) = (options.settings()?, Instant::now());
    let near = options
        .optimum_fraction
        .map(|fraction| options.on_threads(|| near_optimum(problem, fraction, settings.seed, control)));
    let near = match near.transpose()?.map(Outcome::into_result).transpose() {
        Ok(near) => near,
        Err(outcome) => return Ok(outcome),
    };
    let problem = near.as_ref().unwrap_or(problem);
    let job = Job { problem, options, settings, control, began };
    let preparation = Preparation { problem, options, seed: job.settings.seed, for_chains: true, control };
    let outcome = preparation.run(|presolved| job.draw_sparse(presolved), |ready| job.draw_dense(&ready))?;
    Ok(outcome.map(|(sample, insight)| Sample { insight, ..sample }))
}

struct Job<'a> {
    problem: &'a Problem,
    options: &'a Options,
    settings: Settings,
    control: &'a Control<'a>,
    began: Instant,
}

impl Job<'_> {
    fn draw_dense(&self, Ready { rounded, findings, settled }: &Ready) -> Result<Sample, Error> {
        let starts = self.starts(&findings.point, |start| rounded.to_point(start))?;
        let walks = self.options.registry.bind(&self.options.walk, rounded.target())?;
        let sample =
            self.draw((rounded.target(), &walks), (rounded.projection(), rounded.variables()), starts, findings)?;
        Ok(Sample { rounding_settled: *settled, ..sample })
    }

    fn draw_sparse(&self, presolved: &Presolved<'_>) -> Result<Option<Sample>, Error> {
        let chosen = sparse::choose(self.problem, presolved, (self.options, &self.settings), self.control)?;
        let Some(Sparse { problem, walk }) = chosen else { return Ok(None) };
        let starts = self.starts(&presolved.findings().point, |start| problem.columns.apply(start))?;
        let walks = [BoundWalk { name: Rhmc::FACTORY.name, walk: Box::new(&walk) }];
        self.draw((&walk, &walks), (&problem.projection, &problem.variables), starts, presolved.findings()).map(Some)
    }

    fn draw(
        &self,
        (space, walks): (&dyn Space, &[BoundWalk<'_>]),
        (projection, variables): (&Projection, &VariableMap),
        starts: Vec<Vec<f64>>,
        findings: &Findings,
    ) -> Result<Sample, Error> {
        let (settings, preparation_time) = (Settings { starts, ..self.settings.clone() }, self.began.elapsed());
        Ok(Sample {
            run: isotrope_walks::run(space, projection, walks, &settings, self.control)?,
            seed: settings.seed,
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
