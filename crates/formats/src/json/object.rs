//! A JSON object whose keys depend on its `kind`. Faults name their place by a path such as `body.bodies[1].radius`.

use faer::Mat;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::constraints::agreed;
use super::values::{Matrix, Vector};
use crate::Fault;
use crate::error::{excerpt, unknown};

/// The most entries of a matrix that has to be held with its zeros.
const MOST_DENSE_ENTRIES: usize = 100_000_000;

/// The names of one kind, and the keys that it takes.
pub(super) type Kind = (&'static [&'static str], &'static [&'static str]);

#[derive(Debug)]
pub(super) struct Object {
    pub path: String,
    /// The first name of its kind.
    pub kind: &'static str,
    pub keys: Map<String, Value>,
}

impl Object {
    /// Checks that `value` is of one of the `kinds`, and has no other keys than that takes. `null` counts as absent.
    pub fn new(path: String, value: Value, kinds: &[Kind]) -> Result<Self, Fault> {
        let first_names = || kinds.iter().map(|kind| kind.0[0]);
        let no_kind = || {
            Fault::new(format!(
                "`{path}` must be an object with a `kind`: {}",
                Vec::from_iter(first_names()).join(", ")
            ))
        };
        let Value::Object(mut keys) = value else { return Err(no_kind()) };
        keys.retain(|_, value| !value.is_null());
        if let Some(centre) = keys.get("centre").filter(|_| !keys.contains_key("center")).cloned() {
            keys.remove("centre");
            keys.insert("center".into(), centre);
        }
        let Some(Value::String(given)) = keys.remove("kind") else { return Err(no_kind()) };
        let name = given.trim().to_lowercase().replace(['_', ' '], "-");
        let Some((names, known)) = kinds.iter().find(|kind| kind.0.contains(&name.as_str())) else {
            return Err(Fault::new(format!("`{path}` has {}", unknown("kind", &given, first_names()))));
        };
        if let Some(key) = keys.keys().find(|key| !known.contains(&key.as_str())) {
            return Err(Fault::new(format!(
                "`{path}` of kind {} has {}",
                names[0],
                unknown("key", key, known.iter().copied())
            )));
        }
        Ok(Self { path, kind: names[0], keys })
    }

    /// A fault of the object as a whole.
    pub fn fault(&self, cause: impl ToString) -> Fault {
        Fault::new(format!("`{}`: {}", self.path, cause.to_string()))
    }

    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Fault> {
        let read = |value| {
            T::deserialize(value).map_err(|error| Fault::new(format!("`{}.{key}`: {}", self.path, excerpt_of(&error))))
        };
        self.keys.get(key).map(read).transpose()
    }

    pub fn required<T: DeserializeOwned>(&self, key: &str) -> Result<T, Fault> {
        self.optional(key)?.ok_or_else(|| self.fault(format!("kind {} needs `{key}`", self.kind)))
    }

    /// Fails unless exactly one of two keys is there, and says whether that is the first.
    pub fn either(&self, first: &str, second: &str) -> Result<bool, Fault> {
        match [first, second].map(|key| self.keys.contains_key(key)) {
            [has_first, has_second] if has_first != has_second => Ok(has_first),
            _ => Err(self.fault(format!("kind {} needs either `{first}` or `{second}`", self.kind))),
        }
    }

    /// The length of the first of `keys` that holds a list.
    pub fn length(&self, keys: &[&str]) -> Option<usize> {
        keys.iter().find_map(|key| self.keys.get(*key)?.as_array().map(Vec::len))
    }

    /// The rows and columns of a matrix, as far as a glance tells.
    pub fn shape(&self, key: &str) -> Option<[usize; 2]> {
        match self.keys.get(key)? {
            Value::Array(rows) => Some([rows.len(), rows.first()?.as_array()?.len()]),
            sparse => serde_json::from_value(sparse.get("shape")?.clone()).ok(),
        }
    }

    /// A vector of the given length. Without a `default` it is required, and `null` entries need `absent`.
    pub fn vector(
        &self,
        key: &str,
        length: usize,
        default: Option<f64>,
        absent: Option<f64>,
    ) -> Result<Vec<f64>, Fault> {
        let vector = match default {
            Some(default) => self.optional(key)?.unwrap_or(Vector::Same(default)),
            None => self.required(key)?,
        };
        vector.entries(&format!("{}.{key}", self.path), length, absent)
    }

    /// A required matrix.
    pub fn matrix(&self, key: &str) -> Result<Mat<f64>, Fault> {
        dense(&format!("{}.{key}", self.path), self.required(key)?)
    }

    pub fn optional_matrix(&self, key: &str) -> Result<Option<Mat<f64>>, Fault> {
        self.keys.contains_key(key).then(|| self.matrix(key)).transpose()
    }
}

/// serde quotes a string of the wrong type in full.
fn excerpt_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message
        .rsplit_once(", expected")
        .map_or(message.clone(), |(found, expected)| format!("{}, expected{expected}", excerpt(found)))
}

pub(super) fn dense(path: &str, matrix: Matrix) -> Result<Mat<f64>, Fault> {
    let columns = agreed(&matrix.widths(path))?.unwrap_or(0);
    let rows = matrix.into_rows(path)?;
    if rows.len().saturating_mul(columns) > MOST_DENSE_ENTRIES {
        return Err(Fault::new(format!(
            "`{path}` has more than the limit of {MOST_DENSE_ENTRIES} entries, zeros included"
        )));
    }
    let mut dense = Mat::zeros(rows.len(), columns);
    rows.iter().enumerate().for_each(|(i, row)| row.iter().for_each(|&(j, value)| dense[(i, j)] += value));
    Ok(dense)
}
