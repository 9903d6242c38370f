//! Saddle-point systems solved by one sparse `L D Lᵀ` factorization each, on a pattern that is analysed once.
//!
//! Most columns are eliminated by hand, which leaves the normal equations of the rows, bordered by the columns that are
//! held back. That *core* is laid out in its pivot order.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::LdltRegularization;
use faer::sparse::linalg::cholesky::{LdltRef, SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par, Side};

use super::{SaddleSolution, Sides, ordering};
use crate::{SparseRows, generic_number};

const MOST_REFINEMENTS: usize = 6;
/// A factor is trusted if one solve leaves at most this share of a generic right-hand side. The real sides prove
/// nothing: they may have too small a part along a lost direction to show in their residual.
const TRUSTED: f64 = 1e-3;

/// Unknowns are numbered with the columns first, and then the rows.
#[derive(Debug)]
pub(super) struct Factored {
    rows: SparseRows,
    /// The transposed matrix, with each row known by its place in the core.
    columns: SparseRows,
    held: Vec<bool>,
    /// The unknown at each place of the core, and the place of each unknown that has one.
    core: Vec<usize>,
    places: Vec<usize>,
    /// The core's upper triangle.
    pattern: SymbolicSparseColMat<usize>,
    symbolic: SymbolicCholesky<usize>,
    signs: Vec<i8>,
    /// Of the last factorization: the diagonal of `H`, its reciprocals where it is eliminated, and the scale of each unknown.
    curvature: Vec<f64>,
    reciprocals: Vec<f64>,
    scales: Vec<f64>,
    pub factor: Vec<f64>,
}

impl Factored {
    /// Gives `None` if memory runs out.
    pub fn new(rows: SparseRows, flat: &[bool]) -> Option<Self> {
        let (m, n, columns) = (rows.rows(), rows.columns(), rows.transpose());
        let held = ordering::held_back(&columns, flat);
        let core = ordering::pivot_order(&rows, &columns, &held)?.split_off(held.iter().filter(|&&held| !held).count());
        let mut places = vec![usize::MAX; n + m];
        core.iter().enumerate().for_each(|(place, &unknown)| places[unknown] = place);
        let own_row = |&unknown: &usize| unknown.checked_sub(n).map_or(&[][..], |i| rows.row(i)).iter().copied();
        let columns = SparseRows::from_rows(n, core.iter().map(own_row)).transpose();

        let (mut starts, mut indices, mut seen_by) = (vec![0], Vec::new(), vec![usize::MAX; core.len()]);
        for (place, &unknown) in core.iter().enumerate() {
            let mut note = |other: usize| {
                if std::mem::replace(&mut seen_by[other], place) != place {
                    indices.push(other);
                }
            };
            note(place);
            for j in own_row(&unknown).map(|entry| entry.0).chain((unknown < n).then_some(unknown)) {
                if held[j] && j != unknown {
                    note(places[j].min(place));
                } else {
                    above(columns.row(j), place).for_each(|entry| note(entry.0));
                }
            }
            indices[starts[place]..].sort_unstable();
            starts.push(indices.len());
        }
        let pattern = SymbolicSparseColMat::new_checked(core.len(), core.len(), starts, None, indices);
        let symbolic =
            factorize_symbolic_cholesky(pattern.as_ref(), Side::Upper, SymmetricOrdering::Identity, Default::default())
                .ok()?;
        let signs = core.iter().map(|&unknown| if unknown < n { 1 } else { -1 }).collect();
        let (mut factor, [curvature, reciprocals, scales]) = (Vec::new(), Default::default());
        factor.try_reserve_exact(symbolic.len_val()).ok()?;
        factor.resize(symbolic.len_val(), 0.0);
        Some(Self {
            rows,
            columns,
            held,
            core,
            places,
            pattern,
            symbolic,
            signs,
            curvature,
            reciprocals,
            scales,
            factor,
        })
    }

    /// The entries of the scaled core, on its pattern.
    fn assemble(&self) -> Vec<f64> {
        let (n, mut sums) = (self.held.len(), vec![0.0; self.core.len()]);
        let scales: Vec<_> = self.core.iter().map(|&unknown| self.scales[unknown]).collect();
        // The rows come in order, so each meets one more entry of its columns.
        let mut reached = vec![0; n];
        let mut values = Vec::with_capacity(self.pattern.row_idx().len());
        for (place, &unknown) in self.core.iter().enumerate() {
            if unknown < n {
                sums[place] = self.curvature[unknown];
                above(self.columns.row(unknown), place).for_each(|&(other, a)| sums[other] = a);
            }
            for &(j, a) in unknown.checked_sub(n).map_or(&[][..], |i| self.rows.row(i)) {
                if !self.held[j] {
                    let weight = a * self.reciprocals[j];
                    reached[j] += 1;
                    self.columns.row(j)[..reached[j]].iter().for_each(|&(other, b)| sums[other] -= weight * b);
                } else if self.places[j] < place {
                    sums[self.places[j]] = a;
                }
            }
            let others = self.pattern.row_idx_of_col_raw(place).iter();
            values.extend(others.map(|&other| std::mem::take(&mut sums[other]) * scales[other] * scales[place]));
        }
        values
    }

    /// Gives `None` if memory runs out, or a number is not finite.
    pub fn factor(&mut self, curvature: Vec<f64>) -> Option<()> {
        self.reciprocals =
            curvature.iter().zip(&self.held).map(|(h, &held)| if held { 0.0 } else { 1.0 / h }).collect();
        (self.scales, self.curvature) = (self.scales(&curvature), curvature);
        // A pivot that is lost in rounding gets a stand-in, and refinement makes up the difference if it can.
        let regularization = LdltRegularization {
            dynamic_regularization_signs: Some(&self.signs),
            dynamic_regularization_delta: 1e-8,
            dynamic_regularization_epsilon: 1e-13,
        };
        let (values, needs) =
            (self.assemble(), self.symbolic.factorize_numeric_ldlt_scratch::<f64>(Par::Seq, Default::default()));
        let (upper, mut scratch) =
            (SparseColMatRef::new(self.pattern.as_ref(), &values), MemBuffer::try_new(needs).ok()?);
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

    /// Solves `H d + Aᵀ w = g` and `A d = r`, and gives the scaled residual as a share of the scaled sides too. The
    /// equations of the eliminated columns hold to rounding, so only the core is refined.
    fn refine(&self, gradient: &[f64], gap: &[f64], rounds: usize, goal: f64) -> SaddleSolution {
        let (n, factor) = (gradient.len(), LdltRef::new(&self.symbolic, &self.factor));
        let mut scratch = MemBuffer::new(self.symbolic.solve_in_place_scratch::<f64>(1, Par::Seq));
        let size = largest(gradient.iter().chain(gap).zip(&self.scales).map(|(side, scale)| side * scale));
        let mut step: Vec<_> = gradient.iter().zip(&self.reciprocals).map(|(g, reciprocal)| g * reciprocal).collect();
        let (mut solution, mut misses, mut residual) =
            (vec![0.0; self.core.len()], vec![0.0; self.core.len()], f64::INFINITY);
        for round in 0..=rounds {
            for (miss, &unknown) in misses.iter_mut().zip(&self.core) {
                *miss = self.scales[unknown]
                    * match unknown.checked_sub(n) {
                        Some(i) => gap[i] - self.rows.dot(i, &step),
                        None => {
                            gradient[unknown]
                                - self.curvature[unknown] * step[unknown]
                                - self.columns.dot(unknown, &solution)
                        }
                    };
            }
            let previous = std::mem::replace(&mut residual, largest(misses.iter().copied()) / size);
            if round == rounds || (round > 0 && residual <= goal) || (round > 1 && residual > 0.5 * previous) {
                break;
            }
            let correction = MatMut::from_column_major_slice_mut(&mut misses, self.core.len(), 1);
            factor.solve_in_place_with_conj(Conj::No, correction, Par::Seq, MemStack::new(&mut scratch));
            for ((change, total), &unknown) in misses.iter_mut().zip(&mut solution).zip(&self.core) {
                *change *= self.scales[unknown];
                *total += *change;
            }
            for (j, (step, column)) in step.iter_mut().zip(self.columns.iter()).enumerate() {
                let push = || column.iter().map(|&(place, a)| a * misses[place]).sum::<f64>();
                *step += if self.held[j] { misses[self.places[j]] } else { -self.reciprocals[j] * push() };
            }
        }
        SaddleSolution { step, multipliers: self.places[n..].iter().map(|&place| -solution[place]).collect(), residual }
    }

    pub fn is_trusted(&self) -> bool {
        let probe =
            |(unknown, &scale): (u64, &f64)| if scale > 0.0 { (generic_number(unknown) - 1.0) / scale } else { 0.0 };
        let probe: Vec<_> = (0..).zip(&self.scales).map(probe).collect();
        let (gradient, gap) = probe.split_at(self.held.len());
        self.refine(gradient, gap, 1, 0.0).residual <= TRUSTED
    }

    /// Gives `None` if no finite solution comes out.
    pub fn solve(&self, Sides { gradient, gap }: &Sides, goal: f64) -> Option<SaddleSolution> {
        let solution = self.refine(gradient, gap, MOST_REFINEMENTS, goal);
        solution.step.iter().chain(&solution.multipliers).all(|value| value.is_finite()).then_some(solution)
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
        if !self.held.contains(&true) {
            columns.append(&mut rows);
            return columns;
        }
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

/// The entries of a column down to a `place` of the core.
fn above(column: &[(usize, f64)], place: usize) -> impl Iterator<Item = &(usize, f64)> {
    column.iter().take_while(move |entry| entry.0 <= place)
}

/// The largest magnitude, where NaN counts as infinite. It is never 0, so that it can divide.
fn largest(values: impl Iterator<Item = f64>) -> f64 {
    // The bits of a magnitude are ordered as it is, with NaN above infinity.
    f64::from_bits(
        values
            .fold(f64::MIN_POSITIVE.to_bits(), |most, value| most.max(value.abs().to_bits()))
            .min(f64::INFINITY.to_bits()),
    )
}
