//! From a report to what the process prints and returns.

use isotrope_report::{Ending, Report, printable};

use crate::arguments::Common;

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

    pub(crate) fn printing(stdout: String) -> Self {
        Self { exit: 0, stdout, stderr: String::new() }
    }

    /// If standard output is `taken` by the command's own output, all goes to standard error.
    pub(crate) fn new(report: &Report, common: &Common, taken: bool) -> Self {
        let exit = match report.ending {
            _ if report.failure.is_none() => 0,
            Ending::Interrupted => INTERRUPTED,
            Ending::NotConverged | Ending::OutOfTime => 4,
            _ => 3,
        };
        let notices = report.notices.iter().map(|notice| format!("notice: {}", printable(notice)));
        let stderr: String = notices.chain(report.failure.clone()).map(|text| text + "\n").collect();
        let stdout = match common {
            Common { json: true, .. } => format!("{}\n", report.to_json()),
            Common { quiet: true, .. } => String::new(),
            _ => report.text(),
        };
        if taken {
            Self { exit, stdout: String::new(), stderr: stdout + &stderr }
        } else {
            Self { exit, stdout, stderr }
        }
    }
}
