//! From what a command has found to what the process prints and returns.

use isotrope::Halt;
use serde_json::{Map, Value};

use crate::arguments::Common;
use crate::wording::printable;

pub(crate) const BAD_INPUT: u8 = 2;
pub(crate) const INTERRUPTED: u8 = 130;

/// All that a command has to say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// The exit status.
    pub exit: u8,
    /// The summary, or the JSON object.
    pub stdout: String,
    /// Notices, and the explanation of a failure.
    pub stderr: String,
}

impl Reply {
    pub(crate) fn bad_input(stderr: String) -> Self {
        Self { exit: BAD_INPUT, stdout: String::new(), stderr }
    }
}

/// A `status` of the JSON object, and the exit status that goes with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending(pub &'static str, pub u8);

impl Ending {
    pub const OK: Self = Self("ok", 0);
    pub const EMPTY: Self = Self("empty", 3);
    pub const UNBOUNDED: Self = Self("unbounded", 3);
    pub const NOT_CONVERGED: Self = Self("not_converged", 4);

    pub fn of(halt: Halt) -> Self {
        match halt {
            Halt::OutOfTime => Self("out_of_time", 4),
            Halt::Interrupted => Self("interrupted", INTERRUPTED),
        }
    }
}

/// One result, for people and for programs.
pub(crate) struct Report {
    pub ending: Ending,
    /// `(label, text)` lines of the summary.
    pub summary: Vec<(&'static str, String)>,
    pub json: Map<String, Value>,
    pub failure: Option<String>,
    pub notices: Vec<String>,
}

impl Report {
    pub fn new() -> Self {
        Self {
            ending: Ending::OK,
            summary: Vec::new(),
            json: Map::from_iter([("status".into(), Value::Null)]),
            failure: None,
            notices: Vec::new(),
        }
    }

    pub fn line(&mut self, label: &'static str, text: String) {
        self.summary.push((label, text));
    }

    /// Adds the keys of a JSON object.
    pub fn record(&mut self, object: Value) {
        if let Value::Object(keys) = object {
            self.json.extend(keys);
        }
    }

    pub fn fail(&mut self, ending: Ending, explanation: String) {
        (self.ending, self.failure) = (ending, Some(explanation));
    }

    pub fn into_reply(mut self, common: &Common) -> Reply {
        self.json.insert("status".into(), self.ending.0.into());
        if !self.notices.is_empty() {
            self.json.insert("notices".into(), self.notices.clone().into());
        }
        let notices = self.notices.iter().map(|notice| format!("notice: {}", printable(notice)));
        let stderr = notices.chain(self.failure).map(|text| text + "\n").collect();
        let width = self.summary.iter().map(|line| line.0.len()).max().unwrap_or(0);
        let stdout = if common.json {
            format!("{}\n", Value::Object(self.json))
        } else {
            self.summary
                .iter()
                .filter(|_| !common.quiet)
                .map(|(label, text)| format!("{label:width$}  {text}\n"))
                .collect()
        };
        Reply { exit: self.ending.1, stdout, stderr }
    }
}
