//! What following geodesics gains over the Dikin walk, counted in steps.

use isotrope_oracles::{Target, families};
use isotrope_riemannian::GeodesicWalk;
use isotrope_walks::{Chain, Dikin, WalkFactory};

/// The step size at which half of the steps on a simplex are accepted, by stochastic approximation.
fn even_step_size(factory: WalkFactory, n: usize, batch: u64) -> f64 {
    let simplex = Target::around(&families::simplex(n).into(), &vec![1.0 / (n + 1) as f64; n]);
    let walk = (factory.bind)(&simplex).unwrap();
    let mut chain = [Chain::new(simplex.cursor(&vec![0.0; n]), walk.memory(), 1, 0)];
    (0..60).fold(walk.first_step_size().unwrap(), |step_size, round| {
        let acceptance = walk.steps(&mut chain, step_size, batch).unwrap().accepted as f64 / batch as f64;
        step_size * ((acceptance - 0.5) * 20.0 / (10.0 + f64::from(round))).exp()
    })
}

#[test]
fn at_equal_acceptance_the_gain_in_step_size_grows_with_the_dimension() {
    let gains = [6, 25, 100]
        .map(|n| even_step_size(GeodesicWalk::FACTORY, n, 20) / even_step_size(Dikin::FACTORIES[0], n, 400));
    // Dikin's step falls as 1 / n and the geodesic one as n^(-1/3), so each gain should be 2.5 times the last.
    assert!(gains[1] > 1.5 * gains[0] && gains[2] > 1.5 * gains[1] && gains[2] > 30.0, "{gains:?}");
}
