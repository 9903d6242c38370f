//! Numbers, vectors and matrices as JSON files hold them.

use std::fmt::{self, Formatter};

use isotrope_oracles::{MOST_VARIABLES, ProblemError};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Rows;
use crate::Fault;
use crate::error::excerpt;

/// The string that a bare `NaN` is turned into.
pub(super) const NAN: &str = "?";

/// A number, or a string that holds one, such as `"inf"`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number(pub f64);

/// A list, or one number that stands for all its entries. An entry may be `null`.
#[derive(Debug)]
pub(super) enum Vector {
    Same(f64),
    Listed(Vec<Option<Number>>),
}

#[derive(Debug)]
pub(super) enum Matrix {
    Dense(Vec<Vec<Number>>),
    Sparse(Triplets),
    Given(Rows),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Triplets {
    shape: [usize; 2],
    rows: Vec<usize>,
    cols: Vec<usize>,
    values: Vec<Number>,
}

impl Vector {
    pub fn length(&self) -> Option<usize> {
        if let Self::Listed(entries) = self { Some(entries.len()) } else { None }
    }

    /// Exactly `length` entries, with `absent` for those that are `null`.
    pub fn entries(self, key: &str, length: usize, absent: Option<f64>) -> Result<Vec<f64>, Fault> {
        let entry = |(i, given): (usize, Option<Number>)| {
            given
                .map(|number| number.0)
                .or(absent)
                .ok_or_else(|| Fault::new(format!("`{key}[{i}]` must be a number, not null")))
        };
        match self {
            Self::Same(value) => Ok(vec![value; length]),
            Self::Listed(entries) if entries.len() == length => entries.into_iter().enumerate().map(entry).collect(),
            Self::Listed(entries) => {
                Err(Fault::new(format!("`{key}` has {} entries, but there are {length} variables", entries.len())))
            }
        }
    }
}

impl Matrix {
    /// The length of the first row, and of the first that differs from it, each with its place.
    pub fn widths(&self, key: &str) -> Vec<(String, usize)> {
        match self {
            Self::Dense(rows) => {
                let uneven = rows.iter().enumerate().filter(|(i, row)| *i == 0 || row.len() != rows[0].len());
                uneven.take(2).map(|(i, row)| (format!("`{key}[{i}]`"), row.len())).collect()
            }
            Self::Given(given) => vec![(format!("a row of `{key}`"), given.columns)],
            Self::Sparse(triplets) => vec![(format!("a row of `{key}`"), triplets.shape[1])],
        }
    }

    /// The `(column, value)` pairs of each row.
    pub fn into_rows(self, key: &str) -> Result<Vec<Vec<(usize, f64)>>, Fault> {
        let Triplets { shape, rows, cols, values } = match self {
            Self::Sparse(triplets) => triplets,
            Self::Given(given) => return Ok(given.rows),
            Self::Dense(rows) => {
                let nonzeros = |row: Vec<Number>| row.iter().map(|a| a.0).enumerate().filter(|a| a.1 != 0.0).collect();
                return Ok(rows.into_iter().map(nonzeros).collect());
            }
        };
        if shape[0].max(shape[1]) > MOST_VARIABLES {
            return Err(ProblemError::TooLarge.into());
        }
        if rows.len() != values.len() || cols.len() != values.len() {
            let (rows, cols, values) = (rows.len(), cols.len(), values.len());
            return Err(Fault::new(format!(
                "`{key}` has {rows} rows, {cols} cols and {values} values; they must be equally many"
            )));
        }
        let mut grouped = vec![Vec::new(); shape[0]];
        for ((i, j), value) in rows.into_iter().zip(cols).zip(values) {
            let outside = || {
                Fault::new(format!(
                    "`{key}` has an entry at ({i}, {j}), outside its shape {shape:?}; indices count from 0"
                ))
            };
            grouped.get_mut(i).filter(|_| j < shape[1]).ok_or_else(outside)?.push((j, value.0));
        }
        Ok(grouped)
    }
}

fn items<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(mut list: A) -> Result<Vec<T>, A::Error> {
    std::iter::from_fn(|| list.next_element().transpose()).collect()
}

/// Reads a [`Vector`]; a list only if `lists` is set.
struct NumbersVisitor {
    lists: bool,
}

impl<'de> Visitor<'de> for NumbersVisitor {
    type Value = Vector;

    fn expecting(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.lists { "a number or a list of numbers" } else { "a number" })
    }

    fn visit_f64<E>(self, value: f64) -> Result<Vector, E> {
        Ok(Vector::Same(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Vector, E> {
        Ok(Vector::Same(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Vector, E> {
        Ok(Vector::Same(value as f64))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vector, E> {
        let number = text.trim().parse().ok().filter(|number: &f64| !number.is_nan());
        let shown = if text == NAN { "NaN" } else { text };
        number.map(Vector::Same).ok_or_else(|| E::custom(format!("`{}` is not a number", excerpt(shown))))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vector, A::Error> {
        items(list).map(Vector::Listed)
    }
}

impl<'de> Deserialize<'de> for Vector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumbersVisitor { lists: true })
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.deserialize_any(NumbersVisitor { lists: false })? {
            Vector::Same(value) => Ok(Self(value)),
            Vector::Listed(_) => Err(D::Error::custom("found a list where a number belongs")),
        }
    }
}

struct MatrixVisitor;

impl<'de> Visitor<'de> for MatrixVisitor {
    type Value = Matrix;

    fn expecting(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of rows, or an object with shape, rows, cols and values")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Matrix, A::Error> {
        items(list).map(Matrix::Dense)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Matrix, A::Error> {
        Triplets::deserialize(MapAccessDeserializer::new(map)).map(Matrix::Sparse)
    }
}

impl<'de> Deserialize<'de> for Matrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(MatrixVisitor)
    }
}
