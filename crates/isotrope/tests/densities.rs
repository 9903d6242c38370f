//! Exact laws of every kind of density, from the native file or a closure to the draws.

mod common;

use std::sync::Arc;

use common::{DRAWS, departure_of, draw, with_walk};
use isotrope::{
    Control, Density, Error, FalseGuarantee, FunctionOracle, Guarantee, Options, Outcome, Polytope, Problem, Rounding,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc;
use statrs::function::gamma::gamma_lr;

fn problem(file: Value) -> Problem {
    isotrope::parse(&file.to_string()).unwrap()
}

fn normal(z: f64) -> f64 {
    erfc(-z / 2f64.sqrt()) / 2.0
}

/// The share of a standard Gaussian's mass past `cut` that lies past `z`. Far out, Mills' ratio is a series.
fn tail(z: f64, cut: f64) -> f64 {
    let mills = |z: f64| (1.0 - z.powi(-2) + 3.0 * z.powi(-4)) / z;
    if cut < 20.0 { normal(-z) / normal(-cut) } else { ((cut - z) * (cut + z) / 2.0).exp() * mills(z) / mills(cut) }
}

/// A random walk of `n` standard steps from 0 whose end is at least `cut` of its deviations high.
fn high_walk(n: usize, cut: f64) -> Problem {
    let covariance: Vec<Vec<_>> = (1..=n).map(|i| (1..=n).map(|j| i.min(j)).collect()).collect();
    let lower: Vec<_> = (1..=n).map(|i| (i == n).then_some(cut * (n as f64).sqrt())).collect();
    problem(json!({ "lb": lower, "density": { "kind": "gaussian", "mean": 0, "covariance": covariance } }))
}

/// Its end, and its steps given the end.
fn walk_uniforms(x: &[f64], cut: f64) -> Vec<f64> {
    let (n, end) = (x.len() as f64, x[x.len() - 1]);
    x.windows(2)
        .map(|pair| normal((pair[1] - pair[0] - end / n) / (1.0 - 1.0 / n).sqrt()))
        .chain([tail(end / n.sqrt(), cut)])
        .collect()
}

#[test]
fn every_walk_that_serves_a_gaussian_finds_its_far_tail() {
    for factory in isotrope::registry().factories().iter().filter(|factory| factory.name != "john-ellipsoid") {
        let sample = draw(high_walk(4, 40.0), with_walk(factory.name));
        assert!(departure_of(&sample, |x| walk_uniforms(x, 40.0)) < 1.0, "{}", factory.name);
        assert!(departure_of(&sample, |x| walk_uniforms(x, 39.994)[..].iter().map(|u| u.min(1.0)).collect()) > 1.0);
    }
}

#[test]
fn a_gaussian_keeps_its_digits_far_from_the_middle_of_its_bounds() {
    let density = json!({ "kind": "gaussian", "mean": [1, 1, null], "sd": [1e-6, 1e-6, null] });
    let file = json!({ "lb": 0, "ub": [1e12, 1e30, 4], "A_eq": [[1, -1, 0]], "b_eq": [0], "density": density });
    let sample = draw(problem(file), Options::default());
    assert!(departure_of(&sample, |x| vec![normal((x[0] - 1.0) * 2f64.sqrt() * 1e6), x[2] / 4.0]) < 1.0);
}

#[test]
fn a_gaussian_process_with_a_singular_covariance_is_accepted() {
    // A smooth process given its value at the first point, written with eight digits.
    let kernel = |i: usize, j: usize| (-((i as f64 - j as f64) / 15.0).powi(2)).exp();
    let written = |value: f64| (value * 1e8).round() / 1e8;
    let covariance: Vec<Vec<_>> =
        (0..40).map(|i| (0..40).map(|j| written(kernel(i, j) - kernel(i, 0) * kernel(0, j))).collect()).collect();
    let lower: Vec<_> = (0..40).map(|i| (i == 20).then_some(0.0)).collect();
    let sample = draw(
        problem(json!({ "lb": lower, "density": { "kind": "gaussian", "mean": 0, "covariance": covariance } })),
        Options::default(),
    );
    assert!(departure_of(&sample, |x| vec![tail(x[20] / covariance[20][20].sqrt(), 0.0)]) < 1.0);
    assert!(sample.estimate(0).sd < 1e-4);
}

#[test]
fn a_correlated_gaussian_is_rounded_in_a_corner_that_its_marginals_do_not_point_to() {
    let entry = |key: usize| isotrope::families::rotated_cube(40).matrix().row(key / 40)[key % 40].1;
    let root = isotrope::Mat::from_fn(40, 40, |i, j| entry(40 * i + j) * (0.1 + 0.02 * j as f64));
    let gaussian = isotrope::Gaussian::correlated(
        (0..40).map(|j| 300.0 * entry(j)).collect(),
        (&root * root.transpose()).as_ref(),
    );
    let problem =
        Problem::from(isotrope::families::random(40, 200)).with_density(Density::Gaussian(gaussian.unwrap())).unwrap();
    let sample = draw(problem, Options::default());
    assert!(sample.rounding_settled && sample.run.steps < 400 * DRAWS as u64);
}

#[test]
fn an_exponential_on_a_cone_with_an_equality_is_a_gamma_law() {
    // The gaps between ordered variables are independent, and the last two variables are tied.
    let order: Vec<Vec<_>> =
        (1..20).map(|i| (0..21).map(|j| f64::from(j + 1 == i) - f64::from(j == i)).collect()).collect();
    let tie: Vec<_> = (0..21).map(|j| f64::from(j == 20) - 2.0 * f64::from(j == 19)).collect();
    let rate: Vec<_> = (0..21).map(|j| if j == 20 { 1e-4 } else { 0.0 }).collect();
    let file = json!({ "A_ub": order, "b_ub": 0, "A_eq": [tie], "b_eq": [0], "lb": 0, "density": { "kind": "exponential", "rate": rate } });
    for options in [
        with_walk("billiard"),
        with_walk("coordinate"),
        with_walk("bouncy"),
        Options { rounding: Rounding::Sampling, ..Options::default() },
    ] {
        let sample = draw(problem(file.clone()), options);
        assert!(departure_of(&sample, |x| (0..20).map(|j| gamma_lr(j as f64 + 1.0, 2e-4 * x[j])).collect()) < 1.0);
        assert!(departure_of(&sample, |x| vec![gamma_lr(19.0, 2e-4 * x[19])]) > 1.0);
    }
}

#[test]
fn a_density_that_does_not_decay_has_no_law() {
    let flat =
        FunctionOracle::new(Guarantee::new([0.0; 2], 1.0, f64::INFINITY), |x: &[f64]| (x[0] - x[1]).abs()).unwrap();
    for problem in [
        problem(
            json!({ "A_ub": [[-1, 1]], "b_ub": [0], "lb": 0, "density": { "kind": "exponential", "rate": [1, -1] } }),
        ),
        problem(json!({ "density": { "kind": "dirichlet", "alpha": [2, 2] } })),
        problem(
            json!({ "A_eq": [[1, -1, 0]], "b_eq": [0], "density": { "kind": "gaussian", "mean": 0, "sd": [null, null, 1] } }),
        ),
        Problem::unconstrained(2).unwrap().with_density(Density::Function(Arc::new(flat))).unwrap(),
    ] {
        let outcome =
            isotrope::sample(&problem, &Options { seed: Some(1), ..Options::default() }, &Control::default()).unwrap();
        assert!(matches!(&outcome, Outcome::Unbounded(runaway) if runaway == &[0, 1]), "{outcome:?}");
    }
}

fn dirichlet_departure(alpha: &[f64], walk: &str) -> f64 {
    let file = json!({ "A_eq": [vec![1; alpha.len()]], "b_eq": [1], "ub": 1, "density": { "kind": "dirichlet", "alpha": alpha } });
    let (sample, total) = (draw(problem(file), with_walk(walk)), alpha.iter().sum::<f64>());
    // Near 1 a variable has lost the digits that the sum of the others still has.
    let marginal = |x: &[f64], j: usize| match x[j] {
        ..1e-10 => x[j].powf(alpha[j]) / alpha[j] / statrs::function::beta::beta(alpha[j], total - alpha[j]),
        ..0.5 => beta_reg(alpha[j], total - alpha[j], x[j]),
        _ => match (0..x.len()).filter(|&k| k != j).map(|k| x[k]).sum::<f64>() {
            rest @ ..1e-10 => {
                1.0 - rest.powf(total - alpha[j])
                    / (total - alpha[j])
                    / statrs::function::beta::beta(alpha[j], total - alpha[j])
            }
            rest => 1.0 - beta_reg(total - alpha[j], alpha[j], rest),
        },
    };
    departure_of(&sample, |x| (0..alpha.len()).map(|j| marginal(x, j)).collect())
}

#[test]
fn dirichlet_laws_hold_down_to_the_smallest_numbers() {
    for alpha in [&[0.01, 0.02, 0.01, 0.03][..], &[0.05, 0.1, 5.0], &[3000.0, 2.0, 1.0, 40.0], &[0.3; 40]] {
        assert!(dirichlet_departure(alpha, "auto") < 1.0, "{alpha:?}");
    }
    for walk in ["billiard", "reflective-hmc", "bouncy", "hit-and-run", "dikin"] {
        assert!(dirichlet_departure(&[1.2, 1.0, 6.0, 2.5], walk) < 1.0, "{walk}");
    }
}

/// Independent logistic variables with scales from 1e-4 to 1e4, each centred 500 of its scales from `x0`.
fn logistic(gradient: bool, outer_radius: f64) -> Arc<FunctionOracle> {
    let value = |x: &[f64]| scores(x).map(|z| z.abs() + 2.0 * (-z.abs()).exp().ln_1p()).sum::<f64>();
    let oracle = FunctionOracle::new(Guarantee::new([0.0; 9], 1e-4, outer_radius), value).unwrap();
    let slopes = |x: &[f64], out: &mut [f64]| {
        scores(x).enumerate().for_each(|(j, z)| out[j] = (z / 2.0).tanh() / 10f64.powi(j as i32 - 4))
    };
    Arc::new(if gradient { oracle.with_gradient(slopes) } else { oracle })
}

fn scores(x: &[f64]) -> impl Iterator<Item = f64> {
    x.iter().enumerate().map(|(j, x)| x / 10f64.powi(j as i32 - 4) - 500.0)
}

#[test]
fn any_log_concave_function_is_found_from_far_away_with_or_without_a_gradient() {
    // The first variable is cut at its median.
    let half =
        Polytope::unnamed((0..9).map(|j| (if j == 0 { 0.05 } else { f64::NEG_INFINITY }, f64::INFINITY))).unwrap();
    for (gradient, walk) in [(false, "auto"), (true, "reflective-hmc")] {
        let oracle = logistic(gradient, 1e5);
        let sample =
            draw(Problem::from(half.clone()).with_density(Density::Function(oracle.clone())).unwrap(), with_walk(walk));
        let uniform = |(j, z): (usize, f64)| if j == 0 { (z / 2.0).tanh() } else { 1.0 / (1.0 + (-z).exp()) };
        assert!(departure_of(&sample, |x| scores(x).enumerate().map(uniform).collect()) < 1.0);
        assert!(oracle.calls() > DRAWS as u64 && (oracle.gradient_calls() > 0) == gradient);
    }
}

#[test]
fn a_function_that_breaks_its_guarantee_is_an_error() {
    let failure = |oracle: Arc<FunctionOracle>| {
        let problem = Problem::unconstrained(oracle.guarantee().start.len())
            .unwrap()
            .with_density(Density::Function(oracle))
            .unwrap();
        let Err(Error::Oracle(error)) = isotrope::sample(&problem, &Options::default(), &Control::default()) else {
            panic!()
        };
        *error.0.downcast::<FalseGuarantee>().unwrap()
    };
    assert!(matches!(failure(logistic(false, 100.0)), FalseGuarantee::TooWide(..)));
    let undefined = FunctionOracle::new(Guarantee::new([1.0], 0.1, 10.0), |x: &[f64]| x[0] - x[0].ln()).unwrap();
    assert!(matches!(failure(Arc::new(undefined)), FalseGuarantee::NotFinite("value", _)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_tail_of_a_correlated_gaussian_is_exact(n in 2..40usize, cut in prop_oneof![-3.0..8.0, 20.0..3000.0]) {
        prop_assert!(departure_of(&draw(high_walk(n, cut), Options::default()), |x| walk_uniforms(x, cut)) < 1.0);
    }

    #[test]
    fn any_dirichlet_is_exact(logs in prop::collection::vec(-1.7..2.5f64, 2..12)) {
        prop_assert!(dirichlet_departure(&logs.iter().map(|log| 10f64.powf(*log)).collect::<Vec<_>>(), "auto") < 1.0);
    }
}
