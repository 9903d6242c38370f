//! What is measured, and how it is laid out. A *series* measures cells of growing size, and a table has *lines*, each of
//! which is one quantity of one series.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bodies::Family;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// How much to do.
pub struct Scale {
    /// 0 for the quick run, 1 for the usual one and 2 for the full one.
    pub level: usize,
    /// The dimensions that were asked for, if any.
    pub sizes: Vec<usize>,
    pub every_walk: bool,
    pub every_family: bool,
}

impl Scale {
    pub fn pick<T: Copy>(&self, by_level: [T; 3]) -> T {
        by_level[self.level]
    }

    /// Dimensions from 8 up to the level's `most`.
    pub fn dimensions(&self, most: [usize; 3]) -> Vec<usize> {
        if self.sizes.is_empty() { ladder(8, self.pick(most), 2f64.sqrt()) } else { self.sizes.clone() }
    }
}

/// Sizes that grow by a `ratio`.
pub fn ladder(least: usize, most: usize, ratio: f64) -> Vec<usize> {
    (0..).map(|k| (least as f64 * ratio.powi(k)).round() as usize).take_while(|&size| size <= most).collect()
}

/// One cell to measure.
#[derive(Clone, Copy)]
pub struct Job {
    pub size: usize,
    pub seed: u64,
    /// The most counted work that it may take.
    pub budget: f64,
}

/// What one cell has found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    /// Each quantity with the standard error of its logarithm. There are none if the cell has not converged.
    pub values: BTreeMap<String, (f64, f64)>,
    pub work: f64,
}

impl Readings {
    pub fn of<const N: usize>(values: [(&str, f64, f64); N]) -> Self {
        let finite = values.into_iter().filter(|value| value.1.is_finite() && value.2.is_finite());
        Self { values: finite.map(|(name, value, error)| (name.into(), (value, error))).collect(), work: 0.0 }
    }
}

pub type Measure = dyn Fn(Job) -> Result<Readings, Failure> + Send + Sync;

pub struct Series {
    /// Series with one id are the same.
    pub id: String,
    pub walk: Option<&'static str>,
    pub family: Option<Family>,
    /// What the size is.
    pub axis: &'static str,
    pub sizes: Vec<usize>,
    /// The counted work that each cell may take.
    pub budget: f64,
    pub measure: Box<Measure>,
}

impl Series {
    /// One with no walk, no family and no budget.
    pub fn new(
        id: String,
        (axis, sizes): (&'static str, Vec<usize>),
        measure: impl Fn(Job) -> Result<Readings, Failure> + Send + Sync + 'static,
    ) -> Self {
        Self { id, walk: None, family: None, axis, sizes, budget: f64::MAX, measure: Box::new(measure) }
    }
}

/// What theory says about a quantity, up to a constant.
#[derive(Clone)]
pub struct Bound {
    pub formula: &'static str,
    pub at: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
    /// Whether it is a lower bound, on something that should be large.
    pub from_below: bool,
}

impl Bound {
    pub fn upper(formula: &'static str, at: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Option<Self> {
        Some(Self { formula, at: Arc::new(at), from_below: false })
    }

    pub fn lower(formula: &'static str, at: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Option<Self> {
        Some(Self { formula, at: Arc::new(at), from_below: true })
    }
}

pub struct Line {
    pub row: String,
    /// Lines with one column share a plot.
    pub column: String,
    pub series: Arc<Series>,
    pub quantity: &'static str,
    pub bound: Option<Bound>,
}

impl Line {
    pub fn new(names: [&str; 2], series: impl Into<Arc<Series>>, quantity: &'static str, bound: Option<Bound>) -> Self {
        Self { row: names[0].into(), column: names[1].into(), series: series.into(), quantity, bound }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// A row for each line, with its first and last value and its exponent.
    List,
    /// The exponents alone, by row and column.
    Matrix,
    /// Every value, and no exponent.
    Values,
}

pub struct Table {
    /// What its plots' files start with.
    pub slug: String,
    pub title: String,
    pub layout: Layout,
    pub lines: Vec<Line>,
}

impl Table {
    pub fn new(slug: &str, title: &str, layout: Layout, lines: impl IntoIterator<Item = Line>) -> Self {
        Self { slug: slug.into(), title: title.into(), layout, lines: lines.into_iter().collect() }
    }
}
