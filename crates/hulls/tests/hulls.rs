//! The simplex method against facets that are found by brute force, in three dimensions.

use faer::Mat;
use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Direction, Law, Region, Target, Transform};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

type Vector = [f64; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|k| a[k] * b[k]).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    [1, 2, 3].map(|k| a[k % 3] * b[(k + 1) % 3] - a[(k + 1) % 3] * b[k % 3])
}

/// Checks queries in a row, each from the basis of the last, against halfspaces among which are all facets.
fn check(region: &Region, halfspaces: &[(Vector, f64)], rng: &mut ChaCha8Rng) {
    let target = Target::new(&Law::uniform_on(region), Transform::uniform(vec![0.0; 3], 1.0));
    let (mut x, mut scratch) = ([0.0; 3], Lanes::filled(target.scratch_length(), 0.0));
    for _ in 0..200 {
        // Directions along the lattice meet edges and vertices exactly.
        let direction = [(); 3].map(|()| if rng.random() { rng.random_range(-1.0..1.0) } else { 1.0 });
        let times = halfspaces.iter().map(|&(normal, limit)| (limit - dot(normal, x)) / dot(normal, direction));
        let (back, ahead) =
            times.fold(
                (f64::MIN, f64::MAX),
                |(back, ahead), t| if t < 0.0 { (back.max(t), ahead) } else { (back, ahead.min(t)) },
            );
        let mut rates = Lanes::filled(target.length(), 0.0);
        target.encode(&direction, &mut rates);
        let found = target.chord(&target.cursor(&x).0, &Direction::dense(&rates), &mut scratch).unwrap();
        assert!(
            (found.0 - back).abs().max((found.1 - ahead).abs()) < 1e-7 * (ahead - back),
            "{found:?}, not {back}, {ahead}"
        );
        let at = |share: f64| [0, 1, 2].map(|k| x[k] + share * ahead * direction[k]);
        for (share, inside) in [(0.9999, true), (1.0001, false)] {
            assert_eq!(target.energy(&target.cursor(&at(share)).0, &mut scratch).unwrap().is_finite(), inside);
        }
        x = if rng.random() { at(rng.random_range(0.0..0.9)) } else { [0.0; 3] };
    }
}

/// The axes both ways, and points of a small lattice, so that many are repeated or in one plane.
fn lattice(count: usize, rng: &mut ChaCha8Rng) -> Vec<Vector> {
    let axes = (0..6).map(|k| [0, 1, 2].map(|j| f64::from(j == k % 3) * if k < 3 { 1.0 } else { -1.0 }));
    axes.chain((0..count).map(|_| [(); 3].map(|()| f64::from(rng.random_range(-2..3))))).collect()
}

fn matrix(rows: &[Vector]) -> Mat<f64> {
    Mat::from_fn(rows.len(), 3, |i, j| rows[i][j])
}

/// A halfspace with each normal that two of the `edges` span, at the hull's `support`.
fn halfspaces(edges: &[Vector], support: impl Fn(Vector) -> f64) -> Vec<(Vector, f64)> {
    let mut normals: Vec<_> =
        edges.iter().flat_map(|&a| edges.iter().map(move |&b| cross(a, b).map(|x| x as i32))).collect();
    normals.sort_unstable();
    normals.dedup();
    normals
        .into_iter()
        .filter(|normal| *normal != [0; 3])
        .map(|normal| normal.map(f64::from))
        .map(|normal| (normal, support(normal)))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_v_polytope_ends_at_its_facets(seed: u64, count in 0..14usize) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let points = lattice(count, &mut rng);
        let edges: Vec<_> = points.iter().flat_map(|a| points.iter().map(|b| [0, 1, 2].map(|k| a[k] - b[k]))).collect();
        let halfspaces = halfspaces(&edges, |normal| points.iter().map(|&point| dot(point, normal)).fold(0.0, f64::max));
        check(&isotrope_hulls::vertex_polytope(matrix(&points).as_ref(), None).unwrap(), &halfspaces, &mut rng);
    }

    #[test]
    fn a_zonotope_ends_at_its_facets(seed: u64, count in 0..30usize) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let generators = lattice(count, &mut rng);
        let halfspaces = halfspaces(&generators, |normal| generators.iter().map(|&generator| dot(generator, normal).abs()).sum());
        check(&isotrope_hulls::zonotope(&[0.0; 3], matrix(&generators).as_ref()).unwrap(), &halfspaces, &mut rng);
    }
}
