//! What the tests of exact laws share.

use isotrope::{Control, Goal, Options, Problem, Sample, Status};

pub const DRAWS: usize = 2000;

/// The largest Kolmogorov distance of any column from the uniform law, as a share of its limit at the level 1e-4.
/// The product promises that at least half of the draws are effective.
pub fn departure(uniforms: &[Vec<f64>]) -> f64 {
    let (count, tests) = (uniforms.len() as f64, uniforms[0].len());
    let distance = |k: usize| {
        let mut values: Vec<_> = uniforms.iter().map(|draw| draw[k]).collect();
        assert!(values.iter().all(|u| (-1e-6..=1.0 + 1e-6).contains(u)), "a draw lies outside");
        values.sort_by(f64::total_cmp);
        values.iter().enumerate().map(|(i, u)| (u - (i as f64 + 0.5) / count).abs()).fold(0.0, f64::max)
    };
    (0..tests).map(distance).fold(0.0, f64::max) / ((2.0 * tests as f64 / 1e-4).ln() / count).sqrt()
}

/// The departure of a sample, each of whose draws is mapped to `uniforms`.
#[allow(dead_code, reason = "each test file compiles this module anew, and not all need this")]
pub fn departure_of(sample: &Sample, uniforms: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
    departure(&sample.points().map(|x| uniforms(&x)).collect::<Vec<_>>())
}

/// A converged sample, whose every draw has been checked against every linear constraint.
pub fn draw(problem: impl Into<Problem>, options: Options) -> Sample {
    let problem = problem.into();
    let polytope = problem.polytope();
    let options = Options { goal: Goal::Draws(DRAWS), seed: Some(1), ..options };
    let sample = isotrope::sample(&problem, &options, &Control::default()).unwrap().done().unwrap();
    assert_eq!((sample.run.status, sample.draws()), (Status::Converged, DRAWS));
    let largest = |j| sample.column(j).iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
    let sizes: Vec<_> = (0..polytope.variables()).map(largest).collect();
    for point in sample.points() {
        assert_eq!(polytope.broken_constraint(&point, &sizes), None);
        assert!(point.iter().enumerate().all(|(j, x)| (polytope.bounds()[j].0..=polytope.bounds()[j].1).contains(x)));
    }
    sample
}

pub fn with_walk(walk: &str) -> Options {
    Options { walk: walk.into(), ..Options::default() }
}
