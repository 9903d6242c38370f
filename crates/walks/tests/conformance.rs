//! Every walk passes the conformance suite on every case that it fits, and allocates nothing in a step.

use std::sync::LazyLock;

use faer::mat;
use isotrope_oracles::Law;
use isotrope_walks::conformance::{Case, cases, check, check_on};
use isotrope_walks::{Billiard, Bouncy, Chain, Fit, Registry, WalkFactory};

/// A V-polytope and a zonotope, each beside its facets.
static HULLS: LazyLock<[Case; 2]> = LazyLock::new(|| {
    let corners =
        mat![[1.0, 1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0], [-1.0, -1.0, 0.0], [0.0, 0.0, 1.0], [0.1, 0.2, 0.3]];
    let pyramid = isotrope_hulls::vertex_polytope(corners.as_ref(), None).unwrap();
    let generators = mat![[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 1.0, 1.0]];
    let dodecahedron = isotrope_hulls::zonotope(&[0.0; 3], generators.as_ref()).unwrap();
    let energy = |inside: bool| if inside { 0.0 } else { f64::INFINITY };
    [
        Case::new("V-polytope", &Law::uniform_on(&pyramid), 1.0, move |x| {
            energy(x[2] >= 0.0 && x[0].abs().max(x[1].abs()) <= 1.0 - x[2])
        }),
        Case::new("zonotope", &Law::uniform_on(&dodecahedron), 2.0, move |x| {
            energy((0..3).all(|k| x[k].abs() <= 2.0 && (x[k] - x[(k + 1) % 3]).abs() <= 2.0))
        }),
    ]
});

/// Checks a walk, and that it refuses exactly the cases whose names have one of the `refused` words.
fn conforms(name: &str, refused: &[&str]) {
    let factory = *Registry::default().factories().iter().find(|factory| factory.name == name).unwrap();
    let mut served = check(factory).unwrap_or_else(|failure| panic!("{failure}"));
    if !refused.contains(&"zonotope") {
        served.extend(check_on(factory, &*HULLS).unwrap_or_else(|failure| panic!("{failure}")));
    }
    for case in cases().iter().chain(&*HULLS) {
        let is_refused = refused
            .iter()
            .any(|word| word.strip_suffix('$').map_or(case.name().contains(word), |whole| case.name() == whole));
        assert_eq!((factory.fit)(case.target()) == Fit::Unable, is_refused, "{}", case.name());
        assert_eq!(served.contains(&case.name()), !is_refused);
    }
}

const NO_BARRIER: [&str; 8] =
    ["1-ball", "3-ball", "union", "membership", "separation", "singular", "V-polytope", "zonotope"];
const NO_FACETS: [&str; 5] = ["ball$", "ellipsoid", "spectrahedron", "barrier", "in a ball"];

macro_rules! conformance_tests {
    ($($test:ident: $name:literal refuses $refused:expr;)*) => {$(
        #[test]
        fn $test() {
            conforms($name, &$refused);
        }
    )*};
}

conformance_tests! {
    billiard: "billiard" refuses ["union", "oracle", "singular", "function"];
    bouncy: "bouncy" refuses ["union", "oracle", "singular", "function$"];
    reflective_hmc: "reflective-hmc" refuses ["union", "oracle", "singular", "function$"];
    coordinate: "coordinate" refuses [];
    hit_and_run: "hit-and-run" refuses [];
    ball: "ball" refuses ["singular"];
    grid: "grid" refuses ["singular"];
    dikin: "dikin" refuses NO_BARRIER;
    vaidya: "vaidya" refuses [&NO_BARRIER[..], &NO_FACETS].concat();
    john: "john" refuses [&NO_BARRIER[..], &NO_FACETS].concat();
    lee_sidford: "lee-sidford" refuses [&NO_BARRIER[..], &NO_FACETS].concat();
}

#[test]
fn flights_keep_the_law_even_when_they_often_meet_their_cap() {
    let chosen = |case: &&Case| ["simplex", "exponential on a cone", "ellipsoid"].contains(&case.name());
    for factory in [
        WalkFactory { bind: |target| Ok(Box::new(Billiard::with_cap(target, 3))), ..Billiard::FACTORY },
        WalkFactory { bind: |target| Ok(Box::new(Bouncy::with_cap(target, 2))), ..Bouncy::FACTORY },
    ] {
        for case in cases().iter().filter(chosen) {
            check_on(factory, std::slice::from_ref(case)).unwrap();
        }
    }
}

#[test]
fn no_step_allocates() {
    for case in cases().iter().chain(&*HULLS) {
        for factory in
            Registry::default().factories().iter().filter(|factory| (factory.fit)(case.target()) != Fit::Unable)
        {
            let walk = (factory.bind)(case.target()).unwrap();
            let mut chains = [0, 1, 2].map(|k| Chain::new(case.exact_cursor(k), walk.memory(), 1, k as u64));
            let mut steps = || walk.steps(&mut chains, walk.first_step_size().unwrap_or(0.0), 70).map(drop).unwrap();
            // The first steps size this thread's workspace.
            steps();
            assert_eq!(allocation_counter::measure(steps).count_total, 0, "{} on {}", factory.name, case.name());
        }
    }
}
