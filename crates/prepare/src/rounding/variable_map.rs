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
