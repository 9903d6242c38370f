//! The normal equations `N = A D² Aᵀ` of one sparse matrix, for many diagonals `D`: factors, solves, leverage scores.

mod low_rank;
mod patterned;

use low_rank::LowRank;
use patterned::Patterned;

use crate::passes::sum;
use crate::{Elimination, Inexact, Lanes, Pivots, SparseRows};

/// A factor is sound if its leverage scores add up this well.
const SOUND: f64 = 1e-9;

/// An analysed matrix `A` with independent rows. Vectors with a number for each row are in an order of its own, and no
/// method allocates.
pub trait NormalEquations: Send + Sync {
    /// `A`, with its rows in the order of the factor.
    fn rows(&self) -> &SparseRows;

    /// The numbers that a factor takes.
    fn factor_length(&self) -> usize;

    /// The work of a factorization with its leverage scores, and of a solve with a product each way.
    fn work(&self) -> (u64, u64);

    /// Factors `N` for the diagonal `scales`, and gives `ln det N / 2`. `None` if rounding makes `N` singular.
    fn factor(&self, scales: &[f64], factor: &mut [f64]) -> Option<f64>;

    /// Replaces `vector` by `C⁻¹ vector`, where `N = C Cᵀ`.
    fn whiten(&self, factor: &[f64], vector: &mut [f64]);

    /// Replaces `vector` by `C⁻ᵀ vector`.
    fn unwhiten(&self, factor: &[f64], vector: &mut [f64]);

    /// Writes the leverage score of each column of `A D`. They add up to the number of rows. `inverse` is room for
    /// as many numbers as the factor has.
    fn leverages(&self, scales: &[f64], factor: &[f64], inverse: &mut [f64], out: &mut [f64]);
}

/// Analyses `matrix` for diagonals near `scales`, for as long as `check` allows. It may restate the rows as others with
/// the same solutions. `None` if the factor would be too large.
pub fn normal_equations<E>(
    matrix: &SparseRows,
    scales: &[f64],
    check: impl Fn() -> Result<(), E>,
) -> Result<Option<Box<dyn NormalEquations>>, E> {
    let is_tall = LowRank::suits(matrix);
    if !is_tall && let Some(equations) = Patterned::new(matrix).filter(|equations| is_sound(equations, scales)) {
        return Ok(Some(Box::new(equations)));
    }
    // Rows that look dependent at these scales do not in an echelon form.
    let (rhs, first) = (vec![Inexact::ZERO; matrix.rows()], vec![false; scales.len()]);
    let echelon = Elimination { matrix, rhs: &rhs, scales, first: &first }.run(Pivots::Stable, check)?;
    if is_tall {
        return Ok(LowRank::new(&echelon).map(|equations| Box::new(equations) as _));
    }
    let rows = SparseRows::from_rows(scales.len(), echelon.pivots().iter().map(|pivot| echelon.row(pivot.0)));
    Ok(Patterned::new(&rows).map(|equations| Box::new(equations) as _))
}

fn is_sound(equations: &Patterned, scales: &[f64]) -> bool {
    let [mut factor, mut inverse] = [(); 2].map(|()| Lanes::filled(equations.factor_length(), 0.0));
    let mut scores = vec![0.0; scales.len()];
    let Some(_) = equations.factor(scales, &mut factor) else { return false };
    equations.leverages(scales, &factor, &mut inverse, &mut scores);
    (sum(&scores) - equations.rows().rows() as f64).abs() <= SOUND
}
