//! Volumes, integrals and moments against exact values.

#[path = "common/known_volumes.rs"]
mod known_volumes;

use std::f64::consts::TAU;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use isotrope::{
    Control, Density, FunctionOracle, Gaussian, Goal, Guarantee, Halt, Mat, Measurement, MembershipOracle, Options,
    Outcome, Polytope, Problem, Progress, Region, Stage, Status, VolumeMethod, VolumeOptions, families,
    vertex_polytope,
};
use known_volumes::{eight_families, family, log_ball, log_factorial};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use statrs::function::erf::erfc;
use statrs::function::gamma::{gamma_lr, ln_gamma};

const INFINITY: f64 = f64::INFINITY;
/// A correct run is farther from the truth, in its own errors, about once in 100,000.
const LIMIT: f64 = 4.5;

fn options(error: f64, seed: u64) -> VolumeOptions {
    VolumeOptions { error, seed: Some(seed), ..VolumeOptions::default() }
}

fn measure(problem: &Problem, options: &VolumeOptions) -> Measurement {
    let found = isotrope::integrate(problem, options, &Control::default()).unwrap().done().unwrap();
    assert!(found.status == Status::Converged && found.estimate.unwrap().std_error <= options.error, "{found:?}");
    found
}

fn score(found: &Measurement, exact: f64) -> f64 {
    found.estimate.map(|estimate| (estimate.log_value - exact) / estimate.std_error).unwrap()
}

/// Checks a run at the error 0.02, which must also tell the truth from a value that is a fifth larger.
#[track_caller]
fn check(problem: impl Into<Problem>, method: VolumeMethod, exact: f64) -> Measurement {
    let found = measure(&problem.into(), &VolumeOptions { method, ..options(0.02, 1) });
    assert!(score(&found, exact).abs() < LIMIT && score(&found, exact + 0.2).abs() > LIMIT, "{found:?}, not {exact}");
    found
}

#[track_caller]
fn check_integral(set: impl Into<Problem>, density: Density, exact: f64) -> Measurement {
    let problem = set.into().with_density(density).unwrap();
    check(problem.clone(), VolumeMethod::GaussianCooling, exact);
    check(problem, VolumeMethod::Auto, exact)
}

#[track_caller]
fn assert_calibrated(scores: &[f64]) {
    let count = scores.len() as f64;
    let calibrated = |change: fn(f64) -> f64| {
        let mean = |of: fn(f64) -> f64| scores.iter().map(|&z| of(change(z))).sum::<f64>() / count;
        (mean(|z| f64::from(z.abs() < 1.96)) - 0.95).abs() < 4.0 * (0.95 * 0.05 / count).sqrt()
            && mean(|z| z).abs() < 4.0 / count.sqrt()
            && (mean(|z| z * z) - 1.0).abs() < 4.0 * (2.0 / count).sqrt()
    };
    assert!(calibrated(|z| z), "{scores:?}");
    assert!(!calibrated(|z| 1.5 * z) && !calibrated(|z| z / 1.5) && !calibrated(|z| z + 0.6));
}

#[test]
fn intervals_cover_the_truth_as_often_as_they_say() {
    let mut scores = Vec::new();
    for (_, problem, exact) in eight_families(25, 5) {
        scores.extend((0..25).map(|seed| score(&measure(&problem, &options(0.1, seed)), exact)));
    }
    assert_calibrated(&scores);
}

/// Independent standard Gaussians of which the first is the smallest of `n + 1`, which has the probability 1 / (n + 1).
fn smallest_first(n: usize, others: usize) -> Problem {
    let (size, centre) = (n + 1 + others, 7.0);
    let mut set = Polytope::free(size).unwrap();
    (1..=n).for_each(|j| set.add_row("", [(0, 1.0), (j, -1.0)], -INFINITY, 0.0).unwrap());
    let gaussian = Gaussian::independent(vec![centre; size], vec![1.0; size]).unwrap();
    Problem::from(set).with_density(Density::Gaussian(gaussian)).unwrap()
}

#[test]
fn tilting_measures_a_gaussian_within_independent_constraints_with_an_honest_error() {
    let mut scores = Vec::new();
    for (n, others) in [(4, 0), (10, 5), (20, 0), (40, 1)] {
        let exact = (n + 1 + others) as f64 * TAU.ln() / 2.0 - (n as f64 + 1.0).ln();
        for found in (0..50).map(|seed| measure(&smallest_first(n, others), &options(0.02, seed))) {
            assert_eq!(found.method, VolumeMethod::Tilting);
            scores.push(score(&found, exact));
        }
    }
    assert_calibrated(&scores);
    check(smallest_first(0, 2), VolumeMethod::Tilting, 1.5 * TAU.ln());
}

#[test]
fn tilting_leaves_to_cooling_what_would_cost_it_digits() {
    let standard = || Density::Gaussian(Gaussian::independent(vec![0.0], vec![1.0]).unwrap());
    let on = |bounds| Polytope::unnamed([bounds]).unwrap();
    let between = TAU.ln() / 2.0 + ((erfc(-1.0 / 2f64.sqrt()) - erfc(2f64.sqrt())) / 2.0).ln();
    for (bounds, method, exact) in [
        ((-1.0, 2.0), VolumeMethod::Tilting, between),
        ((-INFINITY, -20.0), VolumeMethod::Tilting, -200.0 - 20.05f64.ln()),
        ((100.0, INFINITY), VolumeMethod::GaussianCooling, -5000.0 - 100.01f64.ln()),
        ((0.0, 1e-14), VolumeMethod::GaussianCooling, 1e-14f64.ln()),
    ] {
        assert_eq!(check_integral(on(bounds), standard(), exact).method, method);
    }
}

#[test]
fn cooling_and_balls_measure_every_kind_of_body() {
    let n = 6;
    let corners = Mat::from_fn(2 * n, n, |i, j| f64::from(i % n == j) * if i < n { 1.0 } else { -1.0 });
    let arm =
        |long| Polytope::unnamed((0..n).map(|j| if j == long { (-5.0, 5.0) } else { (-1.0, 1.0) })).unwrap().into();
    let pair = |(i, j)| Mat::from_fn(3, 3, |r, c| f64::from((r, c) == (i, j) || (c, r) == (i, j)));
    let correlations = Region::spectrahedron(Mat::identity(3, 3).as_ref(), &[(0, 1), (0, 2), (1, 2)].map(pair));
    let orthant = Polytope::unnamed(vec![(0.0, INFINITY); 12]).unwrap();
    let in_rod = |x: &[f64]| x[0].abs() <= 1000.0 && x[1..].iter().all(|x| x.abs() <= 1.0);
    let rod = MembershipOracle::new(Guarantee::new(vec![0.0; n], 1.0, 1001.0), in_rod).unwrap();
    let (cube, cross) = (family("cube", n).2, family("cross", n).2);
    for (region, exact) in [
        (Ok(families::simplex(12).into()), -log_factorial(12)),
        (vertex_polytope(corners.as_ref(), None), cross),
        (Region::lp_ball(n, 1.0), cross),
        (correlations, (TAU * TAU / 8.0).ln()),
        (Region::ball(12).unwrap().intersection(orthant.into()), log_ball(12) - family("cube", 12).2),
        (Region::union((0..n).map(arm).collect()), cube + (1.0 + 4.0 * n as f64).ln()),
        (Region::of(Arc::new(rod)), cube + 1000f64.ln()),
    ] {
        for method in [VolumeMethod::GaussianCooling, VolumeMethod::Balls] {
            assert_eq!(check(region.clone().unwrap(), method, exact).method, method);
        }
    }
}

#[test]
fn auto_takes_balls_only_for_a_body_that_is_nearly_one() {
    let (_, ball, exact) = family("ball", 1000);
    assert_eq!(check(ball, VolumeMethod::Auto, exact).method, VolumeMethod::Balls);
    let corner = Region::ball(30).unwrap().intersection(Polytope::unnamed(vec![(0.0, 1.0); 30]).unwrap().into());
    let found = check(corner.unwrap(), VolumeMethod::Auto, log_ball(30) - family("cube", 30).2);
    assert_eq!(found.method, VolumeMethod::GaussianCooling);
}

fn exactly() -> VolumeOptions {
    VolumeOptions { method: VolumeMethod::Exact, ..options(1e-5, 1) }
}

/// The points of the unit cube whose coordinates are in the order of each pair.
fn order_polytope(n: usize, pairs: &[(usize, usize)]) -> Polytope {
    let mut set = Polytope::unnamed(vec![(0.0, 1.0); n]).unwrap();
    for &(low, high) in pairs {
        set.add_row("", [(low, 1.0), (high, -1.0)], -INFINITY, 0.0).unwrap();
    }
    set
}

#[test]
fn a_polytope_with_few_vertices_is_measured_exactly() {
    // More than `n` facets meet in the vertices of the last three, and the last has each facet three times.
    let zigzag = order_polytope(7, &[(0, 1), (2, 1), (2, 3), (4, 3), (4, 5), (6, 5)]);
    let repeated = order_polytope(3, &[(0, 1), (1, 2), (0, 2)].repeat(3));
    for (problem, exact) in [
        (family("cube", 1).1, 2f64.ln()),
        (family("rotated-cube", 6).1, family("cube", 6).2),
        (family("simplex", 8).1, -log_factorial(8)),
        (family("birkhoff", 3).1, (9.0f64 / 8.0).ln()),
        (zigzag.into(), 272f64.ln() - log_factorial(7)),
        (repeated.into(), -log_factorial(3)),
    ] {
        let found = measure(&problem, &VolumeOptions { method: VolumeMethod::Auto, ..exactly() });
        assert_eq!((found.method, found.replicas), (VolumeMethod::Exact, 0));
        assert!(
            score(&found, exact).abs() < 1.0 && score(&found, exact + 1e-5).abs() > LIMIT,
            "{found:?}, not {exact}"
        );
    }
}

#[test]
fn the_exact_method_says_what_it_cannot_measure() {
    let weighted = family("cube", 2).1.with_density(Density::Exponential(vec![1.0; 2])).unwrap();
    for (problem, cause) in
        [(family("ball", 2).1, "polytope"), (weighted, "uniform density"), (family("cube", 13).1, "at most 12")]
    {
        let refusal = isotrope::integrate(&problem, &exactly(), &Control::default()).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_flat_set_is_measured_in_its_hull() {
    let mut shares = Polytope::unnamed(vec![(0.0, INFINITY); 20]).unwrap();
    shares.add_row("total", (0..20).map(|j| (j, 1.0)), 1e-30, 1e-30).unwrap();
    let exact = 20f64.ln() / 2.0 - log_factorial(19) + 19.0 * 1e-30f64.ln();
    assert_eq!(check(shares, VolumeMethod::Auto, exact).dimension, 19);

    let disc = Region::ball(2).unwrap().image(isotrope::mat![[3.0, 0.0], [4.0, 0.0], [0.0, 2.0]].as_ref(), &[1.0; 3]);
    assert_eq!(check(disc.unwrap(), VolumeMethod::Auto, log_ball(2) + 10f64.ln()).dimension, 2);

    let point = measure(&Polytope::unnamed([(2.0, 2.0)]).unwrap().into(), &options(0.1, 1));
    assert_eq!((point.dimension, point.estimate.unwrap().log_value), (0, 0.0));
}

#[test]
fn a_gaussian_probability_is_right_down_to_1e_300() {
    let far = Polytope::unnamed(vec![(1.0 + 2.0 * 8.0, INFINITY); 20]).unwrap();
    let exact = 20.0 * (erfc(8.0 / 2f64.sqrt()) / 2.0).ln();
    let gaussian = Gaussian::independent(vec![1.0; 20], vec![2.0; 20]).unwrap();
    let found = check_integral(far, Density::Gaussian(gaussian), exact + 10.0 * (4.0 * TAU).ln());
    let probability = found.probability.unwrap();
    assert!(exact < 1e-300f64.ln() && (probability.log_value - exact).abs() < LIMIT * probability.std_error);

    // With all correlations at a half, each of n + 1 exchangeable numbers is as likely to be the smallest.
    let covariance = Mat::from_fn(15, 15, |i, j| if i == j { 1.0 } else { 0.5 });
    let gaussian = Gaussian::correlated(vec![0.0; 15], covariance.as_ref()).unwrap();
    let exact = (covariance.determinant().ln() + 15.0 * TAU.ln()) / 2.0 - 16f64.ln();
    let found =
        check_integral(Polytope::unnamed(vec![(0.0, INFINITY); 15]).unwrap(), Density::Gaussian(gaussian), exact);
    assert!((found.probability.unwrap().log_value + 16f64.ln()).abs() < LIMIT * found.estimate.unwrap().std_error);
}

#[test]
fn the_standard_densities_have_their_exact_integrals() {
    let rates = Density::Exponential((1..=12).map(f64::from).collect());
    check_integral(Polytope::unnamed(vec![(1.0, INFINITY); 12]).unwrap(), rates, -log_factorial(12) - 78.0);
    let narrow = Gaussian::independent(vec![0.0; 10], vec![0.4; 10]).unwrap();
    let exact = gamma_lr(5.0, 0.5 / 0.16).ln() + 5.0 * (0.16 * TAU).ln();
    check_integral(Region::ball(10).unwrap(), Density::Gaussian(narrow), exact);
    for alpha in [0.2, 4.0] {
        let exact = 6.0 * ln_gamma(alpha) - ln_gamma(6.0 * alpha + 1.0);
        check_integral(families::simplex(6), Density::Dirichlet(vec![alpha; 6]), exact);
    }
}

#[test]
fn a_function_is_integrated_over_all_of_space_with_or_without_its_gradient() {
    let length = |x: &[f64]| x.iter().map(|x| x * x).sum::<f64>().sqrt();
    let cone =
        || FunctionOracle::new(Guarantee::new(vec![0.5; 8], 1.0, 100.0), move |x: &[f64]| 700.0 + length(x)).unwrap();
    let slope = move |x: &[f64], out: &mut [f64]| out.iter_mut().zip(x).for_each(|(out, own)| *out = own / length(x));
    for oracle in [cone(), cone().with_gradient(slope)] {
        let exact = log_ball(8) + log_factorial(8) - 700.0;
        check_integral(Problem::unconstrained(8).unwrap(), Density::Function(Arc::new(oracle)), exact);
    }
    let one_sided = |x: &[f64]| if x.iter().all(|&x| x >= 0.0) { 2.0 * x.iter().sum::<f64>() } else { INFINITY };
    let oracle = FunctionOracle::new(Guarantee::new(vec![1.0; 5], 0.5, 100.0), one_sided).unwrap();
    check_integral(Problem::unconstrained(5).unwrap(), Density::Function(Arc::new(oracle)), -5.0 * 2f64.ln());
}

#[test]
fn empty_and_unbounded_sets_have_no_volume_and_a_volume_ignores_the_density() {
    let volume = |problem: Problem| isotrope::volume(&problem, &options(0.1, 1), &Control::default()).unwrap();
    let weighted =
        |bounds| Problem::from(Polytope::unnamed([bounds]).unwrap()).with_density(Density::Exponential(vec![1.0]));
    assert!(matches!(volume(weighted((1.0, 0.0)).unwrap()), Outcome::Empty(_)));
    assert!(matches!(volume(weighted((0.0, INFINITY)).unwrap()), Outcome::Unbounded(_)));
    assert!(score(&volume(weighted((0.0, 9.0)).unwrap()).done().unwrap(), 9f64.ln()).abs() < LIMIT);
}

#[test]
fn the_result_does_not_depend_on_the_threads() {
    for (_, problem, _) in [family("birkhoff", 5), family("ball", 8)] {
        let [one, three] =
            [1, 3].map(|threads| measure(&problem, &VolumeOptions { threads: Some(threads), ..options(0.05, 7) }));
        assert_eq!(one, three);
    }
}

#[test]
fn a_stopped_run_gives_its_estimate_so_far_or_none() {
    let (_, simplex, exact) = family("simplex", 30);
    let stopped_in = |stage: Stage, done: f64| {
        let flag = AtomicBool::new(false);
        let stop = |progress: Progress| {
            flag.fetch_or(progress.stage == stage && progress.fraction.unwrap_or(0.0) >= done, Ordering::Relaxed);
        };
        let control = Control { interrupt: Some(&flag), observer: Some(&stop), deadline: None };
        let found = isotrope::volume(&simplex, &options(0.002, 1), &control).unwrap().done().unwrap();
        assert_eq!(found.status, Status::Halted(Halt::Interrupted));
        found
    };
    assert_eq!(stopped_in(Stage::WarmUp, 0.0).estimate, None);
    let found = stopped_in(Stage::Measuring, 0.02);
    assert!(
        score(&found, exact).abs() < LIMIT && (0.005..0.05).contains(&found.estimate.unwrap().std_error),
        "{found:?}"
    );
}

#[test]
fn moments_and_expectations_are_within_their_errors() {
    let n = 12;
    let options = Options { goal: Goal::Ess(5000), seed: Some(1), ..Options::default() };
    let sample = isotrope::sample(&families::simplex(n).into(), &options, &Control::default()).unwrap().done().unwrap();
    let (moments, parts) = (sample.moments().unwrap(), n as f64 + 1.0);
    assert!(moments.centroid.iter().all(|mean| (mean.mean - 1.0 / parts).abs() < LIMIT * mean.std_error));
    let mean_square = |scale: f64| {
        let exact = |i, j| scale * (f64::from(i == j) * parts - 1.0) / (parts * parts * (parts + 1.0));
        let scores = Mat::from_fn(n, n, |i, j| {
            (moments.covariance[(i, j)] - exact(i, j)) / moments.covariance_std_error[(i, j)]
        });
        scores.squared_norm_l2() / (n * n) as f64
    };
    // There are 78 distinct entries.
    assert!((mean_square(1.0) - 1.0).abs() < 4.0 * (2.0f64 / 78.0).sqrt() && mean_square(1.3) > 2.0);
    let gauge = sample.expectation(|x| x.iter().sum::<f64>().powi(n as i32));
    assert!((gauge.mean - 0.5).abs() < LIMIT * gauge.std_error && gauge.std_error < 0.01);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_order_polytope_has_a_simplex_for_each_linear_extension(pairs in prop::collection::vec((0..6usize, 0..6usize), 0..9)) {
        let pairs: Vec<_> = pairs.into_iter().filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))).collect();
        // The ways to list each subset first.
        let mut ways = [1.0; 64];
        for subset in 1..64usize {
            let has = |element: usize| subset >> element & 1 == 1;
            let may_end = |&last: &usize| has(last) && pairs.iter().all(|&(low, high)| low != last || !has(high));
            ways[subset] = (0..6).filter(may_end).map(|last| ways[subset - (1 << last)]).sum();
        }
        let found = measure(&order_polytope(6, &pairs).into(), &exactly());
        prop_assert!(score(&found, f64::ln(ways[63]) - log_factorial(6)).abs() < 1.0);
    }

    #[test]
    fn an_image_has_the_volume_that_its_matrix_says(
        (n, extra) in (1..6usize, 0..3usize),
        entries in prop::collection::vec(-1.0..1.0f64, 40),
        decades in prop::collection::vec(-6.0..6.0f64, 5),
        name in prop::sample::select(&["cube", "simplex", "ball"][..]),
    ) {
        let (_, problem, exact) = family(name, n);
        let plain = Mat::from_fn(n + extra, n, |i, j| entries[i * n + j] + 2.0 * f64::from(i == j));
        let matrix = Mat::from_fn(n + extra, n, |i, j| plain[(i, j)] * 10f64.powf(decades[0] + decades[j] / 3.0));
        let stretch = (plain.transpose() * &plain).determinant().ln() / 2.0 + (0..n).map(|j| decades[0] + decades[j] / 3.0).sum::<f64>() * 10f64.ln();
        let image = problem.region().clone().image(matrix.as_ref(), &vec![0.0; n + extra]).unwrap();
        prop_assert!(score(&measure(&image.into(), &options(0.1, 1)), exact + stretch).abs() < LIMIT);
    }
}
