//! Readers of bodies, linear programs and metabolic models, and writers of draws.
//!
//! [`read`] takes SBML, cobra JSON, the native JSON file, MPS, CPLEX LP, cdd/lrs `.ine` and `.ext`, `.mat`, `.npz` and
//! CSV, each also gzipped, and tells them apart by their content.
//! A construct that would change the set and is not supported is refused, never skipped.
//!
//! ```
//! let problem = isotrope_formats::parse(r#"{"A_ub": [[1, 3]], "b_ub": [6], "lb": 0}"#)?;
//! assert_eq!(problem.polytope().names(), ["x0", "x1"]);
//!
//! let fault = isotrope_formats::parse(r#"{"Aeq": [[1, 1]]}"#).unwrap_err();
//! assert!(fault.to_string().contains("did you mean `A_eq`?"));
//! # Ok::<(), isotrope_formats::Fault>(())
//! ```

pub mod conditions;
mod constraint_table;
mod error;
mod ine;
mod json;
mod matlab;
mod network;
mod numpy;
mod points;
mod program;
mod sbml;
mod sheet;
mod source;
mod stored;
mod write;

use std::path::Path;

pub use error::{Fault, FileError};
use isotrope_oracles::Problem;
pub use json::{Arrays, Numbers, Rows};
pub use points::{Points, read_draws, read_points};
pub use source::{MOST_BYTES, read_bytes};
pub use stored::{STORED_VERSION, Stored};
pub use write::{Destination, Output, ProblemFormat, Table, write_problem};

const FORMATS: &str = "SBML, cobra JSON, the native JSON file, MPS, CPLEX LP, cdd/lrs .ine and .ext, .mat, .npz and CSV \
                       with a column of relations such as <=, each also gzipped";

/// What to do about variables that a file makes integers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Integers {
    /// Refuse the file.
    #[default]
    Refuse,
    /// Take them as continuous, within their bounds.
    Relax,
}

/// Reads the problem in a file.
pub fn read(path: impl AsRef<Path>) -> Result<Problem, FileError> {
    read_with(path, Integers::Refuse)
}

/// The same, with a choice about integer variables.
pub fn read_with(path: impl AsRef<Path>, integers: Integers) -> Result<Problem, FileError> {
    let path = path.as_ref();
    read_bytes(path).and_then(|bytes| parse_bytes(&bytes, integers)).map_err(|fault| fault.in_file(path))
}

/// Reads the problem in the content of a file.
pub fn parse_bytes(bytes: &[u8], integers: Integers) -> Result<Problem, Fault> {
    if matlab::recognizes(bytes) {
        matlab::parse(bytes, integers)
    } else if bytes.starts_with(numpy::ZIP_MAGIC) {
        numpy::parse_archive(bytes)
    } else {
        parse_with(&source::decode(bytes), integers)
    }
}

/// Reads the problem in a text.
pub fn parse(text: &str) -> Result<Problem, Fault> {
    parse_with(text, Integers::Refuse)
}

/// The same, with a choice about integer variables.
pub fn parse_with(text: &str, integers: Integers) -> Result<Problem, Fault> {
    match text.trim_start().chars().next() {
        None => Err(Fault::new("the file is empty")),
        Some('<') => sbml::parse(text),
        Some('{') => json::parse(text),
        // A table goes first, since its title may start as any other format does.
        Some(_) if let Some((sheet, relations)) = constraint_table::recognize(text) => {
            constraint_table::parse(&sheet, relations)
        }
        Some(_) if program::mps::recognizes(text) => program::mps::parse(text, integers),
        Some(_) if ine::recognizes(text) => ine::parse(text),
        Some(_) if program::lp::recognizes(text) => program::lp::parse(text, integers),
        Some(_) => {
            let start = error::excerpt(text.trim_start().lines().next().unwrap_or_default());
            Err(Fault::new(format!("no format that isotrope reads starts with {start:?}; it reads {FORMATS}")))
        }
    }
}
