//! From what a user names to a problem.

use std::path::Path;

use crate::{Error, Integers, Problem, families};

/// Reads a file, or builds a member of a family such as `cube:100`. A file of that name wins.
pub fn load(input: impl AsRef<Path>) -> Result<Problem, Error> {
    load_with(input, Integers::Refuse)
}

/// The same, with a choice about integer variables.
pub fn load_with(input: impl AsRef<Path>, integers: Integers) -> Result<Problem, Error> {
    let path = input.as_ref();
    let parts = path
        .to_str()
        .filter(|text| !text.contains(['/', '\\']) && !path.exists())
        .and_then(|text| text.split_once(':'));
    match parts {
        Some((name, size)) => Ok(families::by_name(name, size)?),
        None => Ok(isotrope_formats::read_with(path, integers)?),
    }
}
