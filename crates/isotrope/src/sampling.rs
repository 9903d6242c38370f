//! The whole way from a problem to its draws.

use std::time::Instant;

use isotrope_prepare::{Outcome, PrepareError, Presolved, presolve, round};
use isotrope_walks::Settings;

use crate::{Conflict, Control, Error, Halt, Insight, Options, Polytope, Problem, Sample};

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
    let (began, settings) = (Instant::now(), options.settings()?);
    let outcome = options.on_threads(|| match presolve(problem.polytope(), control)? {
        Outcome::Empty(conflict) => Ok(Sampled::Empty(conflict)),
        Outcome::Unbounded { runaway, .. } => Ok(Sampled::Unbounded(runaway)),
        Outcome::Bounded(presolved) => {
            // The insight needs only one thread, so it fills the gaps that rounding and warm-up leave.
            let (sample, insight) = rayon::join(
                || draw(problem.polytope(), &presolved, options, settings, began, control),
                || Insight::new(problem, &presolved, control),
            );
            Ok(Sampled::Drawn(Box::new(Sample { insight, ..sample? })))
        }
    });
    match outcome {
        Err(Error::Prepare(PrepareError::Halted(halt))) => Ok(Sampled::Halted(halt)),
        outcome => outcome,
    }
}

fn draw(
    polytope: &Polytope,
    presolved: &Presolved<'_>,
    options: &Options,
    mut settings: Settings,
    began: Instant,
    control: &Control<'_>,
) -> Result<Sample, Error> {
    let findings = presolved.findings().clone();
    check_starts(polytope, &options.starts, &findings.point)?;
    let rounded = round(presolved, options.rounding, control)?;
    settings.starts = options.starts.iter().take(settings.chains).map(|start| rounded.to_point(start)).collect();
    let walks = options.registry.bind(&options.walk, rounded.body())?;
    let preparation_time = began.elapsed();
    Ok(Sample {
        run: isotrope_walks::run(rounded.body(), rounded.projection(), &walks, &settings, control)?,
        seed: settings.seed,
        findings,
        insight: Insight::default(),
        rounding_settled: rounded.settled(),
        preparation_time,
        names: polytope.names().into(),
        variables: rounded.variables().clone(),
    })
}

fn check_starts(polytope: &Polytope, starts: &[Vec<f64>], centre: &[f64]) -> Result<(), Error> {
    for (index, start) in starts.iter().enumerate() {
        let fault = if start.len() != centre.len() || !start.iter().all(|x| x.is_finite()) {
            format!("must have {} finite values", centre.len())
        } else {
            // Points copied from another tool are often good to six digits only. The chain starts inside regardless.
            let largest = start.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
            let sizes: Vec<_> =
                start.iter().zip(centre).map(|(x, c)| 1e3 * x.abs().max(c.abs()) + 1e-3 * largest).collect();
            let Some(broken) = polytope.broken_constraint(start, &sizes) else { continue };
            format!("breaks `{}`", polytope.describe(broken))
        };
        return Err(Error::Start { index, fault });
    }
    Ok(())
}
