//! The table of variables.

use isotrope::Sample;
use rayon::prelude::*;

use super::escape;
use crate::wording::{grouped, rounded};

/// A browser is slow with more rows than this.
const MOST_ROWS: usize = 15_000;
const BINS: usize = 20;
const HEIGHT: usize = 22;
const HEADINGS: [&str; 10] = ["Variable", "", "Mean", "± error", "SD", "2.5%", "Median", "97.5%", "ESS", "R-hat"];

pub(super) fn table(sample: &Sample) -> String {
    let (mut shown, ess) =
        (Vec::from_iter(0..sample.names().len()), |j: usize| sample.diagnosis(j).map_or(f64::MAX, |one| one.ess()));
    shown.sort_by(|&a, &b| ess(a).total_cmp(&ess(b)));
    shown.truncate(MOST_ROWS);
    shown.sort_unstable();
    let heading = |name: &str| match name {
        "" => "<th class=\"name\">Histogram</th>".into(),
        name => format!("<th><button>{name}</button></th>"),
    };
    let cut = if shown.len() < sample.names().len() { ", among those with the smallest ESS" } else { "" };
    format!(
        "<input id=\"search\" type=\"search\" placeholder=\"Search\" aria-label=\"Search the variables\">\
         <span class=\"note\"><span id=\"shown\">{}</span> of {}{cut}. Click a heading to sort. \
         The error is the standard error of the mean.</span>\n\
         <div class=\"scroll\"><table id=\"variables\"><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>",
        grouped(shown.len() as u64),
        grouped(sample.names().len() as u64),
        HEADINGS.map(heading).concat(),
        shown.par_iter().map(|&j| row(sample, j)).collect::<String>(),
    )
}

fn row(sample: &Sample, variable: usize) -> String {
    let (name, mut values) = (escape(&sample.names()[variable]), sample.column(variable));
    let Some(diagnosis) = sample.diagnosis(variable) else {
        let value = rounded(values[0], 6);
        return format!(
            "<tr><td>{name}<td class=\"name note\">fixed<td>{value}<td><td>0<td>{value}<td>{value}<td>{value}<td><td>\n"
        );
    };
    let (estimate, verdict) = (sample.estimate(variable), &sample.run.verdict);
    values.sort_unstable_by(f64::total_cmp);
    // Enough digits to show the spread of a variable that lies far from 0.
    let digits = (estimate.mean.abs() / estimate.sd).log10().clamp(0.0, 12.0) as usize + 4;
    let [low, median, high] =
        [0.025, 0.5, 0.975].map(|share| rounded(values[(share * values.len() as f64) as usize], digits));
    let mark = |passes: bool| if passes { "" } else { " class=\"poor\"" };
    format!(
        "<tr><td>{name}<td>{}<td>{}<td>{}<td>{}<td>{low}<td>{median}<td>{high}<td{}>{:.0}<td{}>{:.3}\n",
        histogram(&values),
        rounded(estimate.mean, digits),
        rounded(estimate.std_error, 2),
        rounded(estimate.sd, 3),
        mark(diagnosis.ess() >= verdict.needed_ess),
        diagnosis.ess(),
        mark(diagnosis.rhat <= verdict.rhat_limit),
        diagnosis.rhat,
    )
}

/// From the least to the largest of some sorted values.
fn histogram(sorted: &[f64]) -> String {
    let (low, high, mut counts) = (sorted[0], sorted[sorted.len() - 1], [0; BINS]);
    sorted.iter().for_each(|x| counts[(((x - low) / (high - low) * BINS as f64) as usize).min(BINS - 1)] += 1);
    let tallest = counts.into_iter().max().unwrap_or(1);
    let bars = counts.map(|count: usize| format!("V{}h6", HEIGHT - (HEIGHT * count).div_ceil(tallest)));
    format!("<svg><path d=\"M0 {HEIGHT}{}V{HEIGHT}\"/></svg>", bars.concat())
}
