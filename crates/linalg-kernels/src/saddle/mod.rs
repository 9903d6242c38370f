//! The Newton systems of interior-point methods: `H d - Aᵀ y = g` and `A d = r`, with `H` diagonal.
//!
//! The pattern is analysed once. Each system is factored as `L D Lᵀ` in double precision, and again with 32 digits
//! when refinement shows that this was not enough. A set whose widths span ten powers of ten needs the second:
//! regularizing its equations instead would silently flatten it.

mod ordering;
mod wide_factor;

use std::ops::{Add, Mul, Sub};

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::LdltRegularization;
use faer::perm::PermRef;
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par, Side};
use pulp::{Arch, Simd, WithSimd};
use wide_factor::WideFactor;

use crate::{SparseRows, Wide};

const MOST_REFINEMENTS: usize = 8;

/// The solution for one right-hand side.
#[derive(Clone, Debug)]
pub struct SaddleSolution {
    /// `d`, with a number for each column.
    pub step: Vec<Wide>,
    /// `y`, with a number for each row.
    pub multipliers: Vec<f64>,
}

/// Solves systems that share the matrix `A`, whose rows must be independent.
#[derive(Debug)]
pub struct SaddleSolver<'a> {
    rows: &'a SparseRows,
    held: Vec<bool>,
    /// The upper triangle of `[H Aᵀ; A 0]`.
    pattern: SymbolicSparseColMat<usize>,
    /// The pivot order, and its inverse.
    order: (Vec<usize>, Vec<usize>),
    symbolic: SymbolicCholesky<usize>,
    signs: Vec<i8>,
    needs_wide: bool,
}

trait Precision: Copy + From<f64> + Into<Wide> + Add<Output = Self> + Sub<Output = Self> + Mul<f64, Output = Self> {
    /// The scaled residual of `A d = r` that ends refinement.
    const RESIDUAL: f64;
}

impl Precision for f64 {
    const RESIDUAL: f64 = 2e-14;
}

impl Precision for Wide {
    const RESIDUAL: f64 = 1e-19;
}

/// The systems to solve, scaled.
struct Scaled<'a> {
    upper: SparseColMatRef<'a, usize, f64>,
    columns: usize,
    scales: &'a [f64],
    sides: &'a [(&'a [f64], &'a [f64])],
}

fn analyse(
    pattern: &SymbolicSparseColMat<usize>,
    (order, inverse): &(Vec<usize>, Vec<usize>),
    supernodal_flop_ratio_threshold: SupernodalThreshold,
) -> Option<SymbolicCholesky<usize>> {
    let order = SymmetricOrdering::Custom(PermRef::new_checked(order, inverse, order.len()));
    let params = CholeskySymbolicParams { supernodal_flop_ratio_threshold, ..Default::default() };
    factorize_symbolic_cholesky(pattern.as_ref(), Side::Upper, order, params).ok()
}

impl<'a> SaddleSolver<'a> {
    /// Analyses `A`. `flat` marks the columns where `H` is zero, which must be independent.
    /// Gives `None` if memory runs out.
    pub fn new(rows: &'a SparseRows, flat: &[bool]) -> Option<Self> {
        let (m, n) = (rows.rows(), rows.columns());
        let columns = rows.transpose();
        let held = ordering::held_back(&columns, flat);
        let order = ordering::pivot_order(rows, &columns, &held)?;
        let mut inverse = vec![0; n + m];
        order.iter().enumerate().for_each(|(place, &unknown)| inverse[unknown] = place);

        let (mut starts, mut indices): (Vec<_>, Vec<_>) = ((0..=n).collect(), (0..n).collect());
        for (i, row) in rows.iter().enumerate() {
            indices.extend(row.iter().map(|entry| entry.0).chain([n + i]));
            starts.push(indices.len());
        }
        let pattern = SymbolicSparseColMat::new_checked(n + m, n + m, starts, None, indices);
        let order = (order, inverse);
        let symbolic = analyse(&pattern, &order, SupernodalThreshold::AUTO)?;
        let signs = (0..n + m).map(|unknown| if unknown < n { 1 } else { -1 }).collect();
        Some(Self { rows, held, pattern, order, symbolic, signs, needs_wide: false })
    }

    /// Solves for each pair `(g, r)`. Gives `None` if no finite solution comes out.
    pub fn solve(&mut self, curvature: &[f64], sides: &[(&[f64], &[f64])]) -> Option<Vec<SaddleSolution>> {
        let (scales, columns) = (self.scales(curvature), curvature.len());
        let mut values: Vec<_> = curvature.iter().zip(&scales).map(|(h, scale)| h * scale * scale).collect();
        for (row, scale) in self.rows.iter().zip(&scales[columns..]) {
            values.extend(row.iter().map(|&(j, value)| value * scales[j] * scale).chain([0.0]));
        }
        let scaled =
            Scaled { upper: SparseColMatRef::new(self.pattern.as_ref(), &values), columns, scales: &scales, sides };
        if !self.needs_wide {
            if let Some((solutions, true)) = self.solve_in_doubles(&scaled) {
                return Some(solutions);
            }
            self.needs_wide = true;
            self.symbolic = analyse(&self.pattern, &self.order, SupernodalThreshold::FORCE_SIMPLICIAL)?;
        }
        Arch::new().dispatch(WideSolve(self, &scaled))
    }

    fn solve_in_doubles(&self, scaled: &Scaled<'_>) -> Option<(Vec<SaddleSolution>, bool)> {
        // A pivot that is lost in rounding gets a stand-in, and refinement makes up the difference or fails.
        let regularization = LdltRegularization {
            dynamic_regularization_signs: Some(&self.signs),
            dynamic_regularization_delta: 1e-8,
            dynamic_regularization_epsilon: 1e-14,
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
                scaled.upper,
                Side::Upper,
                regularization,
                Par::Seq,
                stack,
                Default::default(),
            )
            .ok()?;
        scaled.refine(|side: &mut [f64]| {
            let size = side.len();
            factor.solve_in_place_with_conj(
                Conj::No,
                MatMut::from_column_major_slice_mut(side, size, 1),
                Par::Seq,
                stack,
            );
        })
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

/// The solve with 32 digits, compiled for each instruction set so that it can use fused multiply-adds.
struct WideSolve<'a>(&'a SaddleSolver<'a>, &'a Scaled<'a>);

impl WithSimd for WideSolve<'_> {
    type Output = Option<Vec<SaddleSolution>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let Self(solver, scaled) = self;
        let SymbolicCholeskyRaw::Simplicial(symbolic) = solver.symbolic.raw() else { return None };
        let factor = WideFactor::new(symbolic, &solver.order, scaled.upper, &solver.signs)?;
        let refined = scaled.refine(
            #[inline(always)]
            |side| factor.solve(side),
        );
        refined.map(|found| found.0)
    }
}

impl Scaled<'_> {
    /// The solutions by iterative refinement, and whether all reached the residual that the precision allows.
    #[inline(always)]
    fn refine<T: Precision>(&self, mut solve: impl FnMut(&mut [T])) -> Option<(Vec<SaddleSolution>, bool)> {
        let n = self.columns;
        let largest = |part: &[T]| part.iter().map(|&value| value.into().0.abs()).fold(0.0, f64::max);
        let (mut solutions, mut accurate) = (Vec::new(), true);
        for &(gradient, gap) in self.sides {
            let target: Vec<T> =
                gradient.iter().chain(gap).zip(self.scales).map(|(b, scale)| (b * scale).into()).collect();
            let (mut solution, mut residual) = (vec![T::from(0.0); target.len()], target.clone());
            let mut error = f64::INFINITY;
            for _ in 0..MOST_REFINEMENTS {
                solve(&mut residual);
                solution.iter_mut().zip(&residual).for_each(|(sum, &term)| *sum = *sum + term);
                residual.copy_from_slice(&target);
                self.subtract_product(&solution, &mut residual);
                // An error in the first block only bends the step. One in the second leaves the equations unmet.
                let worst = largest(&residual[n..]).max(1e7 * T::RESIDUAL * largest(&residual[..n]));
                let size = largest(&solution[..n]).max(largest(&target)).max(f64::MIN_POSITIVE);
                let previous = std::mem::replace(&mut error, worst / size);
                if error <= T::RESIDUAL || error > 0.5 * previous {
                    break;
                }
            }
            accurate &= error <= T::RESIDUAL;
            let mut step: Vec<Wide> = solution.iter().zip(self.scales).map(|(&x, &scale)| (x * scale).into()).collect();
            if !step.iter().all(|value| value.0.is_finite()) {
                return None;
            }
            let multipliers = step.drain(n..).map(|value| -value.0).collect();
            solutions.push(SaddleSolution { step, multipliers });
        }
        Some((solutions, accurate))
    }

    #[inline(always)]
    fn subtract_product<T: Precision>(&self, x: &[T], out: &mut [T]) {
        for column in 0..x.len() {
            let mut sum = out[column];
            for (row, &value) in self.upper.row_idx_of_col(column).zip(self.upper.val_of_col(column)) {
                sum = sum - x[row] * value;
                out[row] = out[row] - x[column] * value;
            }
            // This also undoes the second subtraction of the diagonal entry.
            out[column] = sum;
        }
    }
}
