//! Saddle-point systems solved by one sparse `L D Lᵀ` factorization each, on a pattern that is analysed once.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::LdltRegularization;
use faer::perm::PermRef;
use faer::sparse::linalg::cholesky::{LdltRef, SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par, Side};

use super::{SaddleSolution, Sides, ordering};
use crate::{SparseRows, generic_number};

const MOST_REFINEMENTS: usize = 6;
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
    /// Of the last factorization: the scale of each unknown, the scaled matrix, and its factor.
    scales: Vec<f64>,
    values: Vec<f64>,
    factor: Vec<f64>,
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
        let mut factor = Vec::new();
        factor.try_reserve_exact(symbolic.len_val()).ok()?;
        factor.resize(symbolic.len_val(), 0.0);
        Some(Self { rows, held, pattern, symbolic, signs, scales: Vec::new(), values: Vec::new(), factor })
    }

    /// Gives `None` if memory runs out, or a number is not finite.
    pub fn factor(&mut self, curvature: &[f64]) -> Option<()> {
        let (scales, n) = (self.scales(curvature), curvature.len());
        self.values.clear();
        self.values.extend(curvature.iter().zip(&scales).map(|(h, scale)| h * scale * scale));
        for (row, scale) in self.rows.iter().zip(&scales[n..]) {
            self.values.extend(row.iter().map(|&(j, value)| value * scales[j] * scale).chain([0.0]));
        }
        self.scales = scales;
        // A pivot that is lost in rounding gets a stand-in, and refinement makes up the difference if it can.
        let regularization = LdltRegularization {
            dynamic_regularization_signs: Some(&self.signs),
            dynamic_regularization_delta: 1e-8,
            dynamic_regularization_epsilon: 1e-13,
        };
        let needs = self.symbolic.factorize_numeric_ldlt_scratch::<f64>(Par::Seq, Default::default());
        let (upper, mut scratch) =
            (SparseColMatRef::new(self.pattern.as_ref(), &self.values), MemBuffer::try_new(needs).ok()?);
        let (stack, defaults) = (MemStack::new(&mut scratch), Default::default());
        let factor = self.symbolic.factorize_numeric_ldlt(
            &mut self.factor,
            upper,
            Side::Upper,
            regularization,
            Par::Seq,
            stack,
            defaults,
        );
        factor.ok().map(drop)
    }

    /// The solution of the scaled system, and its residual as a share of the `target`.
    fn refine(&self, target: &[f64], rounds: usize, goal: f64) -> (Vec<f64>, f64) {
        let (upper, factor) =
            (SparseColMatRef::new(self.pattern.as_ref(), &self.values), LdltRef::new(&self.symbolic, &self.factor));
        let mut scratch = MemBuffer::new(self.symbolic.solve_in_place_scratch::<f64>(1, Par::Seq));
        let (mut solution, mut residual, mut error) = (vec![0.0; target.len()], target.to_vec(), f64::INFINITY);
        for _ in 0..rounds {
            let correction = MatMut::from_column_major_slice_mut(&mut residual, target.len(), 1);
            factor.solve_in_place_with_conj(Conj::No, correction, Par::Seq, MemStack::new(&mut scratch));
            solution.iter_mut().zip(&residual).for_each(|(sum, term)| *sum += term);
            residual.copy_from_slice(target);
            subtract_product(upper, &solution, &mut residual);
            let previous = std::mem::replace(&mut error, largest(&residual) / largest(target));
            if error <= goal || error > 0.5 * previous {
                break;
            }
        }
        (solution, error)
    }

    pub fn is_trusted(&self) -> bool {
        let probe: Vec<_> = (0..self.scales.len()).map(|unknown| generic_number(unknown as u64) - 1.0).collect();
        self.refine(&probe, 1, 0.0).1 <= TRUSTED
    }

    /// Gives `None` if no finite solution comes out.
    pub fn solve(&self, Sides { gradient, gap }: &Sides, goal: f64) -> Option<SaddleSolution> {
        let target: Vec<_> = gradient.iter().chain(gap).zip(&self.scales).map(|(b, scale)| b * scale).collect();
        let (mut step, residual) = self.refine(&target, MOST_REFINEMENTS, goal);
        step.iter_mut().zip(&self.scales).for_each(|(x, scale)| *x *= scale);
        let finite = step.iter().all(|value| value.is_finite());
        let multipliers = step.drain(gradient.len()..).map(|value| -value).collect();
        finite.then_some(SaddleSolution { step, multipliers, residual })
    }

    /// Powers of two that bring the diagonal of the normal equations close to 1 without rounding any entry.
    fn scales(&self, curvature: &[f64]) -> Vec<f64> {
        // Halving the exponent's bits and negating them is much quicker than a logarithm.
        let inverse_root =
            |square: f64| if square > 0.0 { f64::from_bits((1534 - (square.to_bits() >> 53)) << 52) } else { 0.0 };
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
