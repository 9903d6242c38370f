//! How the walls' part of a local norm changes with the point, which is what bends a geodesic.
//!
//! The weights come from a fixed number of rounds, so running those rounds backwards gives their exact derivative.

use faer::MatRef;
use faer::reborrow::{Reborrow, ReborrowMut};
use isotrope_linalg_kernels::small::{self, view};
use isotrope_linalg_kernels::{Lanes, dense};

use super::LocalNorm;
use crate::parts::Layout;

impl LocalNorm<'_> {
    /// For each limit, the derivatives by its weight and by its curvature; the solved rows, and two products of them.
    fn derivative_layout(&self) -> Layout<5> {
        let (limits, n) = (self.limits.len(), if self.iteration().0 > 0 { self.target.dimension() } else { 0 });
        Layout::new([limits, limits, limits / 2 * n, limits / 2 * n, n * n])
    }

    /// The numbers of `room` that [`differentiate`](Self::differentiate) needs.
    pub fn derivative_length(&self) -> usize {
        self.derivative_layout().length()
    }

    /// With `G = Σ c[i] a[i] a[i]ᵀ + ...` over the [`rows`](Self::rows), replaces `shares` by the derivative of
    /// `Σ shares[i] c[i]` by each row's value. The workspace must have been [weighed](Self::weigh) at the row `values`.
    /// With weights, the target must have no bodies.
    pub fn differentiate(&self, values: &[f64], shares: &mut [f64], workspace: &mut [f64], room: &mut [f64]) {
        let [curvatures, weights, _, _, _, history] = self.layout.split(workspace);
        let [by_weight, by_curvature, solved, product, square] = self.derivative_layout().split(room);
        let (count, n) = (curvatures.len() / 2, self.target.dimension());
        for limit in 0..2 * count {
            (by_weight[limit], by_curvature[limit]) =
                (shares[limit % count] * curvatures[limit], shares[limit % count] * weights[limit]);
        }
        for round in (1..=self.iteration().0).rev() {
            let [factor, before, lengths] =
                self.round_layout().split(&mut history[(round as usize - 1) * self.round_layout().length()..]);
            // Back through `weight = score^power`, to `score = before * curvature * length + β`.
            shares.fill(0.0);
            for limit in 0..2 * count {
                let (term, power) = (before[limit] * curvatures[limit], self.power(round));
                by_weight[limit] *= power * (term * lengths[limit % count] + self.iteration().2).powf(power - 1.0);
                shares[limit % count] += by_weight[limit] * term;
            }
            // A length `aᵀ G⁻¹ a` falls with the square of `aᵀ G⁻¹ b` when the row `b` gains weight.
            let (mut solved, mut product, mut square) =
                (view(solved, count, n), view(product, count, n), view(square, n, n));
            solved.copy_from(MatRef::from_column_major_slice(&self.walls, count, n));
            small::solve_lower(
                view(factor, Lanes::padded(n), n).subrows_mut(0, n).rb(),
                solved.rb_mut().transpose_mut(),
            );
            (0..n).for_each(|j| (0..count).for_each(|i| product[(i, j)] = shares[i] * solved[(i, j)]));
            dense::multiply(square.rb_mut(), solved.rb().transpose(), product.rb());
            dense::multiply(product.rb_mut(), solved.rb(), square.rb());
            shares.fill(0.0);
            (0..n).for_each(|j| (0..count).for_each(|i| shares[i] += product[(i, j)] * solved[(i, j)]));
            for limit in 0..2 * count {
                let by_term = by_weight[limit] * lengths[limit % count] - shares[limit % count];
                by_curvature[limit] += by_term * before[limit];
                by_weight[limit] = by_term * curvatures[limit];
            }
        }
        for (i, &row) in self.rows.iter().enumerate() {
            let side =
                |limit: usize| 2.0 * by_curvature[limit] * curvatures[limit] / (self.limits[limit] - values[row]);
            shares[i] = side(i) + side(count + i);
        }
    }
}
