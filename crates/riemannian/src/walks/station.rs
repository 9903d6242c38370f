//! What both walks know about the two ends of a step.

use faer::MatRef;
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{Lanes, small};
use isotrope_oracles::{OracleError, Target};
use isotrope_walks::Fit;
use isotrope_walks::parts::{Layout, Weighting};

use crate::{BarrierMetric, Metric};

/// The drift needs the density's gradient.
pub(super) fn fit(target: &Target, weighting: Weighting) -> Fit {
    Fit::able_if(BarrierMetric::fits(target, weighting) && target.has_gradient())
}

/// The metric and the density at one point, in a chain's memory.
pub(super) struct Station<'m> {
    pub point: &'m mut [f64],
    /// `∇ ln det g / 2` plus a share of `∇f`: the drift is `-g⁻¹` times this.
    pub pull: &'m mut [f64],
    factor: &'m mut [f64],
    /// `ln det g / 2`, the energy, and 1 once those are known.
    scalars: &'m mut [f64],
}

impl Station<'_> {
    pub fn half_log_det(&self) -> f64 {
        self.scalars[0]
    }

    pub fn energy(&self) -> f64 {
        self.scalars[1]
    }

    fn lower(&self) -> MatRef<'_, f64> {
        let n = self.point.len();
        MatRef::from_column_major_slice_with_stride(self.factor, n, n, Lanes::padded(n))
    }

    /// Replaces a covector `p` by `L⁻¹ p`, which has its local length.
    pub fn whiten(&self, vector: &mut [f64]) {
        small::solve_lower(self.lower(), small::view(vector, self.point.len(), 1));
    }

    /// Replaces `ξ` by the vector `L⁻ᵀ ξ`, which has its length locally.
    pub fn shape(&self, vector: &mut [f64]) {
        small::solve_lower_transposed(self.lower(), small::view(vector, self.point.len(), 1));
    }

    /// Replaces a vector `v` by `Lᵀ v`, which has its local length.
    pub fn unshape(&self, vector: &mut [f64]) {
        for j in 0..vector.len() {
            vector[j] = dot(&self.factor[j * Lanes::padded(vector.len()) + j..], &vector[j..]);
        }
    }

    /// Replaces `ξ` by the covector `L ξ`.
    pub fn unwhiten(&self, vector: &mut [f64]) {
        for j in (0..vector.len()).rev() {
            let (column, value) = (&self.factor[j * Lanes::padded(vector.len()) + j..], std::mem::take(&mut vector[j]));
            vector[j..].iter_mut().zip(column).for_each(|(entry, a)| *entry += a * value);
        }
    }
}

/// A target with its metric.
pub(super) struct Stations<'a> {
    pub target: &'a Target,
    pub metric: Box<dyn Metric + 'a>,
    /// The share of the density's gradient in the pull.
    share: f64,
    station: Layout<4>,
    /// Row values, a gradient, and the target's scratch memory.
    room: Layout<3>,
}

impl<'a> Stations<'a> {
    pub fn new(target: &'a Target, metric: Box<dyn Metric + 'a>, share: f64) -> Self {
        let n = target.dimension();
        let (station, room) = (
            Layout::new([n, n, Lanes::padded(n).pow(2), 3]),
            Layout::new([target.length(), n, target.scratch_length()]),
        );
        Self { target, metric, share, station, room }
    }

    /// The lengths of two stations, of the room for surveying one, and of the metric's workspace.
    pub fn lengths(&self) -> [usize; 3] {
        [2 * self.station.length(), self.room.length(), self.metric.workspace_length()]
    }

    /// The station of the chain's row `values`, and a spare one. The memory's position says which is which.
    pub fn split<'m>(
        &self,
        both: &'m mut [f64],
        (values, position): (&[f64], usize),
        [room, own]: [&mut [f64]; 2],
    ) -> Result<[Station<'m>; 2], OracleError> {
        let (n, (first, second)) = (self.target.dimension(), both.split_at_mut(self.station.length()));
        let [mut here, there] = if position == 0 { [first, second] } else { [second, first] }.map(|numbers| {
            let [point, pull, factor, scalars] = self.station.split(numbers);
            Station { point: &mut point[..n], pull: &mut pull[..n], factor, scalars }
        });
        if here.scalars[2] == 0.0 {
            self.target.locate(values, here.point, self.room.split(room)[2]);
            if !self.survey(&mut here, [room, own])? {
                return Err(OracleError("the metric is not positive definite at a chain's start".into()));
            }
        }
        Ok([here, there])
    }

    /// Works out all else about a station from its point. False if that is outside.
    pub fn survey(&self, station: &mut Station<'_>, [room, own]: [&mut [f64]; 2]) -> Result<bool, OracleError> {
        let [values, gradient, scratch] = self.room.split(room);
        self.target.place(station.point, values);
        let energy = if values.iter().all(|value| value.is_finite()) {
            self.target.energy(values, scratch)?
        } else {
            f64::INFINITY
        };
        let factored = if energy.is_finite() { self.metric.factor(station.point, station.factor, own)? } else { None };
        let Some(half_log_det) = factored else { return Ok(false) };
        self.metric.volume_gradient(station.point, station.factor, station.pull, own)?;
        if !self.target.is_uniform() {
            self.target.plain_gradient(values, gradient, scratch)?;
            station.pull.iter_mut().zip(&*gradient).for_each(|(pull, slope)| *pull += self.share * slope);
        }
        station.scalars[..3].copy_from_slice(&[half_log_det, energy, 1.0]);
        Ok(true)
    }

    /// The work of a survey.
    pub fn work(&self) -> u64 {
        2 * self.metric.work().0 + self.target.gradient_work() + self.target.energy_work()
    }

    /// Moves a chain to the spare station, which has just been surveyed in this `room`.
    pub fn accept(&self, (values, position): (&mut [f64], &mut usize), room: &mut [f64]) {
        values.copy_from_slice(self.room.split(room)[0]);
        *position = 1 - *position;
    }
}
