//! `isotrope sample`.

use std::time::{Duration, Instant};

use isotrope::{Control, Error, Goal, Options, Output, Problem, Rounding, Sample, Stage, Status};
use serde_json::json;

use crate::arguments::{Common, RoundingName, SampleArguments};
use crate::reply::{Ending, Report};
use crate::wording::{self, counted, grouped, listed, rounded};

pub(crate) fn run(
    problem: &Problem,
    arguments: &SampleArguments,
    (output, read_time): (Option<Output>, Duration),
    common: &Common,
    control: &Control<'_>,
) -> Result<Report, Error> {
    let (options, began) = (options(arguments, common, problem)?, Instant::now());

    let mut report = Report::new();
    // A program can count on these keys even when no chain has run.
    report.record(json!({
        "walk": null, "seed": common.seed, "dimension": null, "chains": options.chains, "draws": 0, "min_ess": null,
        "max_rhat": null, "steps": 0, "thinning": null, "acceptance": null,
    }));
    let sampled = isotrope::sample(problem, &options, control)?;
    record_times(&mut report, [read_time, began.elapsed(), Duration::ZERO, Duration::ZERO, Duration::ZERO]);
    let Some(sample) = wording::result(&mut report, problem, sampled, "there are no draws") else { return Ok(report) };
    let began = Instant::now();
    control.report(Stage::Writing, None);
    // No draws are no reason to replace a file that has some.
    let output = output.filter(|_| sample.draws() > 0);
    output.as_ref().map(|output| options.on_threads(|| sample.write(output))).transpose()?;
    let write_time = began.elapsed();
    describe(&mut report, problem, &sample);
    let (warm_up, sampling) = (sample.run.warm_up_time, sample.run.sampling_time);
    let times = record_times(&mut report, [read_time, sample.preparation_time, warm_up, sampling, write_time]);
    report.line("seconds", times);
    let path = output.and(arguments.output.as_ref());
    report.line("output", path.map_or("none; -o FILE.csv writes the draws".into(), |path| path.display().to_string()));
    Ok(report)
}

fn options(arguments: &SampleArguments, common: &Common, problem: &Problem) -> Result<Options, Error> {
    let defaults = Options::default();
    let starts = arguments.start.as_ref().map(|path| isotrope::read_points(path, problem.polytope().names()));
    Ok(Options {
        goal: arguments.ess.map(Goal::Ess).or(arguments.draws.map(Goal::Draws)).unwrap_or(defaults.goal),
        chains: arguments.chains,
        walk: arguments.walk.clone(),
        thinning: arguments.thin,
        step_size: arguments.step_size.unwrap_or_default(),
        starts: starts.transpose()?.unwrap_or_default(),
        rounding: match arguments.rounding {
            RoundingName::Auto => defaults.rounding,
            RoundingName::Sampling => Rounding::Sampling,
            RoundingName::Ellipsoid => Rounding::Ellipsoid,
            RoundingName::None => Rounding::None,
        },
        optimum_fraction: arguments.optimum_fraction,
        seed: common.seed,
        threads: common.threads,
        ..defaults
    })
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

pub(crate) fn add_verdict(report: &mut Report, sample: &Sample) {
    let (run, verdict) = (&sample.run, &sample.run.verdict);
    let figures = match sample
        .slowest_variable()
        .map_or("overall spread".into(), |j| listed([&sample.names()[j]].into_iter()))
    {
        _ if verdict.series.is_empty() => "the set is a single point".into(),
        _ if verdict.max_rhat.is_infinite() => "the chains are too short to judge, or have not moved".into(),
        slowest => format!(
            "smallest ESS {} ({slowest}; needs {}), largest R-hat {:.3} (limit {:.3}), halfspaces differ by {:.2} (limit {:.2})",
            grouped(verdict.min_ess as u64),
            grouped(verdict.needed_ess as u64),
            verdict.max_rhat,
            verdict.rhat_limit,
            verdict.halfspace_distance,
            verdict.halfspace_limit
        ),
    };
    report.line("converged", format!("{}: {figures}", if run.status == Status::Converged { "yes" } else { "NO" }));
    let (ending, cause) = match run.status {
        Status::Converged => return,
        Status::NotConverged => (Ending::NOT_CONVERGED, "the walk mixes too slowly with these settings".into()),
        Status::Halted(halt) => (Ending::of(halt), halt.to_string()),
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
