//! The whole way from a problem to its draws.

use std::time::Instant;

use isotrope_walks::{Settings, WalkError};

use crate::preparation::{Preparation, Ready};
use crate::{Control, Error, Insight, Options, Outcome, Problem, Sample};

/// Points from another tool are often good to six digits only. The chain starts inside regardless.
const START_TOLERANCE: f64 = 1e-5;

/// Draws from the problem's law until the chains have converged. The sample's status says whether they have.
pub fn sample(problem: &Problem, options: &Options, control: &Control<'_>) -> Result<Outcome<Sample>, Error> {
    let (settings, began) = (options.settings()?, Instant::now());
    let outcome = Preparation { problem, options, seed: settings.seed, for_chains: true, control }.run(|ready| {
        let starts =
            options.starts.iter().enumerate().map(|(index, start)| match start_point(problem, &ready, start)? {
                Ok(point) => Ok(point),
                Err(fault) => Err(Error::Start { index, fault }),
            });
        let settings = Settings { starts: starts.collect::<Result<_, Error>>()?, ..settings.clone() };
        let (target, projection) = (ready.rounded.target(), ready.rounded.projection());
        let (walks, preparation_time) = (options.registry.bind(&options.walk, target)?, began.elapsed());
        Ok(Sample {
            run: isotrope_walks::run(target, projection, &walks, &settings, control)?,
            seed: settings.seed,
            findings: ready.findings.clone(),
            insight: Insight::default(),
            rounding_settled: ready.settled,
            preparation_time,
            names: problem.polytope().names().into(),
            variables: ready.rounded.variables().clone(),
        })
    })?;
    Ok(outcome.map(|(sample, insight)| Sample { insight, ..sample }))
}

/// The point of the target for a start in the user's variables, or what is wrong with that.
fn start_point(problem: &Problem, ready: &Ready, start: &[f64]) -> Result<Result<Vec<f64>, String>, WalkError> {
    let (polytope, centre) = (problem.polytope(), &ready.findings.point);
    if start.len() != centre.len() || !start.iter().all(|x| x.is_finite()) {
        return Ok(Err(format!("must have {} finite values", centre.len())));
    }
    let largest = start.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
    let sizes: Vec<_> = start.iter().zip(centre).map(|(x, c)| 1e3 * x.abs().max(c.abs()) + 1e-3 * largest).collect();
    if let Some(broken) = polytope.broken_constraint(start, &sizes) {
        return Ok(Err(format!("breaks `{}`", polytope.describe(broken))));
    }
    let nearer: Vec<_> = start.iter().zip(centre).map(|(x, c)| x + START_TOLERANCE * (c - x)).collect();
    for piece in problem.region().pieces() {
        let mut scratch = vec![0.0; piece.scratch_length()];
        if !(piece.contains(start, &mut scratch)? || piece.contains(&nearer, &mut scratch)?) {
            return Ok(Err("lies outside the body".into()));
        }
    }
    Ok(Ok(ready.rounded.to_point(start)))
}
