//! Draws and their convergence.

use std::time::Duration;

use isotrope::{Options, Outcome, Problem, Sample, Status};
use serde_json::json;

use crate::inspect::add_findings;
use crate::wording::{self, counted, grouped, listed, rounded};
use crate::{Ending, Report};

const CONVERGED: &str = "The chains have converged.";

/// The times that a sample does not know itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// To read the problem.
    pub read: Duration,
    /// From there to the outcome.
    pub job: Duration,
    /// To write the draws.
    pub write: Duration,
}

impl Report {
    /// On [`isotrope::sample`].
    pub fn of_sampling(problem: &Problem, options: &Options, outcome: &Outcome<Sample>, times: Times) -> Self {
        let mut report = Self::new(problem);
        // A program can count on these keys even when no chain has run.
        report.record(json!({
            "walk": null, "seed": options.seed, "dimension": null, "chains": options.chains, "draws": 0, "min_ess": null,
            "max_rhat": null, "steps": 0, "thinning": null, "acceptance": null,
        }));
        record_times(&mut report, [times.read, times.job, Duration::ZERO, Duration::ZERO, Duration::ZERO]);
        let Some(sample) = wording::result(&mut report, problem, outcome, "there are no draws") else { return report };
        describe(&mut report, problem, sample);
        let (warm_up, sampling) = (sample.run.warm_up_time, sample.run.sampling_time);
        let seconds = record_times(&mut report, [times.read, sample.preparation_time, warm_up, sampling, times.write]);
        report.line("seconds", seconds);
        let mut presolve = Self::default();
        add_findings(&mut presolve, problem, &sample.findings);
        Self { findings: presolve.summary, ..report }
    }

    /// On [`Sample::of_chains`].
    pub fn of_draws(sample: &Sample) -> Self {
        let (mut report, verdict, names) = (Self::default(), &sample.run.verdict, sample.names());
        let (chains, fixed) = (sample.chain_lengths().len(), sample.findings.fixed.len());
        let each = |figure: fn(isotrope::Diagnosis) -> f64| {
            Vec::from_iter((0..names.len()).map(|j| sample.diagnosis(j).map(figure)))
        };
        report.record(json!({
            "variables": names.len(), "chains": chains, "draws": sample.draws(), "min_ess": verdict.min_ess,
            "max_rhat": verdict.max_rhat, "rhat_limit": verdict.rhat_limit, "names": names, "rhat": each(|one| one.rhat),
            "bulk_ess": each(|one| one.bulk_ess), "tail_ess": each(|one| one.tail_ess),
        }));
        report.line("variables", format!("{} ({} constant)", grouped(names.len() as u64), grouped(fixed as u64)));
        report.line("sample", format!("{} from {}", counted(sample.draws(), "draw"), counted(chains, "chain")));
        // Draws from a sampler that is stuck would pass as those of a single point.
        let (passes, figures) = match verdict.series.is_empty() {
            true => (false, "no variable moves".into()),
            false => (sample.run.status == Status::Converged, figures(sample)),
        };
        report.line("converged", format!("{}: {figures}", if passes { "yes" } else { "NO" }));
        report.success = CONVERGED.into();
        if !passes {
            report.fail(Ending::NotConverged, format!("not converged: {figures}"));
        }
        report
    }
}

fn describe(report: &mut Report, problem: &Problem, sample: &Sample) {
    let Sample { run, findings, .. } = sample;
    let (chains, variables) = (sample.chain_lengths().len(), sample.names().len());
    report.record(json!({
        "walk": run.walk,
        "seed": sample.seed,
        "variables": variables,
        "dimension": findings.dimension,
        "density": problem.density().kind(),
        "chains": chains,
        "draws": sample.draws(),
        "min_ess": run.verdict.min_ess,
        "max_rhat": run.verdict.max_rhat,
        "rhat_limit": run.verdict.rhat_limit,
        "halfspace_distance": run.verdict.halfspace_distance,
        "halfspace_limit": run.verdict.halfspace_limit,
        "steps": run.steps,
        "thinning": run.thinning,
        "step_size": run.step_size,
        "acceptance": run.acceptance,
        "failed_steps": run.failed_steps,
        "rounding_settled": sample.rounding_settled,
    }));
    let fixed = grouped(findings.fixed.len() as u64);
    report.line(
        "set",
        format!("{} ({fixed} fixed), dimension {}", counted(variables, "variable"), grouped(findings.dimension as u64)),
    );
    wording::add_density(report, problem);
    let (draws, chains, seed) = (counted(sample.draws(), "draw"), counted(chains, "chain"), sample.seed);
    report.line("sample", format!("{draws} from {chains} of the {} walk, seed {seed}", run.walk));
    add_verdict(report, sample);

    if let Some(objective) = problem.objective().filter(|_| sample.draws() > 1) {
        let (estimate, optimum) = (sample.estimate_objective(objective), sample.insight.optimum);
        let beside =
            optimum.map(|optimum| format!(", against a {}", wording::optimum(objective, optimum))).unwrap_or_default();
        report.line(
            "objective",
            format!("mean {} ± {}{beside}", rounded(estimate.mean, 4), rounded(estimate.std_error, 2)),
        );
        report.record(
            json!({ "objective": { "mean": estimate.mean, "std_error": estimate.std_error, "optimum": optimum } }),
        );
    }
    wording::add_loops(report, problem, &sample.insight);
}

/// The figures that the verdict rests on.
fn figures(sample: &Sample) -> String {
    let verdict = &sample.run.verdict;
    let slowest =
        sample.slowest_variable().map_or("overall spread".into(), |j| listed([&sample.names()[j]].into_iter()));
    let halfspaces = match verdict.halfspace_distance {
        distance if distance.is_nan() => String::new(),
        distance => format!(", halfspaces differ by {distance:.2} (limit {:.2})", verdict.halfspace_limit),
    };
    if verdict.series.is_empty() {
        "the set is a single point".into()
    } else if verdict.max_rhat.is_infinite() {
        "the chains are too short to judge, or have not moved".into()
    } else {
        format!(
            "smallest ESS {} ({slowest}; needs {}), largest R-hat {:.3} (limit {:.3}){halfspaces}",
            grouped(verdict.min_ess as u64),
            grouped(verdict.needed_ess as u64),
            verdict.max_rhat,
            verdict.rhat_limit,
        )
    }
}

pub(crate) fn add_verdict(report: &mut Report, sample: &Sample) {
    let (run, figures) = (&sample.run, figures(sample));
    if report.success.is_empty() {
        report.success = CONVERGED.into();
    }
    report.line("converged", format!("{}: {figures}", if run.status == Status::Converged { "yes" } else { "NO" }));
    let (ending, cause) = match run.status {
        Status::Converged => return,
        Status::NotConverged => (Ending::NotConverged, "the walk mixes too slowly with these settings".into()),
        Status::Halted(halt) => (halt.into(), halt.to_string()),
    };
    let kept = match sample.draws() {
        0 => "There are no draws yet.".into(),
        draws if run.warmed_up => {
            format!("Kept {}; do not trust them further than those figures.", counted(draws, "draw"))
        }
        draws => format!("Kept {} from warm-up, which may still depend on the start.", counted(draws, "draw")),
    };
    report.fail(ending, format!("not converged, because {cause}: {figures}\n    {kept}"));
}

/// Records the time of each stage, and gives it in words.
fn record_times(report: &mut Report, times: [Duration; 5]) -> String {
    let stages = ["read", "prepare", "warmup", "sample", "write"].into_iter().zip(times.map(|time| time.as_secs_f64()));
    report.record(json!({ "seconds": serde_json::Value::from_iter(stages.clone()) }));
    stages.map(|(stage, seconds)| format!("{stage} {seconds:.2}")).collect::<Vec<_>>().join(", ")
}
