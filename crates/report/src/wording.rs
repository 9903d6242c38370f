//! Phrases that more than one kind of report uses.

use isotrope::{Conflict, DEFAULT_BOUND, Density, Insight, Objective, Origin, Outcome, Problem, Sense};
use serde_json::json;

use crate::{Ending, Report};

/// The most items that a sentence lists. The JSON object has all of them.
const LISTED: usize = 6;
const CONFLICT_LINES: usize = 15;

/// `1 chain`, `2,500 chains`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

pub(crate) fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// A number to the given significant digits.
pub(crate) fn rounded(value: f64, digits: usize) -> String {
    isotrope::short_number(format!("{value:.*e}", digits - 1).parse::<f64>().unwrap_or(value) + 0.0)
}

/// A name from a file, with anything that would steer the terminal made visible.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// `a, b, c and 12 more`.
pub(crate) fn listed(items: impl ExactSizeIterator<Item: AsRef<str>>) -> String {
    let more = items.len().saturating_sub(LISTED);
    let shown: Vec<_> = items.take(LISTED).map(|item| printable(item.as_ref())).collect();
    shown.join(", ") + &if more > 0 { format!(" and {} more", grouped(more as u64)) } else { String::new() }
}

pub(crate) fn names<'a>(problem: &'a Problem, variables: &[usize]) -> Vec<&'a str> {
    variables.iter().map(|&j| problem.polytope().names()[j].as_str()).collect()
}

/// The result of a job, or else `None` once the report says why there is none. `lack` ends the sentence about a stop.
pub(crate) fn result<'a, T>(
    report: &mut Report,
    problem: &Problem,
    outcome: &'a Outcome<T>,
    lack: &str,
) -> Option<&'a T> {
    let (ending, explanation) = match outcome {
        Outcome::Done(result) => return Some(result),
        Outcome::Empty(conflict) => (Ending::Empty, empty(report, problem, conflict)),
        Outcome::Unbounded(runaway) => (Ending::Unbounded, unbounded(report, problem, runaway, false)),
        Outcome::Halted(halt) => ((*halt).into(), format!("{halt} during preparation, so {lack}")),
    };
    report.fail(ending, explanation);
    None
}

/// Records a conflict, and gives its explanation.
pub(crate) fn empty(report: &mut Report, problem: &Problem, conflict: &Conflict) -> String {
    let all: Vec<_> = conflict.constraints.iter().map(|&constraint| problem.polytope().describe(constraint)).collect();
    let claim = match all.len() {
        0 => "the bodies and the linear constraints have no interior point in common",
        1 => "this constraint cannot hold",
        _ if conflict.minimal => "these constraints conflict, and dropping any one of them would resolve that",
        _ => "these constraints conflict",
    };
    // In a long conflict the few limits that a modeller can adjust matter, and they come first.
    let adjustable =
        conflict.constraints.iter().filter(|&&constraint| problem.polytope().limit(constraint) != 0.0).count();
    let shown = if all.len() <= CONFLICT_LINES { all.len() } else { adjustable.min(CONFLICT_LINES) };
    let mut lines = vec![format!("the set is empty: {claim}")];
    lines.extend(all[..shown].iter().map(|constraint| printable(constraint)));
    if shown < all.len() {
        let kind = if shown == adjustable { " with a limit of 0, such as balances and signs" } else { "" };
        lines.push(format!("and {} more{kind}; --json lists them", grouped((all.len() - shown) as u64)));
    }
    report.record(json!({ "conflict": all }));
    lines.join("\n    ")
}

/// Records the variables that run away, and gives the explanation. If the density `decays` along them, they do no harm.
pub(crate) fn unbounded(report: &mut Report, problem: &Problem, runaway: &[usize], decays: bool) -> String {
    let runaway = names(problem, runaway);
    report.record(json!({ "runaway": runaway }));
    let density = match problem.density() {
        Density::Uniform => "",
        _ if decays => "; the density decays that way, so the problem can be sampled",
        Density::Dirichlet(_) => {
            "; a Dirichlet density needs a bounded set, such as one where the variables add up to 1"
        }
        _ => ", and the density does not decay that way",
    };
    let hint = if density.is_empty() { free_hint(problem) } else { "" };
    format!("the set is unbounded: {} can grow without limit{density}{hint}", listed(runaway.iter()))
}

/// A line about the commonest cause of an unbounded set, if the problem could have that.
pub(crate) fn free_hint(problem: &Problem) -> &'static str {
    match problem.origin() {
        Origin::NativeFile => {
            "\n    Variables are free unless `lb` and `ub` bound them; unlike in SciPy, there is no default lower bound of 0."
        }
        Origin::Table => {
            "\n    Variables are free unless a row bounds them, as one with `lb` in place of its relation does."
        }
        _ => "",
    }
}

/// Names any density but the uniform one.
pub(crate) fn add_density(report: &mut Report, problem: &Problem) {
    if *problem.density() != Density::Uniform {
        report.line("density", problem.density().kind().into());
    }
}

/// `maximum 0.87392`.
pub(crate) fn optimum(objective: &Objective, value: f64) -> String {
    format!("{} {}", if objective.sense == Sense::Maximize { "maximum" } else { "minimum" }, rounded(value, 4))
}

pub(crate) fn add_loops(report: &mut Report, problem: &Problem, insight: &Insight) {
    let fluxes = names(problem, &insight.loop_fluxes);
    if !fluxes.is_empty() {
        let (count, list) = (grouped(fluxes.len() as u64), listed(fluxes.iter()));
        report.line(
            "loops",
            format!("only default bounds of {DEFAULT_BOUND} or more hold {count} of the fluxes: {list}"),
        );
    }
    if problem.origin() == Origin::Metabolic {
        report.record(json!({ "loop_fluxes": fluxes }));
    }
}
