//! Exact marginals, through the whole path, on balls, boxes and simplices and on disguised copies.

mod common;

use common::{DRAWS, departure, departure_of, draw, with_walk};
use isotrope::{Options, Polytope, Rounding, Sample, families};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const INFINITY: f64 = f64::INFINITY;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    /// `[0, 1]ⁿ`.
    Box,
    /// `{y >= 0, Σ y <= 1}`.
    Simplex,
}

/// A shape in the coordinates `y = forms * x - offsets`.
struct Disguised {
    shape: Shape,
    forms: Vec<Vec<f64>>,
    offsets: Vec<f64>,
}

impl Disguised {
    fn plain(shape: Shape, n: usize) -> Self {
        Self {
            shape,
            forms: (0..n).map(|k| (0..n).map(|j| f64::from(j == k)).collect()).collect(),
            offsets: vec![0.0; n],
        }
    }

    /// Squeezed by up to 1e5 along rotated axes, moved up to 1e4 widths away, and put in units from 1e-8 to 1e8.
    fn hard(shape: Shape, n: usize, seed: u64) -> Self {
        let (mut rng, rotation) = (ChaCha8Rng::seed_from_u64(seed), families::rotated_cube(n));
        let mut power = |range| 10f64.powf(rng.random_range(range));
        let units: Vec<_> = (0..n).map(|_| power(-8.0..8.0)).collect();
        let form = |row: &[(usize, f64)]| {
            let squeeze = power(0.0..5.0);
            row.iter().map(|&(j, a)| squeeze * a * units[j]).collect()
        };
        let forms = rotation.matrix().iter().map(form).collect();
        Self { shape, forms, offsets: (0..n).map(|_| power(0.0..4.0)).collect() }
    }

    /// The shape, shrunk toward its corner by `size`.
    fn polytope(&self, size: f64) -> Polytope {
        let n = self.forms.len();
        let mut polytope = Polytope::unnamed(vec![(-INFINITY, INFINITY); n]).unwrap();
        for (form, offset) in self.forms.iter().zip(&self.offsets) {
            let upper = if self.shape == Shape::Box { offset + size } else { INFINITY };
            polytope.add_row("side", form.iter().copied().enumerate(), *offset, upper).unwrap();
        }
        if self.shape == Shape::Simplex {
            let sum = (0..n).map(|j| (j, self.forms.iter().map(|form| form[j]).sum()));
            polytope.add_row("sum", sum, -INFINITY, size + self.offsets.iter().sum::<f64>()).unwrap();
        }
        polytope
    }

    /// Each coordinate and the gauge, mapped so that it is uniform on `[0, 1]` under the right law. The gauge shows
    /// a shrinkage that no single coordinate does.
    fn uniforms(&self, point: &[f64]) -> Vec<f64> {
        let n = point.len() as i32;
        let coordinate =
            |(form, offset): (&Vec<f64>, &f64)| form.iter().zip(point).map(|(a, x)| a * x).sum::<f64>() - offset;
        let y: Vec<_> = self.forms.iter().zip(&self.offsets).map(coordinate).collect();
        match self.shape {
            Shape::Box => y.iter().copied().chain([y.iter().copied().fold(0.0, f64::max).powi(n)]).collect(),
            Shape::Simplex => y.iter().map(|y| (1.0 - y).powi(n)).chain([y.iter().sum::<f64>().powi(n)]).collect(),
        }
    }

    fn departure(&self, sample: &Sample) -> f64 {
        departure_of(sample, |point| self.uniforms(point))
    }
}

#[test]
fn both_walks_give_exact_marginals_up_to_dimension_200() {
    for shape in [Shape::Box, Shape::Simplex] {
        for n in [1, 2, 30, 200] {
            for set in [Disguised::plain(shape, n), Disguised::hard(shape, n, n as u64)] {
                for walk in ["billiard", "coordinate"] {
                    let departure = set.departure(&draw(set.polytope(1.0), with_walk(walk)));
                    assert!(departure < 1.0, "{shape:?} in dimension {n} by {walk}: {departure}");
                }
            }
        }
    }
}

#[test]
fn the_test_catches_a_body_that_is_half_a_percent_too_small() {
    for shape in [Shape::Box, Shape::Simplex] {
        let set = Disguised::hard(shape, 30, 1);
        assert!(set.departure(&draw(set.polytope(0.995), Options::default())) > 1.0);
    }
}

#[test]
fn the_law_is_the_same_without_rounding_at_any_scale() {
    for (walk, size) in [("billiard", 1e-6), ("billiard", 1e6), ("coordinate", 1.0)] {
        let mut set = Disguised::plain(Shape::Simplex, 8);
        set.forms.iter_mut().flatten().for_each(|a| *a /= size);
        assert!(set.departure(&draw(set.polytope(1.0), Options { rounding: Rounding::None, ..with_walk(walk) })) < 1.0);
    }
}

#[test]
fn a_flat_set_has_the_law_of_its_hull() {
    // The first four of five shares are uniform on the simplex.
    let mut shares = Polytope::unnamed([(0.0, INFINITY); 5]).unwrap();
    shares.add_row("total", (0..5).map(|j| (j, 1.0)), 1.0, 1.0).unwrap();
    for rounding in [Rounding::default(), Rounding::None] {
        let sample = draw(shares.clone(), Options { rounding, ..Options::default() });
        for estimate in (0..5).map(|j| sample.estimate(j)) {
            let sd = (4.0f64 / 150.0).sqrt();
            assert!((estimate.mean - 0.2).abs() < 5.0 * estimate.std_error, "{estimate:?}");
            assert!((0.9..1.5).contains(&(estimate.std_error * (DRAWS as f64).sqrt() / sd)), "{estimate:?}");
        }
    }
}

#[test]
fn the_ball_has_its_exact_radius_and_directions() {
    for (n, walk) in [(2, "billiard"), (2, "coordinate"), (30, "billiard"), (30, "coordinate"), (200, "auto")] {
        let points: Vec<_> = draw(isotrope::load(format!("ball:{n}")).unwrap(), with_walk(walk)).points().collect();
        let uniforms = |x: &Vec<f64>, size: f64| {
            let radius = size * x.iter().map(|x| x * x).sum::<f64>().sqrt();
            assert!(radius <= 1.0);
            // The squares of two coordinates add up to a Beta(1, n / 2) variable.
            let disc = (1.0 - x[0] * x[0] - x[1] * x[1]).powf(f64::from(n) / 2.0);
            vec![radius.powi(n), disc, x[1].atan2(x[0]) / std::f64::consts::TAU + 0.5]
        };
        let at = |size: f64| departure(&points.iter().map(|x| uniforms(x, size)).collect::<Vec<_>>());
        assert!(at(1.0) < 1.0 && at(1.0 - 0.15 / f64::from(n)) > 1.0, "{walk} in dimension {n}: {}", at(1.0));
    }
}

#[test]
fn a_start_in_a_corner_is_forgotten() {
    let set = Disguised::plain(Shape::Simplex, 40);
    let corner = (0..40).map(|j| f64::from(j == 0)).collect();
    assert!(set.departure(&draw(set.polytope(1.0), Options { starts: vec![corner], ..with_walk("billiard") })) < 1.0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_disguise_and_number_of_chains_gives_exact_marginals(seed: u64, n in 1..25usize, chains in 1..12usize, simplex: bool) {
        let set = Disguised::hard(if simplex { Shape::Simplex } else { Shape::Box }, n, seed);
        let departure = set.departure(&draw(set.polytope(1.0), Options { chains, ..Options::default() }));
        prop_assert!(departure < 1.0);
    }
}
