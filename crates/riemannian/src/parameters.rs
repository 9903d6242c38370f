//! The seven parameters of the geodesic walk's mixing theorem, measured along the walk's own geodesics.
//!
//! **Reference.** Lee and Vempala, "Geodesic walks in polytopes", STOC 2017.

use faer::{Col, ColRef, Mat};
use isotrope_oracles::{OracleError, Target};
use isotrope_walks::parts::Weighting;
use isotrope_walks::{Chain, HitAndRun, Walk};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::manifold::{Local, list};
use crate::{BarrierMetric, Manifold, Metric, OdeError};

/// The step of the differences, in the local norm.
const DIFFERENCE: f64 = 1e-3;
/// Halvings that place the end of a chord.
const HALVINGS: usize = 30;

/// What was seen of one parameter. The theorem takes its supremum, for which `largest` is a lower bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The median.
    pub median: f64,
    /// The 90% quantile.
    pub high: f64,
    /// The largest value.
    pub largest: f64,
}

/// The parameters of the uniform law. Derivatives are along geodesics of speed about 1, which the walk follows for
/// the time `√(n h)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    /// The dimension `n`.
    pub dimension: usize,
    /// The length of the drift.
    pub d0: Spread,
    /// The derivative of its square.
    pub d1: Spread,
    /// The norm of its covariant derivative.
    pub d2: Spread,
    /// The third derivative of `ln det g`.
    pub g1: Spread,
    /// The ratio of the metric to Hilbert's.
    pub g2: Spread,
    /// The Frobenius norm of the curvature.
    pub r1: Spread,
    /// The change of the Ricci curvature between neighbouring geodesics.
    pub r2: Spread,
}

impl Parameters {
    /// Measures at about uniform points of a bounded target, which should be rounded and must have the metric.
    pub fn of_target(
        target: &Target,
        weighting: Weighting,
        step_size: f64,
        points: usize,
        seed: u64,
    ) -> Result<Self, OdeError> {
        if !(target.is_uniform() && BarrierMetric::fits(target, weighting)) {
            return Err(
                OracleError("the parameters need the uniform density on a set that has the metric".into()).into()
            );
        }
        let (walk, n) = (HitAndRun::new(target), target.dimension());
        let mut chain = [Chain::new(target.cursor(&vec![0.0; n]), walk.memory(), seed, 1)];
        let mut draw = |steps: usize| {
            walk.steps(&mut chain, walk.first_step_size().unwrap_or(0.0), steps as u64)
                .map(|_| target.point(&chain[0].cursor))
        };
        draw(10 * n * n)?;
        let points = (0..points).map(|_| draw(n * n + 10)).collect::<Result<Vec<_>, _>>()?;
        Self::at_points(&BarrierMetric::new(target, weighting), &points, step_size, seed)
    }

    /// Measures at both ends of one geodesic of the walk from each of the points. There must be at least one.
    pub fn at_points(metric: &dyn Metric, points: &[Vec<f64>], step_size: f64, seed: u64) -> Result<Self, OdeError> {
        if points.is_empty() || !step_size.is_normal() || step_size < 0.0 {
            return Err(OracleError("the parameters need at least one point and a positive step size".into()).into());
        }
        let (manifold, n, mut rng) = (Manifold::new(metric), metric.dimension(), ChaCha8Rng::seed_from_u64(seed));
        let (time, mut seen) = ((n as f64 * step_size).sqrt(), Vec::new());
        for point in points {
            let (at, drift) = (manifold.local(ColRef::from_slice(point), None)?, manifold.drift(point, &vec![0.0; n])?);
            let v = gaussian(&at, &mut rng) * step_size.sqrt() + ColRef::from_slice(&drift) * (step_size / 2.0);
            let end = manifold.exponential(point, &list(v.as_ref()))?;
            for (x, v) in [(point, v.as_ref()), (&end.point, ColRef::from_slice(&end.velocity))] {
                seen.push(measure(
                    &manifold,
                    &manifold.local(ColRef::from_slice(x), None)?,
                    (v / time).as_ref(),
                    time,
                    &mut rng,
                )?);
            }
        }
        let [d0, d1, d2, g1, g2, r1, r2] = std::array::from_fn(|k| {
            let mut values: Vec<_> = seen.iter().map(|all| all[k]).collect();
            values.sort_by(f64::total_cmp);
            Spread {
                median: values[values.len() / 2],
                high: values[values.len() * 9 / 10],
                largest: values[values.len() - 1],
            }
        });
        Ok(Self { dimension: n, d0, d1, d2, g1, g2, r1, r2 })
    }

    /// The step size that the theorem allows for the largest values seen, with its constant taken as 1.
    pub fn step_size(&self) -> f64 {
        let ([d0, d1, d2, g1, r1, r2], n) =
            ([self.d0, self.d1, self.d2, self.g1, self.r1, self.r2].map(|seen| seen.largest), self.dimension as f64);
        let power = |x: f64| x.powf(2.0 / 3.0);
        1.0 / [power(n * d0 * r1), d2, n * r1, n.cbrt() * power(d1), n * power(g1), power(n * r2)]
            .into_iter()
            .fold(0.0, f64::max)
    }

    /// The steps that the theorem then gives for mixing, `G2² / h`.
    pub fn mixing_bound(&self) -> f64 {
        self.g2.largest.powi(2) / self.step_size()
    }
}

fn gaussian(at: &Local, rng: &mut ChaCha8Rng) -> Col<f64> {
    &at.frame * Col::from_fn(at.point.nrows(), |_| rng.sample::<f64, _>(StandardNormal))
}

/// All seven at one point of a geodesic, which is followed for the given `time`.
fn measure(
    manifold: &Manifold<'_>,
    at: &Local,
    v: ColRef<'_, f64>,
    time: f64,
    rng: &mut ChaCha8Rng,
) -> Result<[f64; 7], OdeError> {
    let (n, x) = (v.nrows(), list(at.point.as_ref()));
    let drift_at = |near: &Local| {
        Ok(ColRef::from_slice(&manifold.drift(&list(near.point.as_ref()), &vec![0.0; n])?).as_mat().to_owned())
    };
    let drift = drift_at(at)?;
    let mut change = manifold.connection(at, drift.col(0))? * &at.frame;
    for (axis, mut change) in at.frame.col_iter().zip(change.col_iter_mut()) {
        change += manifold.derivative(at, (axis, DIFFERENCE), drift_at)?.col(0);
    }
    // In the frame, the covariant derivative of the drift gives both its norm and the slope of the drift's square.
    let (change, lower) = (at.factor.transpose() * change, at.factor.transpose());
    let square_slope: f64 = 2.0 * ((lower * drift.col(0)).transpose() * (&change * (lower * v)));

    // The slope of `ln det g` along the geodesic, a short time away.
    let slope = |offset: f64| {
        let near = manifold.exponential(&x, &list((v * offset).as_ref()))?;
        let mut gradient = vec![0.0; n];
        manifold.local(ColRef::from_slice(&near.point), Some(&mut gradient))?;
        Ok::<_, OdeError>(
            2.0 * (ColRef::from_slice(&gradient).transpose()
                * if offset == 0.0 { v.to_owned() } else { ColRef::from_slice(&near.velocity) / offset }),
        )
    };
    let offset = 10.0 * DIFFERENCE;
    let third = (slope(offset)? - 2.0 * slope(0.0)? + slope(-offset)?) / (offset * offset);

    // Ricci curvature on two neighbours: one moved sideways with its velocity transported, and one turned.
    let (ricci, sideways) = (manifold.ricci(&x, &list(v))?, gaussian(at, rng));
    let sideways = &sideways * (DIFFERENCE / at.norm(sideways.as_ref()));
    let (moved, transported) = manifold.transport(&x, &list(sideways.as_ref()), v.as_mat())?;
    let neighbours = [
        (manifold.ricci(&moved.point, &list(transported.col(0)))?, 1.0),
        (manifold.ricci(&x, &list((v + sideways).as_ref()))?, time),
    ];
    let ricci_change = neighbours.map(|(near, weight)| (near - ricci).abs() / (weight * DIFFERENCE));

    let curvature: Mat<f64> = lower * manifold.tidal(at, v)? * &at.frame;
    Ok([
        at.norm(drift.col(0)),
        square_slope.abs(),
        change.singular_values().map_or(f64::NAN, |values| values[0]),
        third.abs(),
        at.norm(v) / (1.0 / reach(manifold, at, v)? + 1.0 / reach(manifold, at, (-v).as_ref())?),
        curvature.norm_l2(),
        ricci_change[0].max(ricci_change[1]),
    ])
}

/// How many times `direction` fits between the point and the boundary.
fn reach(manifold: &Manifold<'_>, at: &Local, direction: ColRef<'_, f64>) -> Result<f64, OdeError> {
    let (mut inside, mut outside) = (0.0, f64::INFINITY);
    for _ in 0..HALVINGS {
        let next = if outside.is_finite() { outside.midpoint(inside) } else { 1.0 + 4.0 * inside };
        match manifold.local((&at.point + direction * next).as_ref(), None) {
            Ok(_) => inside = next,
            Err(OdeError::LeftDomain(_)) => outside = next,
            Err(error) => return Err(error),
        }
    }
    Ok(inside)
}
