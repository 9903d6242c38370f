//! Exact laws on the path that never makes a problem dense.

mod common;

use common::{departure, departure_of, draw, with_walk};
use isotrope::{Control, Goal, Options, Polytope, families};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc;

/// Each coordinate and the sum on a simplex of the given `size`, mapped so that they are uniform.
fn simplex_uniforms(x: &[f64], size: f64) -> Vec<f64> {
    let n = x.len() as i32;
    x.iter().map(|x| (1.0 - x / size).powi(n)).chain([(x.iter().sum::<f64>() / size).powi(n)]).collect()
}

#[test]
fn a_simplex_has_its_exact_marginals_from_the_centre_and_from_a_corner() {
    let corner = (0..200).map(|j| f64::from(j == 0)).collect();
    for starts in [vec![], vec![corner]] {
        let sample = draw(families::simplex(200), Options { starts, ..with_walk("rhmc") });
        assert!(departure_of(&sample, |x| simplex_uniforms(x, 1.0)) < 1.0);
        assert!(departure_of(&sample, |x| simplex_uniforms(x, 1.002)) > 1.0);
    }
}

#[test]
fn each_density_on_single_variables_is_exact() {
    let sample = |file: serde_json::Value| draw(isotrope::parse(&file.to_string()).unwrap(), with_walk("rhmc"));
    let tied = json!({ "kind": "gaussian", "mean": [1, 1, null], "sd": [1e-6, 1e-6, null] });
    let gaussian =
        sample(json!({ "lb": 0, "ub": [1e12, 1e30, 4], "A_eq": [[1, -1, 0]], "b_eq": [0], "density": tied }));
    assert!(departure_of(&gaussian, |x| vec![erfc((x[0] - 1.0) * 1e6) / 2.0, x[2] / 4.0]) < 1.0);

    let rates = json!({ "kind": "exponential", "rate": [1e-3, 2e-3, 50] });
    let exponential = sample(json!({ "lb": 0, "A_eq": [[1, -1, 0]], "b_eq": [0], "density": rates }));
    assert!(departure_of(&exponential, |x| vec![(-3e-3 * x[0]).exp(), (-50.0 * x[2]).exp()]) < 1.0);

    let alpha = [1.2, 1.0, 60.0, 2.5];
    let dirichlet =
        sample(json!({ "A_eq": [[1, 1, 1, 1]], "b_eq": [1], "density": { "kind": "dirichlet", "alpha": alpha } }));
    let marginals = |x: &[f64]| alpha.iter().zip(x).map(|(&a, &x)| beta_reg(a, 64.7 - a, x)).collect();
    assert!(departure_of(&dirichlet, marginals) < 1.0);
}

#[test]
fn a_seed_gives_the_same_draws_at_any_thread_count() {
    let [one, three] = [1, 3].map(|threads| {
        let options = Options { threads: Some(threads), seed: Some(1), goal: Goal::Ess(200), ..with_walk("rhmc") };
        let outcome = isotrope::sample(&families::birkhoff(12).into(), &options, &Control::default());
        Vec::from_iter(outcome.unwrap().done().unwrap().points())
    });
    assert!(one == three);
}

/// The coordinates of one draw are nearly independent, so the draw is itself a sample of their common law.
fn last_draw_follows(problem: isotrope::Problem, options: Options, walk: &str, law: impl Fn(f64) -> f64) {
    let options = Options { seed: Some(1), goal: Goal::Ess(200), ..options };
    let sample = isotrope::sample(&problem, &options, &Control::default()).unwrap().done().unwrap();
    assert_eq!((sample.run.walk, sample.run.status), (walk, isotrope::Status::Converged));
    let last = sample.points().last().unwrap();
    assert_eq!(problem.polytope().broken_constraint(&last, &last), None);
    let uniforms = |size: f64| Vec::from_iter(last.iter().map(|x| vec![law(x / size)]));
    assert!(departure(&uniforms(1.0)) < 1.0 && departure(&uniforms(1.25)) > 1.0);
}

#[test]
fn auto_samples_bodies_that_are_too_large_to_be_dense() {
    last_draw_follows(families::cube(16_500).into(), Options::default(), "coordinate", |x| (x + 1.0) / 2.0);
    let tilted =
        isotrope::Problem::from(families::cube(16_100)).with_density(isotrope::Density::Exponential(vec![1.0; 16_100]));
    last_draw_follows(tilted.unwrap(), Options::default(), "rhmc", |x| (-x - 1.0).exp_m1() / (-2f64).exp_m1());
}

#[test]
fn the_sparse_coordinate_walk_has_the_exact_marginals_of_a_simplex() {
    let corner = (0..2100).map(|j| f64::from(j == 7) * 0.01).collect();
    let sample = draw(families::simplex(2100), Options { starts: vec![corner], ..Options::default() });
    let some = |size| move |x: &[f64]| simplex_uniforms(x, size).into_iter().step_by(100).collect();
    assert_eq!(sample.run.walk, "coordinate");
    assert!(departure_of(&sample, some(1.0)) < 1.0 && departure_of(&sample, some(1.0002)) > 1.0);
}

#[test]
fn a_sum_of_many_variables_mixes_as_fast_as_one_does() {
    for n in [400, 2100] {
        let sample = draw(families::simplex(n), with_walk(if n == 400 { "coordinate" } else { "auto" }));
        let half = sample.expectation(|x| x[..n / 2].iter().sum());
        let ess = (half.sd / half.std_error).powi(2);
        assert!(ess > 0.5 * sample.draws() as f64, "{ess}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// A simplex in units from 1e-6 to 1e6, with a free variable for each of its partial sums.
    #[test]
    fn any_units_and_any_chain_of_equations_give_exact_marginals(seed: u64, n in 2..20usize) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let units: Vec<_> = (0..2 * n).map(|_| 10f64.powf(rng.random_range(-6.0..6.0))).collect();
        let bounds = |j: usize| (if j < n { 0.0 } else { f64::NEG_INFINITY }, f64::INFINITY);
        let mut polytope = Polytope::unnamed((0..2 * n).map(bounds).collect::<Vec<_>>()).unwrap();
        for j in 0..n {
            let earlier = (j > 0).then(|| (n + j - 1, units[n + j - 1]));
            polytope.add_row("sum", [(j, units[j]), (n + j, -units[n + j])].into_iter().chain(earlier), 0.0, 0.0).unwrap();
        }
        polytope.add_row("total", [(2 * n - 1, units[2 * n - 1])], f64::NEG_INFINITY, 1.0).unwrap();
        let uniforms = |x: &[f64]| simplex_uniforms(&Vec::from_iter((0..n).map(|j| x[j] * units[j])), 1.0);
        prop_assert!(departure_of(&draw(polytope, with_walk("rhmc")), uniforms) < 1.0);
    }
}
