//! The last step back to the user's variables.

use std::collections::BTreeSet;

use super::chart::Form;

/// How one variable follows from the series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Constant(f64),
    Series { index: usize, factor: f64, offset: f64, bounds: (f64, f64) },
}

impl Source {
    #[inline]
    fn value(self, series: impl FnOnce(usize) -> f64) -> f64 {
        match self {
            Self::Constant(value) => value,
            Self::Series { index, factor, offset, bounds } => {
                let value = offset + factor * series(index);
                // Plain comparisons compile to one instruction each, where `max` and `min` also test for NaN.
                let value = if value > bounds.0 { value } else { bounds.0 };
                if value < bounds.1 { value } else { bounds.1 }
            }
        }
    }
}

/// The distinct forms among those of some variables, in order. Each is a series.
pub(super) fn distinct(forms: impl Iterator<Item = Form>) -> Vec<Form> {
    forms.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Gives every variable from the distinct series of a run. Variables that move in proportion share a series, so
/// they are stored and diagnosed once.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableMap(pub(crate) Vec<Source>);

impl VariableMap {
    /// Variables that have the given constant value, or else a series of their own.
    pub fn of_constants(constants: impl IntoIterator<Item = Option<f64>>) -> Self {
        let (mut indices, bounds) = (0.., (f64::NEG_INFINITY, f64::INFINITY));
        let mut series = || Source::Series { index: indices.next().unwrap_or(0), factor: 1.0, offset: 0.0, bounds };
        Self(constants.into_iter().map(|constant| constant.map_or_else(&mut series, Source::Constant)).collect())
    }

    /// The number of variables.
    pub fn variables(&self) -> usize {
        self.0.len()
    }

    /// The series behind a variable, or `None` if it is fixed.
    pub fn series_of(&self, variable: usize) -> Option<usize> {
        match self.0[variable] {
            Source::Constant(_) => None,
            Source::Series { index, .. } => Some(index),
        }
    }

    /// One variable, given the value of any series. It keeps its bounds exactly.
    #[inline]
    pub fn value(&self, variable: usize, series: impl FnOnce(usize) -> f64) -> f64 {
        self.0[variable].value(series)
    }

    /// Writes it to some `places`, given as many values of its own series, or none if it is fixed.
    #[inline]
    pub fn copy<'a>(&self, variable: usize, series: &[f64], places: impl Iterator<Item = &'a mut f64>) {
        let source = self.0[variable];
        places.enumerate().for_each(|(draw, place)| *place = source.value(|_| series[draw]));
    }
}
