//! JSON files: cobrapy's models, and the native problem file.

mod arrays;
mod body;
mod cobra;
mod constraints;
mod density;
mod native;
mod object;
mod values;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

pub use arrays::{Arrays, Numbers, Rows};
use isotrope_oracles::{Density, Problem};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{Fault, FileError, source};

pub(crate) fn parse(text: &str) -> Result<Problem, Fault> {
    let text = quote_non_finite(text);
    let keys: BTreeMap<String, IgnoredAny> = deserialize(&text)?;
    if keys.contains_key("reactions") || keys.contains_key("metabolites") {
        deserialize::<cobra::Model>(&text)?.into_problem()
    } else {
        keys.keys().try_for_each(|key| native::check_key(key))?;
        deserialize::<native::File>(&text)?.into_problem(deserialize(&text)?)
    }
}

/// Reads a file with the `density` object of the native file, or with that as its only key.
pub fn read_density(path: impl AsRef<Path>, names: &[String]) -> Result<Density, FileError> {
    let read = || {
        let mut value: serde_json::Value =
            deserialize(&quote_non_finite(&source::decode(&source::read_bytes(path.as_ref())?)))?;
        let inner = value.as_object_mut().filter(|keys| keys.len() == 1).and_then(|keys| keys.remove("density"));
        density::StatedDensity::new(inner.unwrap_or(value))?.build(names)
    };
    read().map_err(|fault: Fault| fault.in_file(path.as_ref()))
}

fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    serde_json::from_str(text).map_err(|error| {
        let (message, place) = (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
        let kind = if error.is_data() { "" } else { "this is not valid JSON: " };
        Fault::at(error.line(), format!("{kind}{} (column {})", message.trim_end_matches(&place), error.column()))
    })
}

/// Python writes `Infinity` and `NaN` bare, which JSON forbids. Each becomes a string of the same length, so
/// that places in messages stay right.
fn quote_non_finite(text: &str) -> Cow<'_, str> {
    let mut quoted = Cow::Borrowed(text);
    let (mut bytes, mut in_string) = (text.bytes().enumerate(), false);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            _ if in_string => {}
            b'I' if text[at..].starts_with("Infinity") => match text[..at].strip_suffix('-') {
                Some(before) => quoted.to_mut().replace_range(before.len()..at + 8, r#""-inf"   "#),
                None => quoted.to_mut().replace_range(at..at + 8, r#""inf"   "#),
            },
            // A model's notes may hold NaN harmlessly, so it is refused only where a number is needed.
            b'N' if text[at..].starts_with("NaN") => {
                quoted.to_mut().replace_range(at..at + 3, &format!("\"{}\"", values::NAN))
            }
            _ => {}
        }
    }
    quoted
}
