//! Volumes, integrals and moments.

use std::time::{Duration, Instant};

use isotrope::{
    Control, Density, Error, LogEstimate, Mat, Measurement, Moments, Options, Outcome, Prepared, Problem, Sample,
    Status, VolumeOptions,
};
use serde_json::json;

use crate::sample::add_verdict;
use crate::wording::{self, counted, grouped, listed, rounded};
use crate::{Ending, Report};

/// What was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// The density played no part.
    Volume,
    /// That of the density.
    Integral,
}

impl Report {
    /// Measures, and reports on that. With `moments`, it then samples for the centroid and the covariance, and gives
    /// those draws too.
    pub fn measure(
        prepared: &Prepared,
        (quantity, options): (Quantity, &VolumeOptions),
        moments: bool,
        control: &Control<'_>,
    ) -> Result<(Self, Option<Sample>), Error> {
        let weighted = quantity == Quantity::Volume && *prepared.problem().density() != Density::Uniform;
        let set = weighted
            .then(|| prepared.problem().clone().with_density(Density::Uniform))
            .transpose()?
            .map(Prepared::from);
        let prepared = set.as_ref().unwrap_or(prepared);
        let (problem, began) = (prepared.problem(), Instant::now());
        let sampling = moments.then(|| options.for_moments(problem)).transpose()?;
        let outcome = prepared.integrate(options, control)?;
        let mut report = Self::of_measuring(problem, (quantity, options), &outcome, began.elapsed());
        let Some((sampling, found)) = sampling.zip(outcome.done()).filter(|_| report.failure.is_none()) else {
            return Ok((report, None));
        };
        let sampling = Options { seed: Some(found.seed), ..sampling };
        let outcome = prepared.sample(&sampling, control)?;
        if let Some(sample) = wording::result(&mut report, problem, &outcome, "there are no moments") {
            add_moments(&mut report, sample, sampling.on_threads(|| Ok(sample.moments()))?);
        }
        Ok((report, outcome.done()))
    }

    fn of_measuring(
        problem: &Problem,
        (quantity, options): (Quantity, &VolumeOptions),
        outcome: &Outcome<Measurement>,
        time: Duration,
    ) -> Self {
        let noun = if quantity == Quantity::Volume { "volume" } else { "integral" };
        let (mut report, key) = (Self::new(problem), format!("log_{noun}"));
        // A program can count on these keys even when nothing has been measured.
        report
            .record(json!({ "method": null, "dimension": null, &key: null, "std_error": null, "seed": options.seed }));
        let Some(found) = wording::result(&mut report, problem, outcome, "there is no estimate yet") else {
            return report;
        };
        report.success = format!("The {noun} has been measured to the asked error.");
        report.plot("The cooling curve", ["legs of the route", "logarithm of the mass"], found.curve.iter().copied());
        let Measurement { status, estimate, probability, dimension, method, replicas, seed, .. } = *found;
        let (variables, seconds) = (problem.polytope().variables(), time.as_secs_f64());
        report.record(json!({
            "method": method.name(), "dimension": dimension, &key: estimate.map(|estimate| estimate.log_value),
            "std_error": estimate.map(|estimate| estimate.std_error), "seed": seed, "variables": variables,
            "replicas": replicas, "seconds": seconds,
        }));
        let flat = if dimension < variables { "; it is flat, and measured within its affine hull" } else { "" };
        report
            .line("set", format!("{}, dimension {}{flat}", counted(variables, "variable"), grouped(dimension as u64)));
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
        let sampled =
            if replicas > 0 { format!(", {}, seed {seed}", counted(replicas, "replica")) } else { String::new() };
        report.line("method", format!("{}{sampled}", method.name()));
        report.line("seconds", format!("{seconds:.2}"));

        let (ending, cause) = match status {
            Status::Converged => return report,
            Status::NotConverged => (Ending::NotConverged, "the walk mixes too slowly on this set".into()),
            Status::Halted(halt) => (halt.into(), halt.to_string()),
        };
        let kept = match estimate {
            None => "There is no estimate yet.".into(),
            Some(_) if status == Status::NotConverged => "The estimate may be too low by more than its error.".into(),
            Some(so_far) => format!("The estimate so far has the error {}.", rounded(so_far.std_error, 2)),
        };
        report.fail(ending, format!("the error {} was not met, because {cause}\n    {kept}", options.error));
        report
    }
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

fn add_moments(report: &mut Report, sample: &Sample, moments: Option<Moments>) {
    if let Some(moments) = moments {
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
    add_verdict(report, sample);
}
