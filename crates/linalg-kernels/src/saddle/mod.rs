//! The Newton systems of interior-point methods: `H d - Aᵀ y = g` and `A d = r`, with `H` diagonal.
//!
//! On a set whose widths span many powers of ten, the rows look dependent at the scale of `H`, and regularizing them
//! would silently flatten the set. So a factor can be tested, and when one fails, the rows can be restated in an
//! echelon form with pivots chosen at the present scale. That states what nearly cancelled as rows of its own.

mod factored;
mod ordering;

use factored::Factored;
pub(crate) use ordering::pivot_order;

use crate::{Echelon, Elimination, Inexact, Pivots, SparseRows};

/// One right-hand side.
#[derive(Clone, Debug)]
pub struct Sides {
    /// `g`, with a number for each column.
    pub gradient: Vec<f64>,
    /// `r`, with a number for each row.
    pub gap: Vec<f64>,
}

/// The solution for one right-hand side.
#[derive(Clone, Debug)]
pub struct SaddleSolution {
    /// `d`, with a number for each column.
    pub step: Vec<f64>,
    /// `y`, with a number for each row.
    pub multipliers: Vec<f64>,
    /// What it leaves of the scaled right-hand side, as a share of that.
    pub residual: f64,
}

/// Solves systems that share the matrix `A`, whose rows must be independent.
#[derive(Debug)]
pub struct SaddleSolver<'a> {
    rows: &'a SparseRows,
    flat: Vec<bool>,
    /// Once the rows themselves have failed: their echelon form, and how many of its pivots are in flat columns.
    echelon: Option<(Echelon, usize)>,
    /// The rows, or those of the echelon form after the flat pivots.
    factored: Factored,
}

impl<'a> SaddleSolver<'a> {
    /// Analyses `A`. `flat` marks the columns where `H` is zero, which must be independent.
    /// Gives `None` if memory runs out.
    pub fn new(rows: &'a SparseRows, flat: Vec<bool>) -> Option<Self> {
        Some(Self { factored: Factored::new(rows.clone(), &flat)?, rows, flat, echelon: None })
    }

    /// Factors the system for the diagonal of `H`. False if that fails outright.
    pub fn factor(&mut self, curvature: &[f64]) -> bool {
        let pinned = |(&h, &flat): (&f64, &bool)| if flat && self.echelon.is_some() { 1.0 } else { h };
        self.factored.factor(curvature.iter().zip(&self.flat).map(pinned).collect()).is_some()
    }

    /// The numbers in the factor.
    pub fn factor_length(&self) -> usize {
        self.factored.factor.len()
    }

    /// Whether the factor has lost no direction.
    pub fn is_trusted(&self) -> bool {
        self.factored.is_trusted()
    }

    /// Restates the rows for `scales`, which give a typical move of each column, for as long as `check` allows. They
    /// must then be factored again. False if memory runs out.
    pub fn restate<E>(&mut self, scales: &[f64], check: impl Fn() -> Result<(), E>) -> Result<bool, E> {
        let rhs = vec![Inexact::ZERO; self.rows.rows()];
        let echelon =
            Elimination { matrix: self.rows, rhs: &rhs, scales, first: &self.flat }.run(Pivots::Stable, check)?;
        let flat_pivots = echelon.pivots().iter().take_while(|pivot| self.flat[pivot.1]).count();
        let rows = echelon.pivots()[flat_pivots..].iter().map(|pivot| echelon.row(pivot.0));
        let Some(factored) = Factored::new(SparseRows::from_rows(scales.len(), rows), &vec![false; scales.len()])
        else {
            return Ok(false);
        };
        (self.echelon, self.factored) = (Some((echelon, flat_pivots)), factored);
        Ok(true)
    }

    /// Solves with the last factor, and refines until the residual is at most `goal` or stops falling. Gives `None` if
    /// no finite solution comes out.
    pub fn solve(&self, sides: &Sides, goal: f64) -> Option<SaddleSolution> {
        let Some((echelon, flat_pivots)) = &self.echelon else { return self.factored.solve(sides, goal) };
        // A flat column takes up whatever its pivot row needs, so that row drops out and is met afterwards.
        let (dropped, kept) = echelon.pivots().split_at(*flat_pivots);
        let (mut gradient, gap, mut set_aside) = (sides.gradient.clone(), echelon.transformed(&sides.gap), Vec::new());
        for &(row, column) in dropped {
            let multiplier = -gradient[column] / echelon.entry(row, column);
            echelon.row(row).for_each(|(j, value)| gradient[j] += multiplier * value);
            gradient[column] = 0.0;
            set_aside.push((row, multiplier));
        }
        let reduced = Sides { gradient, gap: kept.iter().map(|pivot| gap[pivot.0]).collect() };
        let SaddleSolution { mut step, multipliers, residual } = self.factored.solve(&reduced, goal)?;
        for &(row, column) in dropped.iter().rev() {
            step[column] = (gap[row] - echelon.row(row).map(|(j, value)| value * step[j]).sum::<f64>())
                / echelon.entry(row, column);
        }
        let all = kept.iter().map(|pivot| pivot.0).zip(multipliers).chain(set_aside);
        Some(SaddleSolution { step, multipliers: echelon.original_weights(all), residual })
    }
}
