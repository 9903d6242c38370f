//! The geometry of a metric, to a tolerance: geodesics, transport, curvature and Jacobi fields.
//!
//! These are instruments for study. They allocate and control their error, where the walk does neither.

use faer::linalg::solvers::Solve;
use faer::{Col, ColRef, Mat, MatRef};
use isotrope_linalg_kernels::{Lanes, dense};

use crate::{Collocation, Metric, OdeError, Steps, factor_view};

const NODES: usize = 5;
/// The error of a step: on a Hessian manifold, and where the connection comes from differences.
const TOLERANCE: (f64, f64) = (1e-11, 1e-7);
/// The step of those differences in the local norm, and of the differences of those.
const DIFFERENCE: (f64, f64) = (1e-4, 1e-3);

/// A point of a geodesic.
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    /// Where it is.
    pub point: Vec<f64>,
    /// Its velocity.
    pub velocity: Vec<f64>,
}

/// A metric with a way to solve its equations. Every geodesic starts at a point `x` with a velocity `v`.
///
/// # Panics
/// Every method panics on a vector of another length than the dimension.
pub struct Manifold<'a> {
    metric: &'a dyn Metric,
    method: Collocation,
    steps: Steps,
}

/// The metric at one point.
pub(crate) struct Local {
    pub point: Col<f64>,
    /// `L`, with `g = L Lᵀ`.
    pub factor: Mat<f64>,
    /// `L⁻ᵀ`, whose columns are orthonormal.
    pub frame: Mat<f64>,
    half_log_det: f64,
}

impl Local {
    /// `g⁻¹ covectors`.
    pub fn raise(&self, covectors: MatRef<'_, f64>) -> Mat<f64> {
        &self.frame * (self.frame.transpose() * covectors)
    }

    pub fn norm(&self, vector: ColRef<'_, f64>) -> f64 {
        (self.factor.transpose() * vector).norm_l2()
    }
}

pub(crate) fn list(column: ColRef<'_, f64>) -> Vec<f64> {
    column.iter().copied().collect()
}

/// Where a geodesic ends, with the vectors that it has carried along.
struct Ending {
    at: Local,
    velocity: Col<f64>,
    carried: Mat<f64>,
    jacobi: Mat<f64>,
}

impl<'a> Manifold<'a> {
    /// With error control, to about ten digits; to six if the metric is no Hessian.
    pub fn new(metric: &'a dyn Metric) -> Self {
        let tolerance = if metric.is_hessian() { TOLERANCE.0 } else { TOLERANCE.1 };
        Self::with_solver(metric, Collocation::with_nodes(NODES), Steps::Tolerance(tolerance))
    }

    /// With any method and steps.
    pub fn with_solver(metric: &'a dyn Metric, method: Collocation, steps: Steps) -> Self {
        Self { metric, method, steps }
    }

    /// The metric at `x`, with the gradient of `ln det g / 2` if there is room for it.
    pub(crate) fn local(&self, x: ColRef<'_, f64>, gradient: Option<&mut [f64]>) -> Result<Local, OdeError> {
        let (n, point) = (self.metric.dimension(), list(x));
        assert_eq!(point.len(), n, "a point must have the manifold's dimension");
        let [mut numbers, mut workspace] =
            [Lanes::padded(n).pow(2), self.metric.workspace_length()].map(|length| Lanes::filled(length, 0.0));
        let half_log_det =
            self.metric.factor(&point, &mut numbers, &mut workspace)?.ok_or(OdeError::LeftDomain(0.0))?;
        gradient.map(|out| self.metric.volume_gradient(&point, &numbers, out, &mut workspace)).transpose()?;
        let lower = factor_view(&mut numbers, n);
        let factor = Mat::from_fn(n, n, |i, j| if i >= j { lower[(i, j)] } else { 0.0 });
        Ok(Local {
            point: x.to_owned(),
            frame: dense::invert_lower(factor.as_ref()).transpose().to_owned(),
            factor,
            half_log_det,
        })
    }

    /// The forces `∇(vᵀ g v) / 2` of the velocities in the columns.
    fn forces(&self, at: &Local, velocities: MatRef<'_, f64>) -> Result<Mat<f64>, OdeError> {
        let (n, count) = velocities.shape();
        let (points, velocities) =
            (list(at.point.as_ref()).repeat(count), Vec::from_iter(velocities.col_iter().flat_map(list)));
        let (mut momenta, mut forces) = (points.clone(), points.clone());
        let mut workspace = Lanes::filled(self.metric.workspace_length(), 0.0);
        let inside = self.metric.apply([&points, &velocities], [&mut momenta, &mut forces], &mut workspace)?;
        inside.then(|| MatRef::from_column_major_slice(&forces, n, count).to_owned()).ok_or(OdeError::LeftDomain(0.0))
    }

    /// The derivative of something along `direction`, by central differences of the given local length.
    pub(crate) fn derivative(
        &self,
        at: &Local,
        (direction, length): (ColRef<'_, f64>, f64),
        of: impl Fn(&Local) -> Result<Mat<f64>, OdeError>,
    ) -> Result<Mat<f64>, OdeError> {
        let step = length / at.norm(direction).max(1e-100);
        let [ahead, behind] = [step, -step].map(|step| of(&self.local((&at.point + direction * step).as_ref(), None)?));
        Ok((ahead? - behind?) / (2.0 * step))
    }

    /// The matrix of `u ↦ Γ(u, v)`.
    pub(crate) fn connection(&self, at: &Local, v: ColRef<'_, f64>) -> Result<Mat<f64>, OdeError> {
        // Polarization gives `∇(uᵀ g v)` for each `u` of the frame. With `v` of unit length, nothing cancels.
        let (n, speed) = (v.nrows(), at.norm(v).max(1e-100));
        let forces = self.forces(
            at,
            Mat::from_fn(n, 2 * n, |i, j| at.frame[(i, j % n)] + if j < n { v[i] } else { -v[i] } / speed).as_ref(),
        )?;
        let gradients = (forces.subcols(0, n) - forces.subcols(n, n)) * (speed / 2.0) * at.factor.transpose();
        if self.metric.is_hessian() {
            return Ok(at.raise(gradients.as_ref()) / 2.0);
        }
        let change = self.derivative(at, (v, DIFFERENCE.0), |near| Ok(&near.factor * near.factor.transpose()))?;
        Ok(at.raise((gradients.transpose() + change - &gradients).as_ref()) / 2.0)
    }

    /// The matrix of `u ↦ R(u, v) v`.
    pub(crate) fn tidal(&self, at: &Local, v: ColRef<'_, f64>) -> Result<Mat<f64>, OdeError> {
        let along = self.connection(at, v)?;
        let commutator = &along * &along - self.connection(at, (&along * v).as_ref())?;
        if self.metric.is_hessian() {
            return Ok(commutator);
        }
        let mut changes = Mat::zeros(v.nrows(), v.nrows());
        for (axis, mut change) in at.frame.col_iter().zip(changes.col_iter_mut()) {
            change.copy_from(
                self.derivative(at, (axis, DIFFERENCE.1), |near| Ok(self.connection(near, v)? * v.as_mat()))?.col(0),
            );
        }
        Ok(changes * at.factor.transpose()
            - self.derivative(at, (v, DIFFERENCE.1), |near| self.connection(near, v))?
            - commutator)
    }

    /// Follows a geodesic for the time 1 and carries vectors along. With `jacobi` those must be the frame at the start.
    fn follow(
        &self,
        start: &Local,
        v: ColRef<'_, f64>,
        carried: MatRef<'_, f64>,
        jacobi: bool,
    ) -> Result<Ending, OdeError> {
        // The columns of the state are the move, the momentum, the vectors, Ψ and Ψ', all in the frame of the start.
        let (n, count, fields) = (v.nrows(), carried.ncols(), if jacobi { v.nrows() } else { 0 });
        let mut state = Mat::zeros(n, 2 + count + 2 * fields);
        state.col_mut(1).copy_from(start.factor.transpose() * v);
        state.subcols_mut(2, count).copy_from(start.factor.transpose() * carried);
        (0..fields).for_each(|k| state[(k, 2 + count + fields + k)] = 1.0);
        let unpack = |numbers: &[f64]| {
            let state = MatRef::from_column_major_slice(numbers, n, numbers.len() / n);
            let at = self.local((&start.point + &start.frame * state.col(0)).as_ref(), None)?;
            let velocity = at.raise((&start.factor * state.col(1)).as_mat()).col(0).to_owned();
            Ok(Ending {
                at,
                velocity,
                carried: &start.frame * state.subcols(2, count),
                jacobi: state.get(.., 2 + count..).to_owned(),
            })
        };
        let slope = |numbers: &[f64], out: &mut [f64]| {
            let Ending { at, velocity, carried, jacobi } = unpack(numbers)?;
            let mut out = faer::MatMut::from_column_major_slice_mut(out, n, numbers.len() / n);
            out.as_mut().col_mut(0).copy_from(start.factor.transpose() * &velocity);
            out.as_mut().subcols_mut(1, 1).copy_from(start.frame.transpose() * self.forces(&at, velocity.as_mat())?);
            if count > 0 {
                out.as_mut()
                    .subcols_mut(2, count)
                    .copy_from(-(start.factor.transpose() * self.connection(&at, velocity.as_ref())? * &carried));
            }
            if fields > 0 {
                let pull = carried.partial_piv_lu().solve(self.tidal(&at, velocity.as_ref())? * &carried);
                out.as_mut().subcols_mut(2 + count, n).copy_from(jacobi.subcols(n, n));
                out.as_mut().subcols_mut(2 + count + n, n).copy_from(-(pull * jacobi.subcols(0, n)));
            }
            Ok(())
        };
        let defined = |_: f64, numbers: &[f64], out: &mut [f64]| match slope(numbers, out) {
            Err(OdeError::Oracle(error)) => Err(error.0),
            outcome => Ok(outcome.is_ok()),
        };
        let mut numbers = Vec::from_iter(state.col_iter().flat_map(list));
        self.method.solve(defined, &mut numbers, (0.0, 1.0), self.steps)?;
        unpack(&numbers)
    }

    fn at(&self, x: &[f64]) -> Result<Local, OdeError> {
        self.local(ColRef::from_slice(x), None)
    }

    /// The length of `v` at `x`.
    pub fn norm(&self, x: &[f64], v: &[f64]) -> Result<f64, OdeError> {
        Ok(self.at(x)?.norm(ColRef::from_slice(v)))
    }

    /// The exponential map: where the geodesic is at the time 1.
    pub fn exponential(&self, x: &[f64], v: &[f64]) -> Result<Motion, OdeError> {
        Ok(self.transport(x, v, Mat::zeros(x.len(), 0).as_ref())?.0)
    }

    /// The geodesic at the given number of equally spaced times, up to 1.
    pub fn geodesic(&self, x: &[f64], v: &[f64], times: usize) -> Result<Vec<Motion>, OdeError> {
        let scaled = |vector: &[f64], scale: f64| vector.iter().map(|entry| entry * scale).collect::<Vec<_>>();
        let mut last = Motion { point: x.into(), velocity: scaled(v, 1.0 / times as f64) };
        let next = |_| {
            last = self.exponential(&last.point, &last.velocity)?;
            Ok(Motion { point: last.point.clone(), velocity: scaled(&last.velocity, times as f64) })
        };
        (0..times).map(next).collect()
    }

    /// The end of the geodesic, and the columns of `vectors` after parallel transport to it.
    pub fn transport(&self, x: &[f64], v: &[f64], vectors: MatRef<'_, f64>) -> Result<(Motion, Mat<f64>), OdeError> {
        let end = self.follow(&self.at(x)?, ColRef::from_slice(v), vectors, false)?;
        Ok((Motion { point: list(end.at.point.as_ref()), velocity: list(end.velocity.as_ref()) }, end.carried))
    }

    /// The symmetric matrix `M` with `uᵀ M u = ⟨R(u, v) v, u⟩`.
    pub fn curvature(&self, x: &[f64], v: &[f64]) -> Result<Mat<f64>, OdeError> {
        let at = self.at(x)?;
        Ok(&at.factor * (at.factor.transpose() * self.tidal(&at, ColRef::from_slice(v))?))
    }

    /// The Ricci curvature along `v`: the trace of `g⁻¹ M`.
    pub fn ricci(&self, x: &[f64], v: &[f64]) -> Result<f64, OdeError> {
        Ok(self.tidal(&self.at(x)?, ColRef::from_slice(v))?.diagonal().column_vector().sum())
    }

    /// The Jacobi fields that start at 0, at the time 1: the derivative of the exponential map by `v`. It is taken in
    /// an orthonormal frame at `x`, the columns of `L⁻ᵀ` for `g = L Lᵀ`, and in that frame's transport at the end.
    pub fn jacobi(&self, x: &[f64], v: &[f64]) -> Result<Mat<f64>, OdeError> {
        let at = self.at(x)?;
        Ok(self.follow(&at, ColRef::from_slice(v), at.frame.as_ref(), true)?.jacobi.subcols(0, x.len()).to_owned())
    }

    /// The drift `μ = -g⁻¹ (∇ ln det g / 2 + ∇f)` that makes Brownian motion keep the density `exp(-f)`.
    pub fn drift(&self, x: &[f64], gradient: &[f64]) -> Result<Vec<f64>, OdeError> {
        let mut volume = vec![0.0; x.len()];
        let at = self.local(ColRef::from_slice(x), Some(&mut volume))?;
        Ok(list(at.raise((-(ColRef::from_slice(&volume) + ColRef::from_slice(gradient))).as_mat()).col(0)))
    }

    /// The end of the geodesic, and the logarithm of the density with which the geodesic walk proposes it by way of `v`.
    /// The walk has the step size `h`, and `gradient` is `∇f(x)`. Where several geodesics join two points, their
    /// densities add up.
    pub fn one_step_density(&self, x: &[f64], v: &[f64], h: f64, gradient: &[f64]) -> Result<(Motion, f64), OdeError> {
        let (at, v, n) = (self.at(x)?, ColRef::from_slice(v), x.len());
        let noise = at.norm((v - ColRef::from_slice(&self.drift(x, gradient)?) * (h / 2.0)).as_ref());
        let end = self.follow(&at, v, at.frame.as_ref(), true)?;
        let spreading: f64 = end
            .jacobi
            .subcols(0, n)
            .qr()
            .thin_R()
            .diagonal()
            .column_vector()
            .iter()
            .map(|pivot| pivot.abs().ln())
            .sum();
        let log_density = end.at.half_log_det
            - spreading
            - n as f64 / 2.0 * (std::f64::consts::TAU * h).ln()
            - noise * noise / (2.0 * h);
        Ok((Motion { point: list(end.at.point.as_ref()), velocity: list(end.velocity.as_ref()) }, log_density))
    }
}
