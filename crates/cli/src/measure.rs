//! `isotrope volume` and `isotrope integrate`.

use std::time::Instant;

use isotrope::{
    Control, Density, Error, Goal, LogEstimate, MOST_MOMENT_VARIABLES, Mat, Measurement, Options, Problem,
    ProblemError, Status, VolumeMethod, VolumeOptions,
};
use serde_json::json;

use crate::arguments::{Common, MeasureArguments};
use crate::reply::{Ending, Report};
use crate::sample::add_verdict;
use crate::wording::{self, counted, grouped, listed, rounded};

/// The fewest effective samples that moments rest on.
const LEAST_ESS: f64 = 1000.0;

pub(crate) fn volume(
    problem: Problem,
    arguments: &MeasureArguments,
    method: VolumeMethod,
    common: &Common,
    control: &Control<'_>,
) -> Result<Report, Error> {
    let problem = problem.with_density(Density::Uniform)?;
    Ok(measure(&problem, "volume", &VolumeOptions { method, ..options(arguments, common) }, control)?.0)
}

pub(crate) fn integrate(
    problem: &Problem,
    arguments: &MeasureArguments,
    moments: bool,
    common: &Common,
    control: &Control<'_>,
) -> Result<Report, Error> {
    if moments && problem.polytope().variables() > MOST_MOMENT_VARIABLES {
        return Err(ProblemError::invalid(format!("--moments takes at most {MOST_MOMENT_VARIABLES} variables")).into());
    }
    let (mut report, seed) = measure(problem, "integral", &options(arguments, common), control)?;
    if moments && report.failure.is_none() {
        // The centroid is then known to the asked error, in standard deviations.
        let goal = Goal::Ess(arguments.error.powi(-2).max(LEAST_ESS) as usize);
        add_moments(
            &mut report,
            problem,
            &Options { goal, seed, threads: common.threads, ..Options::default() },
            control,
        )?;
    }
    Ok(report)
}

fn options(arguments: &MeasureArguments, common: &Common) -> VolumeOptions {
    VolumeOptions { error: arguments.error, seed: common.seed, threads: common.threads, ..VolumeOptions::default() }
}

/// The report on the integral, which is called `noun`, and the seed.
fn measure(
    problem: &Problem,
    noun: &'static str,
    options: &VolumeOptions,
    control: &Control<'_>,
) -> Result<(Report, Option<u64>), Error> {
    let (mut report, key, began) = (Report::new(), format!("log_{noun}"), Instant::now());
    // A program can count on these keys even when nothing has been measured.
    report.record(json!({ "method": null, "dimension": null, &key: null, "std_error": null, "seed": options.seed }));
    let outcome = isotrope::integrate(problem, options, control)?;
    let Some(found) = wording::result(&mut report, problem, outcome, "there is no estimate yet") else {
        return Ok((report, None));
    };
    let Measurement { status, estimate, probability, dimension, method, replicas, seed, .. } = found;
    let (variables, seconds) = (problem.polytope().variables(), began.elapsed().as_secs_f64());
    report.record(json!({
        "method": method.name(), "dimension": dimension, &key: estimate.map(|estimate| estimate.log_value),
        "std_error": estimate.map(|estimate| estimate.std_error), "seed": seed, "variables": variables,
        "replicas": replicas, "seconds": seconds,
    }));
    let flat = if dimension < variables { "; it is flat, and measured within its affine hull" } else { "" };
    report.line("set", format!("{}, dimension {}{flat}", counted(variables, "variable"), grouped(dimension as u64)));
    wording::add_density(&mut report, problem);
    if let Some(estimate) = estimate {
        report.line(noun, in_words(estimate));
        let decimals = decimals(estimate).into();
        report.line("logarithm", format!("{:.decimals$} ± {}", estimate.log_value, rounded(estimate.std_error, 2)));
    }
    if let Some(probability) = probability {
        report.line("probability", in_words(probability));
        report.record(json!({ "log_probability": probability.log_value }));
    }
    report.line("method", format!("{}, {}, seed {seed}", method.name(), counted(replicas, "replica")));
    report.line("seconds", format!("{seconds:.2}"));

    let (ending, cause) = match status {
        Status::Converged => return Ok((report, Some(seed))),
        Status::NotConverged => (Ending::NOT_CONVERGED, "the walk mixes too slowly on this set".into()),
        Status::Halted(halt) => (Ending::of(halt), halt.to_string()),
    };
    let kept = match estimate {
        None => "There is no estimate yet.".into(),
        Some(_) if status == Status::NotConverged => "The estimate may be too low by more than its error.".into(),
        Some(so_far) => format!("The estimate so far has the error {}.", rounded(so_far.std_error, 2)),
    };
    report.fail(ending, format!("the error {} was not met, because {cause}\n    {kept}", options.error));
    Ok((report, Some(seed)))
}

/// The decimals of a logarithm that its error leaves meaningful.
fn decimals(estimate: LogEstimate) -> u8 {
    (1.0 - estimate.std_error.log10().floor()).clamp(1.0, 8.0) as u8
}

/// `9.46e-13, with 95% confidence from 9.31e-13 to 9.61e-13`.
fn in_words(estimate: LogEstimate) -> String {
    let decimals = decimals(estimate).min(6);
    let [low, middle, high] = [-1.96, 0.0, 1.96].map(|errors| {
        let (mantissa, exponent) = estimate.shifted(errors * estimate.std_error).scientific(decimals);
        format!("{mantissa:.0$}e{exponent}", decimals.into())
    });
    if low == high { middle } else { format!("{middle}, with 95% confidence from {low} to {high}") }
}

fn add_moments(report: &mut Report, problem: &Problem, options: &Options, control: &Control<'_>) -> Result<(), Error> {
    let outcome = isotrope::sample(problem, options, control)?;
    let Some(sample) = wording::result(report, problem, outcome, "there are no moments") else { return Ok(()) };
    if let Some(moments) = options.on_threads(|| Ok(sample.moments()))? {
        let rows = |matrix: &Mat<f64>| -> Vec<Vec<f64>> {
            matrix.row_iter().map(|row| row.iter().copied().collect()).collect()
        };
        let (means, errors): (Vec<_>, Vec<_>) = moments.centroid.iter().map(|mean| (mean.mean, mean.std_error)).unzip();
        report.record(json!({
            "names": sample.names(), "centroid": means, "centroid_std_error": errors,
            "covariance": rows(&moments.covariance), "covariance_std_error": rows(&moments.covariance_std_error),
        }));
        let entry = |j: usize| format!("{} = {} ± {}", sample.names()[j], rounded(means[j], 4), rounded(errors[j], 2));
        report.line("centroid", listed((0..means.len()).map(entry)));
        report.line("covariance", "--json gives it, with its errors".into());
    }
    add_verdict(report, &sample);
    Ok(())
}
