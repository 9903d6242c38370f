//! Geodesics, curvature and densities against closed forms and known values.

use std::sync::Arc;

use faer::{Mat, mat};
use isotrope_linalg_kernels::gauss_legendre;
use isotrope_oracles::{
    BarrierOracle, Factor, Guarantee, Law, OracleError, Polytope, Region, Target, Transform, families,
};
use isotrope_riemannian::{BarrierMetric, GeodesicWalk, Manifold, Metric, Parameters, Weighting};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const HERE: [f64; 2] = [0.0; 2];
const V: [f64; 2] = [0.25, -0.1];

fn triangle() -> Target {
    Target::around(&families::simplex(2).into(), &[0.2, 0.3])
}

fn log_barrier(target: &Target) -> BarrierMetric<'_> {
    BarrierMetric::new(target, Weighting::Dikin)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance), "{found:?}, not {expected:?}");
}

/// The distance from 0 in `(-1, 1)`, whose metric is `1 / (1 + x)² + 1 / (1 - x)²`.
fn interval_distance(x: f64) -> f64 {
    2.0 * (2f64.sqrt() * x / (1.0 + x * x).sqrt()).atanh() - 2f64.sqrt() * x.asinh()
}

#[test]
fn the_triangle_has_its_known_values() {
    let triangle = triangle();
    let metric = log_barrier(&triangle);
    let manifold = Manifold::new(&metric);
    let end = manifold.exponential(&HERE, &V).unwrap();
    assert_close(
        &[&end.point[..], &end.velocity].concat(),
        &[0.352_221_294_8, -0.122_415_702_5, 0.369_660_556_8, -0.125_094_622_6],
        1e-9,
    );
    assert_close(&manifold.drift(&HERE, &[0.0; 2]).unwrap(), &[0.118_005_540_2, 0.091_828_254_8], 1e-9);
    let back = end.velocity.iter().map(|v| -v).collect::<Vec<_>>();
    let spreading =
        [manifold.jacobi(&HERE, &V), manifold.jacobi(&end.point, &back)].map(|fields| fields.unwrap().determinant());
    assert_close(&spreading, &[0.924_434_360_3; 2], 1e-9);
    let density = manifold.one_step_density(&HERE, &V, 0.5, &[0.0; 2]).unwrap().1;
    assert_close(&[manifold.ricci(&HERE, &V).unwrap(), density], &[0.366_401_200_4, 0.696_620_185], 1e-9);
}

#[test]
fn the_walks_ratio_is_known_and_is_that_of_the_one_step_densities() {
    for (slope, expected) in [([0.0, 0.0], 0.050_760_620_4), ([1.0, 2.0], 0.000_572_334_0)] {
        let mut law = Law::uniform_on(&families::simplex(2).into());
        (0..2).for_each(|k| law.factors[1 + k] = law.factors[1 + k].and(Factor { slope: slope[k], ..Factor::FREE }));
        let target = Target::new(&law, Transform::uniform(vec![0.2, 0.3], 1.0));
        let ratio = |weighting, pieces| {
            GeodesicWalk::new(&target, BarrierMetric::new(&target, weighting))
                .log_ratio(&HERE, &V, 0.5, pieces)
                .unwrap()
                .unwrap()
        };
        assert_close(&[ratio(Weighting::Dikin, 12)], &[expected], 3e-9);
        assert_close(&[ratio(Weighting::Dikin, 3)], &[expected], 1e-6);
        for (weighting, tolerance) in [(Weighting::Dikin, 3e-9), (Weighting::LEE_SIDFORD, 1e-5)] {
            let metric = BarrierMetric::new(&target, weighting);
            let (end, forth) = Manifold::new(&metric).one_step_density(&HERE, &V, 0.5, &slope).unwrap();
            let back = Manifold::new(&metric)
                .one_step_density(&end.point, &[-end.velocity[0], -end.velocity[1]], 0.5, &slope)
                .unwrap()
                .1;
            assert_close(
                &[back - forth - slope[0] * end.point[0] - slope[1] * end.point[1]],
                &[ratio(weighting, 12)],
                tolerance,
            );
        }
    }
}

#[test]
fn the_one_step_density_integrates_to_one() {
    // The integral is over the ends, whose area comes from differences of the exponential map and not from Jacobi fields.
    let (triangle, h) = (triangle(), 0.05);
    let metric = log_barrier(&triangle);
    let (manifold, rule) = (Manifold::new(&metric), gauss_legendre(26));
    let mut mass = 0.0;
    for ((a, first), (b, second)) in rule.iter().flat_map(|a| rule.iter().map(move |b| (a, b))) {
        let (v, step) = ([0.25 * a, 0.35 * b], 1e-6);
        let (end, log_density) = manifold.one_step_density(&HERE, &v, h, &[0.0; 2]).unwrap();
        let moved = [[v[0] + step, v[1]], [v[0], v[1] + step]].map(|v| manifold.exponential(&HERE, &v).unwrap().point);
        let area = Mat::from_fn(2, 2, |i, j| (moved[j][i] - end.point[i]) / step).determinant().abs();
        mass += 0.25 * first * 0.35 * second * area * log_density.exp();
    }
    assert_close(&[mass], &[1.0], 1e-5);
}

#[test]
fn the_cone_of_matrices_has_exponential_geodesics() {
    // From the identity, the geodesic with a symmetric velocity V is exp(t V).
    let entries = [mat![[1.0, 0.0], [0.0, 0.0]], mat![[0.0, 1.0], [1.0, 0.0]], mat![[0.0, 0.0], [0.0, 1.0]]];
    let cone = Target::around(&Region::spectrahedron(Mat::identity(2, 2).as_ref(), &entries).unwrap(), &[0.0; 3]);
    let metric = log_barrier(&cone);
    let (manifold, (a, b)) = (Manifold::new(&metric), (0.3f64, 0.8f64));
    let expected = [a.exp() * b.cosh() - 1.0, a.exp() * b.sinh(), a.exp() * b.cosh() - 1.0];
    assert_close(&manifold.exponential(&[0.0; 3], &[a, b, a]).unwrap().point, &expected, 1e-9);
    // Its Ricci curvature is -|V - tr V / 2|² / 2.
    assert_close(&[manifold.ricci(&[0.0; 3], &[a, b, a]).unwrap()], &[-b * b], 1e-9);
}

#[test]
fn a_users_barrier_gives_the_manifold_of_the_built_in_ball() {
    let hessian = |x: &[f64], out: &mut [f64]| {
        let room = 1.0 - x[0] * x[0] - x[1] * x[1];
        (0..4).for_each(|k| out[k] = 2.0 * f64::from(k % 3 == 0) / room + 4.0 * x[k / 2] * x[k % 2] / (room * room));
        room > 0.0
    };
    let users = Region::of(Arc::new(BarrierOracle::new(Guarantee::new([0.0; 2], 0.5, 1.0), hessian).unwrap())).unwrap();
    let [built_in, users] = [Region::ball(2).unwrap(), users].map(|ball| {
        let ball = Target::around(&ball, &[0.0; 2]);
        let metric = log_barrier(&ball);
        // A diameter has the metric of the interval.
        let radial = Manifold::new(&metric).exponential(&HERE, &[1.5, 0.0]).unwrap().point;
        assert_close(&[interval_distance(radial[0])], &[1.5 * 2f64.sqrt()], 1e-8);
        [
            Manifold::new(&metric).exponential(&[0.5, 0.6], &V).unwrap().point,
            Manifold::new(&metric).drift(&[0.5, 0.6], &HERE).unwrap(),
        ]
        .concat()
    });
    assert_close(&users, &built_in, 1e-8);
}

/// A metric that does not say that it is a Hessian.
struct Plain<'a>(BarrierMetric<'a>);

impl Metric for Plain<'_> {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn is_hessian(&self) -> bool {
        false
    }

    fn workspace_length(&self) -> usize {
        self.0.workspace_length()
    }

    fn work(&self) -> (u64, u64) {
        self.0.work()
    }

    fn factor(&self, x: &[f64], factor: &mut [f64], workspace: &mut [f64]) -> Result<Option<f64>, OracleError> {
        self.0.factor(x, factor, workspace)
    }

    fn volume_gradient(
        &self,
        x: &[f64],
        factor: &[f64],
        out: &mut [f64],
        workspace: &mut [f64],
    ) -> Result<(), OracleError> {
        self.0.volume_gradient(x, factor, out, workspace)
    }

    fn apply(&self, motions: [&[f64]; 2], out: [&mut [f64]; 2], workspace: &mut [f64]) -> Result<bool, OracleError> {
        self.0.apply(motions, out, workspace)
    }
}

#[test]
fn the_formulas_for_any_metric_agree_with_those_for_a_hessian() {
    let triangle = triangle();
    let metric = Plain(log_barrier(&triangle));
    let found = [
        Manifold::new(&metric).ricci(&HERE, &V).unwrap(),
        Manifold::new(&metric).jacobi(&HERE, &V).unwrap().determinant(),
    ];
    assert_close(&found, &[0.366_401_200_4, 0.924_434_360_3], 1e-5);
}

#[test]
fn the_orthant_has_its_parameters_in_closed_form() {
    // In logarithms the orthant is flat, the drift is the constant (1, ..., 1), and ln det g is linear.
    let orthant = Target::around(&Polytope::unnamed([(0.0, f64::INFINITY); 9]).unwrap().into(), &[1.0; 9]);
    let found = Parameters::at_points(&log_barrier(&orthant), &vec![vec![0.0; 9]; 5], 0.1, 1).unwrap();
    assert_close(&[found.d0.median, found.d0.largest], &[3.0; 2], 1e-9);
    assert_close(&[found.d1, found.d2, found.g1, found.r1, found.r2].map(|seen| seen.largest), &[0.0; 5], 1e-4);
    assert!((0.5f64.sqrt()..=3.0).contains(&found.g2.largest));
}

#[test]
fn the_parameters_of_the_triangle_match_their_formulas() {
    // So short a step leaves the point where it is, and the velocity is of unit length but for its own noise.
    let triangle = triangle();
    let found = Parameters::at_points(&log_barrier(&triangle), &[HERE.into()], 1e-14, 1).unwrap();
    let b = mat![[-5.0, 0.0], [0.0, -1.0 / 0.3], [2.0, 2.0]];
    let q = b.qr().compute_thin_Q();
    let p: Mat<f64> = &q * q.transpose();
    let scores = p.diagonal().column_vector();
    let moved = -(&p * scores);
    let middle = Mat::from_fn(3, 3, |i, j| f64::from(i == j) * (3.0 * scores[i] + moved[i]) - 2.0 * p[(i, j)].powi(2));
    let d2 = (q.transpose() * middle * &q).singular_values().unwrap()[0];
    assert_close(&[found.d0.largest, found.d2.largest], &[moved.norm_l2(), d2], 1e-5);

    let simplex = Target::around(&families::simplex(12).into(), &[1.0 / 13.0; 12]);
    let found = Parameters::of_target(&simplex, Weighting::Dikin, 12f64.powf(-0.75), 10, 1).unwrap();
    assert!(found.d0.largest <= 13f64.sqrt() && found.g2.largest <= 13f64.sqrt() && found.r1.median > 0.0);
    assert!((0.01..1.0).contains(&found.step_size()) && found.mixing_bound() > 1.0 / found.step_size(), "{found:?}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn geodesics_of_boxes_and_orthants_have_closed_forms(motions in prop::collection::vec((-0.99..0.99f64, -2.0..2.0f64, any::<bool>()), 1..6)) {
        let sides = motions.iter().map(|motion| (-1.0, if motion.2 { 1.0 } else { f64::INFINITY }));
        let target = Target::around(&Polytope::unnamed(sides).unwrap().into(), &vec![0.0; motions.len()]);
        let unit = |&(x, _, closed): &(f64, f64, bool)| ((1.0 + x).powi(-2) + f64::from(closed) * (1.0 - x).powi(-2)).sqrt().recip();
        let (x, v): (Vec<_>, Vec<_>) = motions.iter().map(|motion| (motion.0, motion.1 * unit(motion))).unzip();
        let metric = log_barrier(&target);
        for (time, at) in (1..).zip(Manifold::new(&metric).geodesic(&x, &v, 2).unwrap()) {
            for (&(start, speed, closed), &end) in motions.iter().zip(&at.point) {
                let distance = if closed { interval_distance } else { f64::ln_1p };
                prop_assert!((distance(end) - distance(start) - speed * f64::from(time) / 2.0).abs() < 1e-9);
            }
        }
        prop_assert!(Manifold::new(&metric).curvature(&x, &v).unwrap().norm_max() < 1e-8);
    }

    #[test]
    fn every_weighting_keeps_speed_and_transports_lengths(v in prop::array::uniform3(-0.4..0.4f64), which in 0..4usize) {
        let target = Target::around(&families::random(3, 14).into(), &[0.1, 0.2, -0.1]);
        let metric = BarrierMetric::new(&target, [Weighting::Dikin, Weighting::Vaidya, Weighting::JOHN, Weighting::LEE_SIDFORD][which]);
        let (manifold, x, u) = (Manifold::new(&metric), [0.0; 3], [0.3, -0.2, 0.5]);
        let (end, carried) = manifold.transport(&x, &v, Mat::from_fn(3, 2, |i, j| [u, v][j][i]).as_ref()).unwrap();
        let [before, after] = [[(&x[..], &u[..]), (&x, &v)], [(&end.point, carried.col_as_slice(0)), (&end.point, &end.velocity)]]
            .map(|both| both.map(|(x, v)| manifold.norm(x, v).unwrap()));
        assert_close(&after, &before, 1e-6);
        assert_close(carried.col_as_slice(1), &end.velocity, 1e-6);
    }
}
