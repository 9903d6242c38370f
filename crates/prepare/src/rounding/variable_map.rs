//! The last step back to the user's variables.

/// How one variable follows from the series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Constant(f64),
    Series { index: usize, factor: f64, offset: f64, bounds: (f64, f64) },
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
        match self.0[variable] {
            Source::Constant(value) => value,
            Source::Series { index, factor, offset, bounds } => {
                (offset + factor * series(index)).max(bounds.0).min(bounds.1)
            }
        }
    }
}
