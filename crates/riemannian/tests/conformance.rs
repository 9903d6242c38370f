//! Every walk of this crate passes the conformance suite, and allocates nothing in a step.

use isotrope_riemannian::{EulerMaruyama, GeodesicWalk, Rhmc};
use isotrope_walks::conformance::{cases, check};
use isotrope_walks::{Chain, Fit, WalkFactory};

fn conforms(factory: WalkFactory, cases_served: usize) {
    assert_eq!(check(factory).unwrap_or_else(|failure| panic!("{failure}")).len(), cases_served);
    for case in cases().iter().filter(|case| (factory.fit)(case.target()) != Fit::Unable) {
        let walk = (factory.bind)(case.target()).unwrap();
        let mut chain = [Chain::new(case.exact_cursor(0), walk.memory(), 1, 0)];
        let mut steps = || walk.steps(&mut chain, 2.0 * walk.first_step_size().unwrap(), 30).map(drop).unwrap();
        // The first steps size this thread's workspace.
        steps();
        assert_eq!(allocation_counter::measure(steps).count_total, 0, "{}", case.name());
    }
}

#[test]
fn geodesic() {
    conforms(GeodesicWalk::FACTORY, 14);
}

#[test]
fn geodesic_lee_sidford() {
    conforms(GeodesicWalk::LEE_SIDFORD, 8);
}

#[test]
fn euler_maruyama() {
    conforms(EulerMaruyama::FACTORY, 14);
}

#[test]
fn rhmc() {
    conforms(Rhmc::FACTORY, 8);
}

#[test]
fn the_suite_runs_steps_so_long_that_solves_fail() {
    let triangle = &cases()[0];
    for factory in [GeodesicWalk::FACTORY, Rhmc::FACTORY] {
        let walk = (factory.bind)(triangle.target()).unwrap();
        let mut chain = [Chain::new(triangle.exact_cursor(0), walk.memory(), 1, 0)];
        let tally = walk.steps(&mut chain, 2.5 * walk.first_step_size().unwrap(), 4000).unwrap();
        assert!(tally.failed > 0 && tally.accepted + tally.failed < tally.steps, "{}: {tally:?}", factory.name);
    }
}
