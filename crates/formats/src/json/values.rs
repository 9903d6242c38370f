//! Numbers, vectors and matrices as JSON files hold them.

use std::fmt::{self, Formatter};

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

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
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Triplets {
    pub shape: [usize; 2],
    pub rows: Vec<usize>,
    pub cols: Vec<usize>,
    pub values: Vec<Number>,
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
