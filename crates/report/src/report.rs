//! One result, for people and for programs.

use isotrope::{Halt, Problem};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The `status` of the JSON object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Converged, or done.
    #[default]
    Ok,
    /// The gap is within the tolerance.
    Optimal,
    /// A method with no certificate has ended normally.
    Approximate,
    /// The set has no point.
    Empty,
    /// The same, as an optimizer calls it.
    Infeasible,
    /// The mass or the objective has no limit.
    Unbounded,
    /// The run has given up.
    NotConverged,
    /// It has reached its time limit.
    OutOfTime,
    /// It was stopped.
    Interrupted,
}

impl From<Halt> for Ending {
    fn from(halt: Halt) -> Self {
        if halt == Halt::OutOfTime { Self::OutOfTime } else { Self::Interrupted }
    }
}

/// Something for the page to plot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// What it shows.
    pub title: String,
    /// The labels of the two axes.
    pub axes: [String; 2],
    /// All are finite.
    pub points: Vec<(f64, f64)>,
}

/// All that there is to say about a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// How the job has ended.
    pub ending: Ending,
    /// `(label, text)` lines.
    pub summary: Vec<(String, String)>,
    /// The figures for programs.
    pub json: Map<String, Value>,
    /// Why there is no answer, or none to trust.
    pub failure: Option<String>,
    /// Conventions that the user may not have expected.
    pub notices: Vec<String>,
    /// The verdict of a job that has not failed, as a sentence.
    pub(crate) success: String,
    /// Lines about presolve that only the page shows.
    pub(crate) findings: Vec<(String, String)>,
    pub(crate) curves: Vec<Curve>,
}

impl Report {
    /// One with only the notices of the problem.
    pub fn new(problem: &Problem) -> Self {
        Self { notices: problem.notices().into(), ..Self::default() }
    }

    /// Adds a line to the summary.
    pub fn line(&mut self, label: &str, text: String) {
        self.summary.push((label.into(), text));
    }

    /// Adds the keys of a JSON object.
    pub(crate) fn record(&mut self, object: Value) {
        if let Value::Object(keys) = object {
            self.json.extend(keys);
        }
    }

    pub(crate) fn fail(&mut self, ending: impl Into<Ending>, explanation: String) {
        (self.ending, self.failure) = (ending.into(), Some(explanation));
    }

    pub(crate) fn plot(&mut self, title: &str, axes: [&str; 2], heights: impl Iterator<Item = f64>) {
        let points: Vec<_> =
            heights.enumerate().map(|(k, y)| (k as f64, y)).filter(|point| point.1.is_finite()).collect();
        self.curves.extend((points.len() > 1).then(|| Curve {
            title: title.into(),
            axes: axes.map(String::from),
            points,
        }));
    }

    /// The summary, with its labels aligned.
    pub fn text(&self) -> String {
        let width = self.summary.iter().map(|line| line.0.len()).max().unwrap_or(0);
        self.summary.iter().map(|(label, text)| format!("{label:width$}  {text}\n")).collect()
    }

    /// The JSON object, with the status and any notices.
    pub fn to_json(&self) -> Value {
        let notices = (!self.notices.is_empty()).then(|| ("notices".into(), json!(self.notices)));
        [("status".into(), json!(self.ending))]
            .into_iter()
            .chain(self.json.clone())
            .chain(notices)
            .collect::<Map<_, _>>()
            .into()
    }
}
