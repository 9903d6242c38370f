//! Exact laws on every kind of body, from the native file or a closure to the draws.

mod common;

use std::f64::consts::PI;
use std::sync::Arc;

use common::{departure, draw, with_walk};
use isotrope::{
    Control, Error, FalseGuarantee, Guarantee, Inspection, Mat, MembershipOracle, Options, Outcome, Polytope, Problem,
    Region, Rounding, SeparationOracle, families,
};
use serde_json::{Value, json};
use statrs::function::beta::beta_reg;

fn problem(file: Value) -> Problem {
    isotrope::parse(&file.to_string()).unwrap()
}

fn norm(x: impl IntoIterator<Item = f64>, p: f64) -> f64 {
    x.into_iter().map(|x| x.abs().powf(p)).sum::<f64>().powf(1.0 / p)
}

/// The law must make each of `uniforms` uniform, and the test must see the first one bent.
fn assert_law(problem: Problem, options: Options, uniforms: impl Fn(&[f64]) -> Vec<f64>) {
    let mut all: Vec<_> = draw(problem, options).points().map(|x| uniforms(&x)).collect();
    assert!(departure(&all) < 1.0, "{}", departure(&all));
    all.iter_mut().for_each(|uniforms| uniforms[0] = uniforms[0].max(0.0).powf(1.6));
    assert!(departure(&all) > 1.0);
}

fn rotation(n: usize) -> Mat<f64> {
    families::rotated_cube(n).matrix().to_matrix()
}

#[test]
fn balls_of_any_norm_and_skewed_ellipsoids() {
    for p in [1.0, 1.5, 2.0, 7.0] {
        let ball = problem(json!({ "body": { "kind": "lp-ball", "p": p, "center": vec![1e6; 12], "radius": 0.5 } }));
        assert_law(ball, Options::default(), |x| {
            let u: Vec<_> = x.iter().map(|x| 2.0 * (x - 1e6)).collect();
            vec![norm(u.clone(), p).powi(12), beta_reg(1.0 / p, 11.0 / p + 1.0, u[3].abs().powf(p))]
        });
    }
    let root = Mat::from_fn(30, 30, |i, j| 10f64.powf(i as f64 / 7.0 - 2.0) * rotation(30)[(i, j)]);
    let ellipsoid = Region::ellipsoid(&[3.0; 30], (root.transpose() * &root).as_ref()).unwrap();
    for rounding in [Rounding::Auto, Rounding::Sampling] {
        assert_law(ellipsoid.clone().into(), Options { rounding, ..Options::default() }, |x| {
            vec![norm(root.row_iter().map(|row| row.iter().zip(x).map(|(a, x)| a * (x - 3.0)).sum()), 2.0).powi(30)]
        });
    }
}

#[test]
fn hulls_that_are_flat_repeated_or_crowded() {
    // A cross-polytope in six dimensions, set into seven, with every vertex twice and a crowd of inner points.
    let lift = |u: Vec<f64>| [&u[..], &[100.0 - u[0] + 2.0 * u[1]]].concat();
    let vertex = |k: usize, size: f64| {
        lift((0..6).map(|j| f64::from(j == k % 6) * size * if k % 12 < 6 { 1.0 } else { -1.0 }).collect())
    };
    let points: Vec<_> =
        (0..24).map(|k| vertex(k, 1.0)).chain((0..500).map(|k| vertex(k % 2, k as f64 / 600.0))).collect();
    assert_law(problem(json!({ "body": { "kind": "v-polytope", "vertices": points } })), Options::default(), |x| {
        assert!((x[6] - lift(x[..6].into())[6]).abs() < 1e-9);
        vec![norm(x[..6].iter().copied(), 1.0).powi(6), beta_reg(1.0, 6.0, x[0].abs())]
    });
    // The axes and the diagonal make a zonotope whose facets limit all coordinates and all their differences.
    let generators: Vec<Vec<_>> = (0..9).map(|i| (0..8).map(|j| f64::from(i == j || i == 8)).collect()).collect();
    for walk in ["billiard", "coordinate"] {
        assert_law(
            problem(json!({ "body": { "kind": "zonotope", "generators": generators } })),
            with_walk(walk),
            |x| {
                let (least, most) =
                    x.iter().fold((0.0, 0.0), |(least, most): (f64, f64), &x| (least.min(x), most.max(x)));
                vec![((most - least) / 2.0).powi(8)]
            },
        );
    }
}

#[test]
fn correlation_matrices_have_beta_marginals() {
    let entry = |(i, j)| json!({ "shape": [5, 5], "rows": [i, j], "cols": [j, i], "values": [1, 1] });
    let matrices: Vec<_> = (0..5).flat_map(|i| (0..i).map(move |j| (i, j))).map(entry).collect();
    let identity: Vec<Vec<_>> = (0..5).map(|i| (0..5).map(|j| u8::from(i == j)).collect()).collect();
    let file = json!({ "body": { "kind": "spectrahedron", "constant": identity, "matrices": matrices } });
    for walk in ["auto", "hit-and-run"] {
        assert_law(problem(file.clone()), with_walk(walk), |x| {
            x.iter().map(|r| beta_reg(2.5, 2.5, (r + 1.0) / 2.0)).collect()
        });
    }
}

#[test]
fn images_slices_and_unions() {
    // A disc in space.
    let disc = json!({ "kind": "affine-image", "matrix": [[2, 0], [0, 1], [1, 1]], "shift": [0, 0, 5], "body": { "kind": "ball" } });
    assert_law(problem(json!({ "body": disc })), Options::default(), |x| {
        assert!((x[2] - 5.0 - x[0] / 2.0 - x[1]).abs() < 1e-9);
        vec![norm([x[0] / 2.0, x[1]], 2.0).powi(2), x[1].atan2(x[0] / 2.0) / (2.0 * PI) + 0.5]
    });
    // A plane cuts a ball far from its centre, and a halfspace takes half of the small ball that is left.
    let slice = json!({ "A_eq": [[1, 0, 0, 0, 0]], "b_eq": [0.9999], "lb": [null, 0, null, null, null], "body": { "kind": "ball" } });
    assert_law(problem(slice), Options::default(), |x| {
        vec![(norm(x[1..].iter().copied(), 2.0).powi(2) / (1.0 - 0.9999f64.powi(2))).powi(2)]
    });
    // Three bars that cross make a star, whose gauge is the least of theirs.
    let bar = |k: usize| json!({ "kind": "box", "lb": -1, "ub": (0..3).map(|j| if j == k { 6 } else { 1 }).collect::<Vec<_>>() });
    let star = json!({ "body": { "kind": "union", "bodies": [bar(0), bar(1), bar(2)] } });
    for walk in ["auto", "ball"] {
        assert_law(problem(star.clone()), with_walk(walk), |x| {
            let gauge =
                |k: usize| (0..3).map(|j| (-x[j]).max(x[j] / if j == k { 6.0 } else { 1.0 })).fold(0.0, f64::max);
            vec![(0..3).map(gauge).fold(9.0, f64::min).powi(3)]
        });
    }
}

#[test]
fn a_box_known_by_membership_is_rounded_from_a_corner_at_a_ratio_of_a_million() {
    const N: usize = 12;
    let turned = rotation(N);
    let shares = move |x: &[f64]| -> Vec<f64> {
        let share = |k: usize| {
            (1.0 + (0..N).map(|j| turned[(k, j)] * x[j]).sum::<f64>()) / (2.0 * 10f64.powf(5.6 * k as f64 / 11.0))
        };
        (0..N).map(share).collect()
    };
    let inside = shares.clone();
    let guarantee = Guarantee::new([0.0; N], 1.0, 1e6);
    let oracle = Arc::new(
        MembershipOracle::new(guarantee, move |x: &[f64]| inside(x).iter().all(|u| (0.0..=1.0).contains(u))).unwrap(),
    );
    let problem = Problem::from(Region::of(oracle.clone()).unwrap());
    assert_law(problem.clone(), Options::default(), &shares);
    assert!(oracle.calls() < 5_000_000, "{}", oracle.calls());

    // In the rounded coordinates, the box's sides are at right angles and √12 long, up to a factor of 2 in any direction.
    let options = Options { seed: Some(1), ..Options::default() };
    let rounding = isotrope::round(&problem, &options, &Control::default()).unwrap().done().unwrap();
    let along = |k: usize| shares(&(0..N).map(|j| rounding.centre[j] + rounding.matrix[(j, k)]).collect::<Vec<_>>());
    let sides = Mat::from_fn(N, N, |i, k| 12f64.sqrt() * (along(k)[i] - shares(&rounding.centre)[i]));
    assert!(rounding.settled && sides.singular_values().unwrap().iter().all(|value| (0.5..2.0).contains(value)));
}

#[test]
fn an_oracle_can_be_cut_away_from_its_start() {
    let mut cap = families::cube(4);
    cap.add_row("height", [(0, 1.0)], 0.9, 0.9).unwrap();
    let guarantee = || Guarantee::new([0.0, 0.5, 0.0, 0.0], 0.1, 2.0);
    let inside = |x: &[f64]| norm(x.iter().copied(), 2.0) <= 1.0;
    let separation = SeparationOracle::new(guarantee(), move |x: &[f64], normal: &mut [f64]| {
        normal.copy_from_slice(x);
        inside(x)
    });
    for body in [
        Region::of(Arc::new(MembershipOracle::new(guarantee(), inside).unwrap())),
        Region::of(Arc::new(separation.unwrap())),
    ] {
        let region = Region::from(cap.clone()).intersection(body.unwrap()).unwrap();
        assert_law(region.into(), Options::default(), |x| {
            vec![(norm(x[1..].iter().copied(), 2.0) / 0.19f64.sqrt()).powi(3)]
        });
    }
}

#[test]
fn false_guarantees_and_failing_oracles_are_errors() {
    let failure = |oracle: MembershipOracle| match isotrope::sample(
        &Region::of(Arc::new(oracle)).unwrap().into(),
        &Options::default(),
        &Control::default(),
    ) {
        Err(Error::Oracle(error)) => error.0,
        other => panic!("{other:?}"),
    };
    let guarantee = || Guarantee::new([0.0; 3], 0.5, 10.0);
    for length in [20.0, f64::INFINITY] {
        let rod = MembershipOracle::new(guarantee(), move |x: &[f64]| {
            (x[0] - x[1]).abs().max(x[2].abs()) <= 1.0 && x[0].abs() <= length
        });
        assert!(matches!(failure(rod.unwrap()).downcast_ref(), Some(FalseGuarantee::BeyondOuterBall(..))));
    }
    let fragile = MembershipOracle::new(guarantee(), |x: &[f64]| {
        if x[0] > 0.9 { Err(std::fmt::Error) } else { Ok(norm(x.iter().copied(), 2.0) <= 1.0) }
    });
    assert!(failure(fragile.unwrap()).is::<std::fmt::Error>());
}

#[test]
fn empty_and_unbounded_bodies_are_outcomes() {
    let ball = |centre: f64| json!({ "kind": "ball", "center": [centre, 0, 0] });
    let parabola = json!({ "kind": "spectrahedron", "constant": [[1, 0], [0, 0]], "matrices": [[[0, 1], [1, 0]], [[0, 0], [0, 1]]] });
    let wedge = json!({ "kind": "v-polytope", "vertices": [[0, 0, 0], [1, 0, 0], [0, 0, 1]], "rays": [[1, 1, 0]] });
    for (file, status) in [
        (json!({ "body": { "kind": "intersection", "bodies": [ball(0.0), ball(2.001)] } }), "empty"),
        (json!({ "body": { "kind": "intersection", "bodies": [ball(0.0), ball(1.999)] } }), "bounded"),
        (json!({ "lb": 0.6, "body": ball(0.0) }), "empty"),
        (json!({ "lb": 0.6, "ub": 0.6, "body": ball(0.0) }), "empty"),
        (json!({ "lb": 0.5, "ub": 0.5, "body": ball(0.0) }), "bounded"),
        (json!({ "body": parabola }), "unbounded"),
        (json!({ "ub": [null, 1e9], "body": parabola }), "bounded"),
        (json!({ "body": wedge }), "unbounded"),
        (json!({ "ub": [null, 50, null], "body": wedge }), "bounded"),
    ] {
        let inspected = match isotrope::inspect(&problem(file.clone()), &Control::default()).unwrap() {
            Inspection::Bounded { findings, .. }
                if problem(file.clone()).region().contains(&findings.point).unwrap() =>
            {
                "bounded"
            }
            Inspection::Empty(_) => "empty",
            Inspection::Unbounded { .. } => "unbounded",
            other => panic!("{other:?}"),
        };
        let sampled = match isotrope::sample(
            &problem(file.clone()),
            &Options { seed: Some(1), ..Options::default() },
            &Control::default(),
        )
        .unwrap()
        {
            Outcome::Empty(_) => "empty",
            Outcome::Unbounded(_) => "unbounded",
            _ => "bounded",
        };
        assert_eq!((inspected, sampled), (status, status), "{file}");
    }
}

#[test]
fn the_largest_ellipsoid_of_a_skewed_simplex_is_known() {
    // It has the shape of the covariance, and is √((n + 2) / n) standard deviations wide.
    const N: usize = 9;
    let skew = Mat::from_fn(N, N, |i, j| 10f64.powi(j as i32 / 2) * rotation(N)[(i, j)]);
    let simplex = Region::from(families::simplex(N)).image(skew.as_ref(), &[0.0; N]).unwrap();
    let options = Options { rounding: Rounding::Ellipsoid, ..Options::default() };
    let found = isotrope::round(&simplex.into(), &options, &Control::default()).unwrap().done().unwrap();
    let unskewed = faer::linalg::solvers::Solve::solve(&skew.partial_piv_lu(), &found.matrix);
    let expected = Mat::from_fn(N, N, |i, j| (f64::from(i == j) - 0.1) / 90.0);
    assert!((&unskewed * unskewed.transpose() - expected).norm_max() < 1e-8);
}

#[test]
fn the_largest_ellipsoid_ignores_thousands_of_facets_that_miss_it() {
    // They cut off the far corner of a triangle, so they move the centroid, but not the inscribed circle.
    let mut set = Polytope::free(2).unwrap();
    let sides = (0..3).map(|side| (f64::from(side) * 2.0 * PI / 3.0, 1.0));
    for (angle, distance) in sides.chain((1..3000).map(|i| (f64::from(i) / 1500.0, 1.001))) {
        set.add_row("", [(0, angle.cos()), (1, angle.sin())], f64::NEG_INFINITY, distance).unwrap();
    }
    let options = Options { rounding: Rounding::Ellipsoid, ..Options::default() };
    let found = isotrope::round(&set.into(), &options, &Control::default()).unwrap().done().unwrap();
    assert!((&found.matrix * found.matrix.transpose() - Mat::<f64>::identity(2, 2)).norm_max() < 1e-6);
}
