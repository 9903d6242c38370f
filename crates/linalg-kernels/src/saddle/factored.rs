//! Saddle-point systems solved by one sparse `L D Lᵀ` factorization each, on a pattern that is analysed once.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::LdltRegularization;
use faer::perm::PermRef;
use faer::sparse::linalg::cholesky::{SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par, Side};

use super::{SaddleSolution, Sides, ordering};
use crate::{SparseRows, generic_number};

const MOST_REFINEMENTS: usize = 6;
/// The scaled residual that ends refinement.
const RESIDUAL: f64 = 1e-12;
/// A factor is trusted if one solve leaves at most this share of a generic right-hand side. The real sides prove
/// nothing: they may have too small a part along a lost direction to show in their residual.
const TRUSTED: f64 = 1e-3;

#[derive(Debug)]
pub(super) struct Factored {
    rows: SparseRows,
    held: Vec<bool>,
    /// The upper triangle of `[H Aᵀ; A 0]`.
    pattern: SymbolicSparseColMat<usize>,
    symbolic: SymbolicCholesky<usize>,
    signs: Vec<i8>,
}

impl Factored {
    /// Gives `None` if memory runs out.
    pub fn new(rows: SparseRows, flat: &[bool]) -> Option<Self> {
        let (m, n) = (rows.rows(), rows.columns());
        let columns = rows.transpose();
        let held = ordering::held_back(&columns, flat);
        let order = ordering::pivot_order(&rows, &columns, &held)?;
        let mut inverse = vec![0; n + m];
        order.iter().enumerate().for_each(|(place, &unknown)| inverse[unknown] = place);

        let (mut starts, mut indices): (Vec<_>, Vec<_>) = ((0..=n).collect(), (0..n).collect());
        for (i, row) in rows.iter().enumerate() {
            indices.extend(row.iter().map(|entry| entry.0).chain([n + i]));
            starts.push(indices.len());
        }
        let pattern = SymbolicSparseColMat::new_checked(n + m, n + m, starts, None, indices);
        let order = SymmetricOrdering::Custom(PermRef::new_checked(&order, &inverse, n + m));
        let symbolic = factorize_symbolic_cholesky(pattern.as_ref(), Side::Upper, order, Default::default()).ok()?;
        let signs = (0..n + m).map(|unknown| if unknown < n { 1 } else { -1 }).collect();
        Some(Self { rows, held, pattern, symbolic, signs })
    }

    /// Gives `None` if the factor cannot be trusted and `insist` is not set, or if no finite solution comes out.
    pub fn solve(&self, curvature: &[f64], sides: &[Sides], insist: bool) -> Option<Vec<SaddleSolution>> {
        let (scales, n) = (self.scales(curvature), curvature.len());
        let mut values: Vec<_> = curvature.iter().zip(&scales).map(|(h, scale)| h * scale * scale).collect();
        for (row, scale) in self.rows.iter().zip(&scales[n..]) {
            values.extend(row.iter().map(|&(j, value)| value * scales[j] * scale).chain([0.0]));
        }
        let upper = SparseColMatRef::new(self.pattern.as_ref(), &values);
        // A pivot that is lost in rounding gets a stand-in, and refinement makes up the difference if it can.
        let regularization = LdltRegularization {
            dynamic_regularization_signs: Some(&self.signs),
            dynamic_regularization_delta: 1e-8,
            dynamic_regularization_epsilon: 1e-13,
        };
        let needs = self.symbolic.factorize_numeric_ldlt_scratch::<f64>(Par::Seq, Default::default());
        let mut scratch =
            MemBuffer::try_new(needs.or(self.symbolic.solve_in_place_scratch::<f64>(1, Par::Seq))).ok()?;
        let stack = MemStack::new(&mut scratch);
        let mut storage = Vec::new();
        storage.try_reserve_exact(self.symbolic.len_val()).ok()?;
        storage.resize(self.symbolic.len_val(), 0.0);
        let factor = (self.symbolic)
            .factorize_numeric_ldlt(
                &mut storage,
                upper,
                Side::Upper,
                regularization,
                Par::Seq,
                stack,
                Default::default(),
            )
            .ok()?;

        // The solution, and its residual as a share of the right-hand side.
        let mut refine = |target: &[f64], rounds: usize| {
            let (mut solution, mut residual, mut error) = (vec![0.0; target.len()], target.to_vec(), f64::INFINITY);
            for _ in 0..rounds {
                let correction = MatMut::from_column_major_slice_mut(&mut residual, target.len(), 1);
                factor.solve_in_place_with_conj(Conj::No, correction, Par::Seq, stack);
                solution.iter_mut().zip(&residual).for_each(|(sum, term)| *sum += term);
                residual.copy_from_slice(target);
                subtract_product(upper, &solution, &mut residual);
                let previous = std::mem::replace(&mut error, largest(&residual) / largest(target));
                if error <= RESIDUAL || error > 0.5 * previous {
                    break;
                }
            }
            (solution, error)
        };
        let probe: Vec<_> = (0..scales.len()).map(|unknown| generic_number(unknown as u64) - 1.0).collect();
        if !insist && refine(&probe, 1).1 > TRUSTED {
            return None;
        }
        let solve = |Sides { gradient, gap }: &Sides| {
            let target: Vec<_> = gradient.iter().chain(gap).zip(&scales).map(|(b, scale)| b * scale).collect();
            let mut step: Vec<_> =
                refine(&target, MOST_REFINEMENTS).0.iter().zip(&scales).map(|(x, scale)| x * scale).collect();
            let finite = step.iter().all(|value| value.is_finite());
            let multipliers = step.drain(n..).map(|value| -value).collect();
            finite.then_some(SaddleSolution { step, multipliers })
        };
        sides.iter().map(solve).collect()
    }

    /// Powers of two that bring the diagonal of the normal equations close to 1 without rounding any entry.
    fn scales(&self, curvature: &[f64]) -> Vec<f64> {
        let inverse_root = |square: f64| if square > 0.0 { (-0.5 * square.log2()).round().exp2() } else { 0.0 };
        let mut columns: Vec<_> = curvature.iter().map(|&h| inverse_root(h)).collect();
        let row_scale = |row: &[(usize, f64)], columns: &[f64], all: bool| {
            let counted = row.iter().filter(|entry| all || !self.held[entry.0]);
            inverse_root(counted.map(|&(j, value)| (value * columns[j]).powi(2)).sum())
        };
        let mut rows: Vec<_> = self.rows.iter().map(|row| row_scale(row, &columns, false)).collect();
        let mut squares = curvature.to_vec();
        for (row, scale) in self.rows.iter().zip(&rows) {
            row.iter().for_each(|&(j, value)| squares[j] += (value * scale).powi(2));
        }
        for j in (0..columns.len()).filter(|&j| self.held[j]) {
            columns[j] = if squares[j] > 0.0 { inverse_root(squares[j]) } else { 1.0 };
        }
        for (row, scale) in self.rows.iter().zip(&mut rows).filter(|(_, scale)| **scale == 0.0) {
            *scale = row_scale(row, &columns, true);
        }
        columns.append(&mut rows);
        columns
    }
}

/// The largest magnitude, where NaN counts as infinite. It is never 0, so that it can divide.
fn largest(values: &[f64]) -> f64 {
    values
        .iter()
        .map(|value| if value.is_nan() { f64::INFINITY } else { value.abs() })
        .fold(f64::MIN_POSITIVE, f64::max)
}

/// `out -= matrix * x`, for the symmetric matrix with the given upper triangle.
fn subtract_product(upper: SparseColMatRef<'_, usize, f64>, x: &[f64], out: &mut [f64]) {
    for column in 0..x.len() {
        let mut sum = out[column];
        for (row, &value) in upper.row_idx_of_col(column).zip(upper.val_of_col(column)) {
            sum -= value * x[row];
            out[row] -= value * x[column];
        }
        // This also undoes the second subtraction of the diagonal entry.
        out[column] = sum;
    }
}
