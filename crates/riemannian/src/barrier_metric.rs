//! The metric of a target's barriers: the same matrix that shapes the steps of a Dikin walk.

use std::ops::Range;

use faer::Mat;
use faer::reborrow::Reborrow;
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::{add_scaled, tile_room, within};
use isotrope_linalg_kernels::small::view;
use isotrope_oracles::{Barrier, OracleError, Target};
use isotrope_walks::parts::{Layout, LocalNorm, Weighting};

use crate::Metric;

/// The points that one product with the rows serves.
const BATCH: usize = 3;

/// The Hessian of the logarithmic barrier of the walls, plus those of the bodies' own barriers, plus the curvature of
/// a Gaussian density. With other [`Weighting`]s it is Vaidya's, John's or Lee and Sidford's metric, which is no
/// Hessian. Its coordinates are those of the target.
#[derive(Debug)]
pub struct BarrierMetric<'a> {
    target: &'a Target,
    norm: LocalNorm<'a>,
    weighted: bool,
    /// The target's rows, and their transpose.
    rows: Mat<f64>,
    columns: Mat<f64>,
    /// Points and then velocities; the same as row values and rates; the weights of the rows in momenta and then in
    /// forces; a number for each wall; the workspace of the norm, of its derivative and of the bodies; room for a solve.
    layout: Layout<8>,
}

impl<'a> BarrierMetric<'a> {
    /// Whether a target has such a metric. Weights need a polytope.
    pub fn fits(target: &Target, weighting: Weighting) -> bool {
        LocalNorm::fits(target, weighting) && (weighting == Weighting::Dikin || target.pieces().is_empty())
    }

    /// The metric of a target that it [`fits`](Self::fits).
    pub fn new(target: &'a Target, weighting: Weighting) -> Self {
        let (norm, rows, n) = (LocalNorm::new(target, weighting), target.to_matrix(), target.dimension());
        let barriers = target.pieces().iter().filter_map(|piece| piece.body.as_barrier());
        let own = barriers.map(|barrier| barrier.workspace_length(2)).max().unwrap_or(0);
        let batch = 2 * BATCH * target.length();
        let lengths = [
            2 * BATCH * n,
            batch,
            batch,
            norm.rows().len(),
            norm.workspace_length(),
            norm.derivative_length(),
            own,
            tile_room(n),
        ];
        let (weighted, columns) = (weighting != Weighting::Dikin, rows.transpose().to_owned());
        Self { target, norm, weighted, rows, columns, layout: Layout::new(lengths) }
    }

    fn barriers(&self) -> impl Iterator<Item = (Range<usize>, &dyn Barrier)> {
        self.target.pieces().iter().filter_map(|piece| Some((piece.rows.clone(), piece.body.as_barrier()?)))
    }

    /// Writes the weight of each row in the momentum and in the force. False outside the set.
    fn weigh_rows(
        &self,
        (values, rates): (&[f64], &[f64]),
        [momentum, force]: [&mut [f64]; 2],
        [shares, norm, room, own]: [&mut [f64]; 4],
    ) -> Result<bool, OracleError> {
        let (walls, precisions, count) = (self.target.walls(), self.target.factors().0.precisions, values.len());
        if !within(walls, values, 0.0, values) {
            return Ok(false);
        }
        if self.weighted {
            let Some(curvatures) = self.norm.weigh(values, norm)? else { return Ok(false) };
            (0..count).for_each(|i| (momentum[i], force[i]) = (precisions[i] * rates[i], 0.0));
            shares.fill(0.0);
            for (k, &row) in self.norm.rows().iter().enumerate() {
                (momentum[row], shares[k]) =
                    (momentum[row] + curvatures[k] * rates[row], rates[row] * rates[row] / 2.0);
            }
            self.norm.differentiate(values, shares, norm, room);
            self.norm.rows().iter().zip(&*shares).for_each(|(&row, &share)| force[row] = share);
            return Ok(true);
        }
        let (lower, upper, rates, precisions) =
            (&walls.lower[..count], &walls.upper[..count], &rates[..count], &precisions[..count]);
        for (i, (momentum, force)) in momentum[..count].iter_mut().zip(&mut force[..count]).enumerate() {
            let (below, above) = (1.0 / (lower[i] - values[i]), 1.0 / (upper[i] - values[i]));
            *momentum = rates[i] * (below * below + above * above + precisions[i]);
            *force = rates[i] * rates[i] * (below * below * below + above * above * above);
        }
        for (rows, barrier) in self.barriers() {
            let out = [&mut momentum[rows.clone()], &mut force[rows.clone()]];
            if !barrier.derivatives(&values[rows.clone()], &rates[rows.clone()], out, own)? {
                return Ok(false);
            }
            force[rows].iter_mut().for_each(|third| *third /= 2.0);
        }
        Ok(true)
    }
}

impl Metric for BarrierMetric<'_> {
    fn dimension(&self) -> usize {
        self.target.dimension()
    }

    fn is_hessian(&self) -> bool {
        !self.weighted
    }

    fn workspace_length(&self) -> usize {
        self.layout.length()
    }

    fn work(&self) -> (u64, u64) {
        let products = (self.target.length() * (self.dimension() + 24) / 2) as u64 + 600 + self.target.bodies_work();
        (self.norm.work(), products + if self.weighted { 3 * self.norm.work() } else { 0 })
    }

    fn factor(&self, x: &[f64], factor: &mut [f64], workspace: &mut [f64]) -> Result<Option<f64>, OracleError> {
        let [_, values, _, _, norm, ..] = self.layout.split(workspace);
        let values = &mut values[..self.target.length()];
        self.target.place(x, values);
        if within(self.target.walls(), values, 0.0, values) { self.norm.factor(values, factor, norm) } else { Ok(None) }
    }

    fn volume_gradient(
        &self,
        _: &[f64],
        factor: &[f64],
        out: &mut [f64],
        workspace: &mut [f64],
    ) -> Result<(), OracleError> {
        let [axis, encoded, weights, shares, norm, room, own, tiles] = self.layout.split(workspace);
        let (n, length) = (self.dimension(), self.target.length());
        let ((values, rates), (total, derivatives)) =
            (encoded[..2 * length].split_at_mut(length), weights.split_at_mut(length));
        // The derivative of `ln det g` by the coefficient of a row is that row's squared length in `g⁻¹`.
        self.norm.wall_lengths(factor, shares, tiles);
        self.norm.differentiate(values, shares, norm, room);
        total.fill(0.0);
        self.norm.rows().iter().zip(&*shares).for_each(|(&row, &share)| total[row] = share);
        // For the bodies it is the sum of their third derivatives along an orthonormal basis.
        for k in (0..n).take_while(|_| !self.target.pieces().is_empty()) {
            (0..n).for_each(|j| axis[j] = f64::from(j == k));
            self.norm.shape(factor, &mut axis[..n]);
            self.target.encode(&axis[..n], rates);
            for (rows, barrier) in self.barriers() {
                let (second, third) = derivatives[..2 * rows.len()].split_at_mut(rows.len());
                barrier.derivatives(&values[rows.clone()], &rates[rows.clone()], [second, third], own)?;
                total[rows].iter_mut().zip(&*third).for_each(|(total, third)| *total += third);
            }
        }
        dense::apply_into(out, self.columns.as_ref(), total);
        out.iter_mut().for_each(|entry| *entry /= 2.0);
        Ok(())
    }

    fn apply(
        &self,
        [points, velocities]: [&[f64]; 2],
        [momenta, forces]: [&mut [f64]; 2],
        workspace: &mut [f64],
    ) -> Result<bool, OracleError> {
        let [plain, encoded, weights, shares, norm, room, own, _] = self.layout.split(workspace);
        let (n, length) = (self.dimension(), self.target.length());
        let motions = points.chunks(BATCH * n).zip(velocities.chunks(BATCH * n));
        for ((points, velocities), (momenta, forces)) in
            motions.zip(momenta.chunks_mut(BATCH * n).zip(forces.chunks_mut(BATCH * n)))
        {
            let count = points.len() / n;
            plain[..count * n].copy_from_slice(points);
            plain[count * n..][..count * n].copy_from_slice(velocities);
            dense::multiply(view(encoded, length, 2 * count), self.rows.as_ref(), view(plain, n, 2 * count).rb());
            let ((values, rates), (momentum, force)) =
                (encoded.split_at_mut(count * length), weights.split_at_mut(count * length));
            for first in (0..count * length).step_by(length) {
                let own_rows = first..first + length;
                add_scaled(&mut values[own_rows.clone()], 1.0, self.target.offsets());
                let (motion, out) = (
                    (&values[own_rows.clone()], &rates[own_rows.clone()]),
                    [&mut momentum[own_rows.clone()], &mut force[own_rows]],
                );
                if !self.weigh_rows(motion, out, [shares, norm, room, own])? {
                    return Ok(false);
                }
            }
            dense::multiply(view(plain, n, 2 * count), self.columns.as_ref(), view(weights, length, 2 * count).rb());
            momenta.copy_from_slice(&plain[..count * n]);
            forces.copy_from_slice(&plain[count * n..][..count * n]);
            if self.target.has_function() {
                momenta.iter_mut().zip(velocities).for_each(|(momentum, velocity)| *momentum += velocity);
            }
        }
        Ok(true)
    }
}
