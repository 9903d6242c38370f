//! Optima.

use std::time::Duration;

use isotrope::{Certificate, Density, Problem, Sense, Solution, SolutionStatus, Subject, Waypoint};
use serde_json::json;

use crate::wording::{self, counted, listed, rounded};
use crate::{Ending, Report};

impl Report {
    /// On [`isotrope::optimize`], after so much time to read and to solve. The page plots any path that the solution has,
    /// and the JSON object has it on request.
    pub fn of_solution(problem: &Problem, solution: &Solution, path: bool, times: [Duration; 2]) -> Self {
        let (mut report, [read, solve]) = (Self::new(problem), times.map(|time| time.as_secs_f64()));
        let steps = || solution.path.iter();
        report.plot("The path: objective", ["iteration", "objective"], steps().map(|step| step.value));
        let gaps = steps().map(|step| step.gap.map_or(f64::NAN, f64::log10));
        report.plot("The path: gap", ["iteration", "log₁₀ of the gap"], gaps);
        let Solution { method, point, value, gap, iterations, oracle_calls, seed, .. } = solution;
        report.record(json!({
        "method": method.name(), "objective": value, "gap": gap, "iterations": iterations, "oracle_calls": oracle_calls,
        "seed": seed, "seconds": { "read": read, "solve": solve }, "names": problem.polytope().names(),
        "point": (!point.is_empty()).then_some(point),
    }));
        if path {
            let step = |Waypoint { point, value, gap, t }: &Waypoint| json!({ "objective": value, "gap": gap, "t": t, "point": point });
            report.record(json!({ "path": solution.path.iter().map(step).collect::<Vec<_>>() }));
        }
        add_status(&mut report, problem, solution);
        if !point.is_empty() {
            add_point(&mut report, problem, solution);
            let calls = if *oracle_calls > 0 {
                format!(", {}", counted(*oracle_calls as usize, "oracle call"))
            } else {
                String::new()
            };
            report.line(
                "method",
                format!("{}, {}{calls}, seed {seed}", method.name(), counted(*iterations as usize, "iteration")),
            );
            report.line("seconds", format!("read {read:.2}, solve {solve:.2}"));
        }
        report
    }
}

fn add_status(report: &mut Report, problem: &Problem, solution: &Solution) {
    let rows = || (0..problem.polytope().rows()).map(|i| problem.polytope().name(Subject::Row(i))).collect::<Vec<_>>();
    let kept = match (solution.point.is_empty(), solution.gap) {
        (true, _) => "No feasible point was found.".into(),
        (false, None) => "The best feasible point so far is given; it may be far from the optimum.".into(),
        (false, Some(gap)) => {
            format!("The best feasible point so far is given; it is within {} of the optimum.", rounded(gap, 2))
        }
    };
    let explanation = match &solution.certificate {
        Some(Certificate::Duals { rows: duals, variables }) => {
            report.record(json!({ "rows": rows(), "duals": duals, "reduced_costs": variables }));
            None
        }
        Some(Certificate::Conflict(conflict)) => {
            if !conflict.multipliers.is_empty() {
                report.record(json!({ "rows": rows(), "farkas": conflict.multipliers }));
            }
            Some(wording::empty(report, problem, conflict))
        }
        Some(Certificate::Ray(ray)) => {
            report.record(json!({ "ray": ray }));
            let moving = wording::names(problem, &(0..ray.len()).filter(|&j| ray[j] != 0.0).collect::<Vec<_>>());
            Some(format!(
                "the objective is unbounded: it improves without limit along {}{}",
                listed(moving.iter()),
                wording::free_hint(problem)
            ))
        }
        None => None,
    };
    match solution.status {
        SolutionStatus::Optimal => {
            (report.ending, report.success) = (Ending::Optimal, "The optimum has been found.".into())
        }
        SolutionStatus::Approximate => {
            (report.ending, report.success) =
                (Ending::Approximate, "The method has ended, with no proof of its gap.".into())
        }
        SolutionStatus::Infeasible => report.fail(Ending::Infeasible, explanation.unwrap_or_default()),
        SolutionStatus::Unbounded => {
            let growing = || "the objective is unbounded: it kept improving in ever larger boxes".into();
            report.fail(Ending::Unbounded, explanation.unwrap_or_else(growing));
        }
        SolutionStatus::NotConverged => {
            report.fail(
                Ending::NotConverged,
                format!("the method ran out of precision or of progress before the tolerance was met\n    {kept}"),
            );
        }
        SolutionStatus::Halted(halt) => report.fail(halt, format!("{halt}\n    {kept}")),
    }
}

fn add_point(report: &mut Report, problem: &Problem, solution: &Solution) {
    report.line("status", json!(report.ending).as_str().unwrap_or_default().replace('_', " "));
    // Digits below the gap say nothing, and a value within it of zero is zero.
    let shown = if solution.gap.is_some_and(|gap| solution.value.abs() <= gap) { 0.0 } else { solution.value };
    let digits = solution.gap.map_or(6.0, |gap| (shown.abs() / gap).log10().ceil().clamp(3.0, 12.0)).max(3.0) as usize;
    let what = match (problem.objective().map(|objective| objective.sense), problem.density()) {
        (Some(Sense::Maximize), _) => "maximized",
        (Some(Sense::Minimize), _) => "minimized",
        (None, Density::Uniform) => "the problem has none, so any feasible point is optimal",
        (None, _) => "minus the logarithm of the density, minimized",
    };
    report.line("objective", format!("{} ({what})", rounded(shown, digits)));
    report.line("gap", solution.gap.map_or("not known".into(), |gap| format!("at most {}", rounded(gap, 2))));
    let noise = 1e-7 * solution.point.iter().fold(0.0, |most: f64, x| most.max(x.abs())).min(1.0);
    let entries = problem.polytope().names().iter().zip(&solution.point).filter(|entry| entry.1.abs() > noise);
    let entries: Vec<_> = entries.map(|(name, &x)| format!("{name} = {}", rounded(x, digits.min(6)))).collect();
    report.line("nonzero", if entries.is_empty() { "none".into() } else { listed(entries.iter()) });
}
