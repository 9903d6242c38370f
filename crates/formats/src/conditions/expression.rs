//! Linear constraints as people type them. A name may start with a digit or hold a sign, so the longest one that the
//! problem knows is taken first.

use super::Names;
use crate::Fault;
use crate::error::excerpt;

const SIGNS: [char; 3] = ['+', '-', '\u{2212}'];
/// What may follow a name.
const ENDS: &str = "+-*/<>=≤≥\u{2212}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    AtMost,
    AtLeast,
    Equal,
}

impl Relation {
    /// The relation that a text starts with, and the rest. A strict one has the same volume.
    pub fn leading(text: &str) -> Option<(Self, &str)> {
        let spellings = [
            (Self::AtMost, &["<=", "=<", "≤", "<"][..]),
            (Self::AtLeast, &[">=", "=>", "≥", ">"]),
            (Self::Equal, &["==", "="]),
        ];
        spellings
            .into_iter()
            .find_map(|(relation, all)| Some((relation, all.iter().find_map(|one| text.strip_prefix(one))?)))
    }

    pub fn limits(self, limit: f64) -> (f64, f64) {
        match self {
            Self::AtMost => (f64::NEG_INFINITY, limit),
            Self::AtLeast => (limit, f64::INFINITY),
            Self::Equal => (limit, limit),
        }
    }
}

/// One side of a relation.
struct Sum<'a> {
    text: &'a str,
    terms: Vec<(usize, f64)>,
    constant: f64,
}

struct Reader<'a> {
    rest: &'a str,
    names: &'a Names<'a>,
    longest: usize,
}

fn ends_a_name(c: char) -> bool {
    c.is_whitespace() || ENDS.contains(c)
}

impl<'a> Reader<'a> {
    fn skip(&mut self, length: usize) {
        self.rest = self.rest[length..].trim_start();
    }

    fn take(&mut self, marks: &[char]) -> bool {
        self.rest.strip_prefix(marks).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn name(&mut self) -> Option<usize> {
        let rest = self.rest;
        let is_end = |&end: &usize| rest.get(end..).is_some_and(|after| after.chars().next().is_none_or(ends_a_name));
        let mut ends = (1..=rest.len().min(self.longest)).rev().filter(is_end);
        let (end, column) = ends.find_map(|end| Some((end, self.names.get(&rest[..end])?)))?;
        self.skip(end);
        Some(column)
    }

    fn number(&mut self) -> Option<f64> {
        let rest = Some(self.rest).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || c == '.'))?;
        let most = rest.find(|c: char| !c.is_ascii_digit() && !".eE+-".contains(c)).unwrap_or(rest.len()).min(100);
        let (end, number) = (1..=most).rev().find_map(|end| Some((end, rest[..end].parse().ok()?)))?;
        self.skip(end);
        Some(number)
    }

    /// A product of numbers and at most one variable.
    fn term(&mut self) -> Result<(Option<usize>, f64), String> {
        let (mut variable, mut factor, mut divides) = (None, 1.0, false);
        loop {
            let before = self.rest;
            let was_number = if let Some(column) = self.name() {
                if variable.replace(column).is_some() || divides {
                    return Err("a product or a ratio of variables is not linear; multiply the ratio out".into());
                }
                false
            } else if let Some(number) = self.number() {
                factor *= if divides { 1.0 / number } else { number };
                // Without a space, what is left may be the end of a misspelt name.
                let joined = !before[..before.len() - self.rest.len()].ends_with(char::is_whitespace);
                if joined && self.rest.starts_with(char::is_alphabetic) && (Self { ..*self }).name().is_none() {
                    return Err(self.unknown(before));
                }
                true
            } else {
                return Err(self.unknown(before));
            };
            divides = self.take(&['/']);
            let follows = was_number && self.rest.starts_with(|c| !ends_a_name(c));
            if follows && (Self { ..*self }).name().is_none() {
                return Err(self.unknown(self.rest));
            }
            if !(divides || follows || self.take(&['*'])) {
                return Ok((variable, factor));
            }
        }
    }

    fn unknown(&self, at: &str) -> String {
        match at.split(ends_a_name).next().unwrap_or_default() {
            "" => {
                format!("a number or a variable is missing before `{}`", excerpt(at)).replace("before ``", "at the end")
            }
            word if word.starts_with(['(', ',']) => {
                format!("`{}` cannot be read; use no brackets, and a point for decimals", excerpt(word))
            }
            word => self.names.find(word).err().map(|fault| fault.cause).unwrap_or_default(),
        }
    }

    fn sum(&mut self) -> Result<Sum<'a>, String> {
        let (start, mut terms, mut constant) = (self.rest, Vec::new(), 0.0);
        loop {
            let mut sign = 1.0;
            while self.rest.starts_with(SIGNS) {
                sign *= if self.rest.starts_with('+') { 1.0 } else { -1.0 };
                self.take(&SIGNS);
            }
            match self.term()? {
                (Some(column), factor) => terms.push((column, sign * factor)),
                (None, number) => constant += sign * number,
            }
            if !self.rest.starts_with(SIGNS) {
                return Ok(Sum { text: start[..start.len() - self.rest.len()].trim(), terms, constant });
            }
        }
    }
}

/// The name, the terms and the limits of a row.
type Row = (String, Vec<(usize, f64)>, (f64, f64));

/// One row for each relation in the text.
pub(super) fn rows(text: &str, names: &Names<'_>) -> Result<Vec<Row>, Fault> {
    let read = || {
        let mut reader = Reader { rest: text.trim(), names, longest: names.longest() };
        let (mut left, mut rows) = (reader.sum()?, Vec::new());
        while let Some((relation, rest)) = Relation::leading(reader.rest) {
            reader.rest = rest.trim_start();
            let right = reader.sum()?;
            // The row is the side with variables, so that messages about it read as it was typed.
            let (plus, minus, sign) = if left.terms.is_empty() { (&right, &left, -1.0) } else { (&left, &right, 1.0) };
            if plus.terms.is_empty() {
                return Err("it has no variable".into());
            }
            let whole = minus.terms.is_empty() && plus.constant == 0.0;
            let name =
                if whole { plus.text.into() } else { format!("the terms of ({}) - ({})", plus.text, minus.text) };
            let terms = plus.terms.iter().copied().chain(minus.terms.iter().map(|&(j, a)| (j, -a))).collect();
            let (from, to) = relation.limits(right.constant - left.constant);
            rows.push((name, terms, if sign > 0.0 { (from, to) } else { (-to, -from) }));
            left = right;
        }
        match reader.rest {
            "" if rows.is_empty() => Err("it has no <=, >= or =".into()),
            "" => Ok(rows),
            rest => Err(format!("a sign or a relation is missing before `{}`", excerpt(rest))),
        }
    };
    read().map_err(|cause: String| Fault::new(format!("the constraint `{}`: {cause}", excerpt(text))))
}
