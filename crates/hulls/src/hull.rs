//! A hull around the origin as a body.

use std::collections::BTreeSet;

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{Lanes, dense, generic_number};
use isotrope_oracles::{Blueprint, Body, Chords, HullBlueprint, OracleError, Outline, Reflection};

use crate::simplex_method::{Program, Ray, Weights};

/// A chord of an unbounded hull counts as infinite from this many times the distance from the origin on.
const FARTHEST: f64 = 1e4;
/// A point is strictly inside if it stays inside when moved out by this share.
const MARGIN: f64 = 1e-8;

/// Directions for each dimension whose farthest points make a first hull, to drop the points inside it.
const PROBES: usize = 60;
/// In more dimensions, few points of a cloud are inside the hull of the others.
const MOST_PROBED_DIMENSION: usize = 10;

#[derive(Debug)]
pub(crate) struct Hull {
    program: Program,
    outline: Outline,
    blueprint: HullBlueprint,
}

impl Hull {
    /// The first `points` rows are points, and the others rays. Together they have unit covariance.
    pub fn of_points(generators: MatRef<'_, f64>, points: usize) -> Self {
        let lengths = generators.row_iter().map(|point| point.norm_l2());
        let radius = if points == generators.nrows() { lengths.fold(0.0, f64::max) } else { f64::INFINITY };
        let spread = (generators.ncols() as f64 + 2.0).sqrt().recip();
        let kept = if radius.is_finite() { without_inner_points(generators) } else { generators.to_owned() };
        let points = points + kept.nrows() - generators.nrows();
        Self::new(HullBlueprint { generators: kept, points: Some(points), spread, radius })
    }

    /// The rows are half-edges, with unit covariance.
    pub fn of_segments(generators: MatRef<'_, f64>) -> Self {
        let (generators, count) = (generators.to_owned(), generators.nrows() as f64);
        Self::new(HullBlueprint { generators, points: None, spread: (count / 3.0).sqrt(), radius: count })
    }

    pub fn new(blueprint: HullBlueprint) -> Self {
        let HullBlueprint { points, spread, radius, .. } = blueprint;
        let weights = points.map_or(Weights::Symmetric, |points| Weights::Convex { points });
        let program = Program::new(blueprint.generators.as_ref(), weights);
        let outline = Outline { centre: vec![0.0; program.dimension()], spread, radius, isotropic: false };
        Self { program, outline, blueprint }
    }

    /// When `x + t * sign * direction` leaves, if before `horizon`.
    fn exit(&self, x: &[f64], direction: &[f64], sign: f64, horizon: f64, scratch: &mut [f64]) -> Option<f64> {
        let speed = dot(direction, direction).sqrt();
        let end = horizon.min((2.0 * self.outline.radius).min(FARTHEST * (1.0 + dot(x, x).sqrt())) / speed);
        (speed > 0.0).then(|| self.program.shoot(Ray { x, direction, sign }, end, scratch))?
    }
}

/// Drops most of the inner points of a large cloud, which would only slow every query.
fn without_inner_points(points: MatRef<'_, f64>) -> Mat<f64> {
    let (count, n) = points.shape();
    if n > MOST_PROBED_DIMENSION || count <= PROBES * n {
        return points.to_owned();
    }
    let farthest = |probe: usize| {
        let direction: Vec<_> = (0..n).map(|k| generic_number((probe * n + k) as u64) - 1.0).collect();
        dense::apply(points, &direction).into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
    };
    let corners: BTreeSet<_> = (0..PROBES * n).filter_map(farthest).collect();
    let select = |rows: Vec<usize>| Mat::from_fn(rows.len(), n, |i, k| points[(rows[i], k)]);
    let inner =
        Program::new(select(corners.iter().copied().collect()).as_ref(), Weights::Convex { points: corners.len() });
    let mut scratch = Lanes::filled(inner.scratch_length(), 0.0);
    let needed = |i: &usize| {
        corners.contains(i) || !inner.contains(&Vec::from_iter(points.row(*i).iter().copied()), &mut scratch)
    };
    select((0..count).filter(needed).collect())
}

impl Body for Hull {
    fn blueprint(&self) -> Blueprint {
        Blueprint::Hull(self.blueprint.clone())
    }

    fn dimension(&self) -> usize {
        self.program.dimension()
    }

    fn outline(&self) -> Option<Outline> {
        Some(self.outline.clone())
    }

    fn contains(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError> {
        Ok(self.program.contains(x, scratch))
    }

    fn separate(&self, x: &[f64], normal: &mut [f64], scratch: &mut [f64]) -> Result<Option<f64>, OracleError> {
        let ray = Ray { x: &self.outline.centre, direction: x, sign: 1.0 };
        let Some(share) = self.program.shoot(ray, 1.0 + MARGIN, scratch) else { return Ok(None) };
        normal.copy_from_slice(self.program.normal(scratch));
        Ok(Some((dot(normal, x) * (1.0 - share)).max(0.0)))
    }

    fn scratch_length(&self) -> usize {
        self.program.scratch_length()
    }

    fn work(&self) -> u64 {
        self.program.work()
    }

    fn as_chords(&self) -> Option<&dyn Chords> {
        Some(self)
    }

    fn as_reflection(&self) -> Option<&dyn Reflection> {
        Some(self)
    }
}

impl Chords for Hull {
    fn chord(&self, x: &[f64], direction: &[f64], scratch: &mut [f64]) -> Result<(f64, f64), OracleError> {
        let mut end = |sign: f64| sign * self.exit(x, direction, sign, f64::INFINITY, scratch).unwrap_or(f64::INFINITY);
        Ok((end(-1.0), end(1.0)))
    }
}

impl Reflection for Hull {
    fn hit(
        &self,
        x: &[f64],
        velocity: &[f64],
        horizon: f64,
        normal: &mut [f64],
        scratch: &mut [f64],
    ) -> Result<Option<f64>, OracleError> {
        let time = self.exit(x, velocity, 1.0, horizon, scratch);
        normal.copy_from_slice(self.program.normal(scratch));
        Ok(time)
    }
}
