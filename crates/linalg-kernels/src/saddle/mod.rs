//! The Newton systems of interior-point methods: `H d - Aᵀ y = g` and `A d = r`, with `H` diagonal.
//!
//! On a set whose widths span many powers of ten, the rows look dependent at the scale of `H`, and regularizing them
//! would silently flatten the set. So each factor is tested, and when one fails, the rows are replaced by an echelon
//! form with pivots chosen at the present scale. That states what nearly cancelled as rows of its own.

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

    /// Solves for each right-hand side, for as long as `check` allows. Gives `None` if no finite solution comes out.
    /// `scales` must give a typical move of each column, and is asked only when the rows have to be replaced.
    pub fn solve<E>(
        &mut self,
        curvature: &[f64],
        sides: &[Sides],
        scales: impl FnOnce() -> Vec<f64>,
        check: impl Fn() -> Result<(), E>,
    ) -> Result<Option<Vec<SaddleSolution>>, E> {
        check()?;
        if let Some(solutions) = self.solve_as_is(curvature, sides, false) {
            return Ok(Some(solutions));
        }
        let rhs = vec![Inexact::ZERO; self.rows.rows()];
        let echelon = Elimination { matrix: self.rows, rhs: &rhs, scales: &scales(), first: &self.flat }
            .run(Pivots::Stable, check)?;
        let flat_pivots = echelon.pivots().iter().take_while(|pivot| self.flat[pivot.1]).count();
        let rows = echelon.pivots()[flat_pivots..].iter().map(|pivot| echelon.row(pivot.0));
        let Some(factored) = Factored::new(SparseRows::from_rows(curvature.len(), rows), &vec![false; curvature.len()])
        else {
            return Ok(None);
        };
        (self.echelon, self.factored) = (Some((echelon, flat_pivots)), factored);
        Ok(self.solve_as_is(curvature, sides, true))
    }

    fn solve_as_is(&self, curvature: &[f64], sides: &[Sides], insist: bool) -> Option<Vec<SaddleSolution>> {
        let Some((echelon, flat_pivots)) = &self.echelon else { return self.factored.solve(curvature, sides, insist) };
        // A flat column takes up whatever its pivot row needs, so that row drops out and is met afterwards.
        let (dropped, kept) = echelon.pivots().split_at(*flat_pivots);
        let (mut reduced, mut set_aside) = (Vec::new(), Vec::new());
        for Sides { gradient, gap } in sides {
            let (mut gradient, gap) = (gradient.clone(), echelon.transformed(gap));
            let mut multipliers = Vec::new();
            for &(row, column) in dropped {
                let multiplier = -gradient[column] / echelon.entry(row, column);
                echelon.row(row).for_each(|(j, value)| gradient[j] += multiplier * value);
                gradient[column] = 0.0;
                multipliers.push((row, multiplier));
            }
            reduced.push(Sides { gradient, gap: kept.iter().map(|pivot| gap[pivot.0]).collect() });
            set_aside.push((gap, multipliers));
        }
        let curvature: Vec<_> =
            curvature.iter().zip(&self.flat).map(|(&h, &flat)| if flat { 1.0 } else { h }).collect();
        let restore = |(solution, (gap, multipliers)): (SaddleSolution, (Vec<f64>, Vec<_>))| {
            let mut step = solution.step;
            for &(row, column) in dropped.iter().rev() {
                step[column] = (gap[row] - echelon.row(row).map(|(j, value)| value * step[j]).sum::<f64>())
                    / echelon.entry(row, column);
            }
            let all = kept.iter().map(|pivot| pivot.0).zip(solution.multipliers).chain(multipliers);
            SaddleSolution { step, multipliers: echelon.original_weights(all) }
        };
        Some(self.factored.solve(&curvature, &reduced, insist)?.into_iter().zip(set_aside).map(restore).collect())
    }
}
