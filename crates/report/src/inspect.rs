//! What presolve has found.

use isotrope::{Findings, Inspection, Outcome, Prepared, Problem, Subject};
use serde_json::{Map, json};

use crate::wording::{self, counted, grouped, listed, rounded};
use crate::{Ending, Report};

impl Report {
    /// The size of a problem.
    pub fn of_problem(problem: &Problem) -> Self {
        let (variables, rows) = (problem.polytope().variables(), problem.polytope().rows());
        let mut report = Report::new(problem);
        let bodies = match problem.region().pieces().len() {
            0 => String::new(),
            1 => ", 1 body".into(),
            count => format!(", {} bodies", grouped(count as u64)),
        };
        report.line("problem", format!("{}, {}{bodies}", counted(variables, "variable"), counted(rows, "row")));
        wording::add_density(&mut report, problem);
        report.record(json!({ "variables": variables, "rows": rows, "dimension": null }));
        report
    }

    /// The same, and why a job on it has no result, if it has none.
    pub fn of_outcome<T>(problem: &Problem, outcome: &Outcome<T>) -> Self {
        let mut report = Self::of_problem(problem);
        wording::result(&mut report, problem, outcome, "there is no result");
        report
    }

    /// On [`Prepared::prepare`].
    pub fn of_preparation(problem: &Problem, outcome: &Outcome<Prepared>) -> Self {
        let mut report = Self::of_outcome(problem, outcome);
        let Outcome::Done(prepared) = outcome else { return report };
        report.success = "The problem is prepared.".into();
        match prepared.findings() {
            Some(findings) => add_findings(&mut report, prepared.problem(), findings),
            None => report.line("rounding", "none is needed".into()),
        }
        report
    }

    /// On [`isotrope::inspect`].
    pub fn of_inspection(problem: &Problem, inspection: Inspection) -> Self {
        let mut report = Self::of_problem(problem);
        report.success = "The set has been inspected.".into();
        // An empty or unbounded set is an answer here, not a failure.
        match inspection {
            Inspection::Bounded { findings, insight } => {
                report.line("verdict", "the set is bounded, and can be sampled".into());
                add_findings(&mut report, problem, &findings);
                if let Some((objective, optimum)) = problem.objective().zip(insight.optimum) {
                    report.line("objective", wording::optimum(objective, optimum));
                    report.record(json!({ "objective": { "optimum": optimum } }));
                }
                wording::add_loops(&mut report, problem, &insight);
            }
            Inspection::Unbounded { findings, runaway, decays } => {
                let verdict = wording::unbounded(&mut report, problem, &runaway, decays);
                report.line("verdict", verdict);
                add_findings(&mut report, problem, &findings);
                report.ending = Ending::Unbounded;
            }
            Inspection::Empty(conflict) => {
                let verdict = wording::empty(&mut report, problem, &conflict);
                report.line("verdict", verdict);
                report.ending = Ending::Empty;
            }
            Inspection::Halted(halt) => report.fail(halt, format!("{halt} during presolve")),
        }
        report
    }
}

pub(crate) fn add_findings(report: &mut Report, problem: &Problem, findings: &Findings) {
    let polytope = problem.polytope();
    let names = polytope.names();
    let pairs = |pairs: &[(usize, usize)], subject: fn(usize) -> Subject| -> Vec<_> {
        pairs.iter().map(|&(one, other)| [one, other].map(|index| polytope.name(subject(index)))).collect()
    };
    let (parallel, coupled) =
        (pairs(&findings.parallel_rows, Subject::Row), pairs(&findings.coupled, Subject::Variable));
    let hidden: Vec<_> = findings.hidden_equalities.iter().map(|&constraint| polytope.describe(constraint)).collect();
    let fixed = findings.fixed.iter().map(|&j| (&names[j], findings.point[j]));
    report.record(json!({
        "dimension": findings.dimension,
        "fixed": fixed.clone().map(|(name, value)| (name.clone(), value.into())).collect::<Map<_, _>>(),
        "hidden_equalities": hidden,
        "parallel_rows": parallel,
        "coupled": coupled,
        "interior_point": findings.point,
    }));

    report.line("dimension", grouped(findings.dimension as u64));
    let assignment = |(name, value): (&String, f64)| format!("{name} = {}", rounded(value, 10));
    let joined = |pairs: Vec<[&str; 2]>| pairs.iter().map(|pair| pair.join(" ~ ")).collect();
    let lists: [(_, Vec<String>); 4] = [
        ("fixed variables", fixed.map(assignment).collect()),
        ("hidden equalities", hidden),
        ("parallel rows", joined(parallel)),
        ("coupled variables", joined(coupled)),
    ];
    for (label, items) in lists {
        let text = if items.is_empty() {
            "none".into()
        } else {
            format!("{}: {}", grouped(items.len() as u64), listed(items.iter()))
        };
        report.line(label, text);
    }
    report.line("interior point", listed(names.iter().zip(findings.point.iter().copied()).map(assignment)));
}
