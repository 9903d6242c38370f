//! Linear programs that are built around their own solution.

use isotrope_optimize::{Settings, Solution, optimize};
use isotrope_oracles::{Control, Objective, Polytope, Problem, Sense};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

pub fn solve(problem: &Problem, settings: Settings) -> Solution {
    optimize(problem, &settings, &Control::default()).unwrap()
}

pub fn linear(set: impl Into<Problem>, cost: &[f64], sense: Sense) -> Problem {
    set.into()
        .with_objective(Objective { terms: cost.iter().copied().enumerate().collect(), constant: 0.0, sense })
        .unwrap()
}

/// `m` dense random rows in `n` free variables, of which `tight` hold at the minimum, and that minimum.
pub fn dense_program(n: usize, m: usize, tight: usize, seed: u64) -> (Problem, f64) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let vector = |rng: &mut ChaCha8Rng| -> Vec<f64> { (0..n).map(|_| rng.sample(StandardNormal)).collect() };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (best, inward, mut cost) = (vector(&mut rng), vector(&mut rng), vec![0.0; n]);
    let mut set = Polytope::free(n).unwrap();
    for i in 0..m {
        let mut row = vector(&mut rng);
        if i < tight {
            let sign = -dot(&row, &inward).signum();
            row.iter_mut().for_each(|a| *a *= sign);
            let dual = rng.random_range(0.1..1.0);
            cost.iter_mut().zip(&row).for_each(|(c, a)| *c -= dual * a);
        }
        let limit = dot(&row, &best) + if i < tight { 0.0 } else { rng.random_range(0.1..5.0) };
        set.add_row(format!("row {i}"), row.into_iter().enumerate(), f64::NEG_INFINITY, limit).unwrap();
    }
    (linear(set, &cost, Sense::Minimize), dot(&cost, &best))
}
