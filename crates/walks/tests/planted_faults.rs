//! The conformance suite must catch walks that are wrong.

use std::sync::atomic::{AtomicU64, Ordering};

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Cursor, Direction, OracleError, Path, Target};
use isotrope_walks::conformance::check;
use isotrope_walks::parts::{LocalNorm, Weighting};
use isotrope_walks::{Chain, Fit, Memory, Tally, Walk, WalkFactory};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

/// A walk from a function of the present point, which gives the next one.
struct Planted<'a>(&'a Target, Box<Step<'a>>);
type Step<'a> = dyn Fn(&[f64], &mut ChaCha8Rng) -> Vec<f64> + Sync + 'a;

impl Walk for Planted<'_> {
    fn memory(&self) -> Memory {
        Memory::default()
    }

    fn first_step_size(&self) -> Option<f64> {
        None
    }

    fn step(&self, chain: &mut Chain, _: f64) -> Result<Tally, OracleError> {
        let point = self.0.point(&chain.cursor);
        let next = self.1(&point, &mut chain.rng);
        if next != point {
            chain.cursor = self.0.cursor(&next);
        }
        Ok(Tally::step(true, 1000))
    }
}

/// The test and the case that catch a walk on polyhedra in the plane, or `None` if it passes.
macro_rules! caught {
    (|$target:ident| $step:expr) => {
        check(WalkFactory {
            name: "planted",
            fit: |target| Fit::able_if(target.dimension() == 2 && target.is_quadratic() && target.pieces().is_empty()),
            bind: |$target| Ok(Box::new(Planted($target, Box::new($step)))),
        })
        .err()
        .map(|failure| (failure.test, failure.case))
    };
}

const GAUSSIAN: &str = "Gaussian on a half-plane";

fn gaussian(rng: &mut ChaCha8Rng) -> [f64; 2] {
    [(); 2].map(|()| rng.sample(StandardNormal))
}

fn moved(point: &[f64], distance: f64, direction: &[f64]) -> Vec<f64> {
    point.iter().zip(direction).map(|(x, d)| x + distance * d).collect()
}

fn energy(target: &Target, point: &[f64]) -> f64 {
    target.energy(&target.cursor(point).0, &mut Lanes::filled(target.scratch_length(), 0.0)).unwrap()
}

/// A Metropolis step for any `energy`.
fn metropolis(point: &[f64], rng: &mut ChaCha8Rng, energy: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let proposal = moved(point, 1.5, &gaussian(rng));
    if energy(&proposal) - energy(point) < rng.sample(Exp1) { proposal } else { point.into() }
}

/// A Dikin step that gives the determinants the given sign.
fn dikin<'a>(target: &'a Target, sign: f64) -> impl Fn(&[f64], &mut ChaCha8Rng) -> Vec<f64> + Sync + 'a {
    let norm = LocalNorm::new(target, Weighting::Dikin);
    move |point, rng| {
        let factored = |point: &[f64]| {
            let [mut factor, mut workspace] =
                [norm.factor_length(), norm.workspace_length()].map(|length| Lanes::filled(length, 0.0));
            (norm.factor(&target.cursor(point).0, &mut factor, &mut workspace).unwrap().unwrap_or(f64::NAN), factor)
        };
        let (here, mut step) = (factored(point), gaussian(rng));
        norm.shape(&here.1, &mut step);
        let proposal = moved(point, 0.8, &step);
        let log_density =
            |(half_log_det, factor): (f64, Lanes)| sign * half_log_det - norm.squared_length(&factor, &step) / 2.0;
        let rise = energy(target, &proposal) - energy(target, point);
        let accepted =
            rise.is_finite() && rise + log_density(here) - log_density(factored(&proposal)) < rng.sample(Exp1);
        if accepted { proposal } else { point.into() }
    }
}

fn encoded(target: &Target, direction: &[f64]) -> Lanes {
    let mut rates = Lanes::filled(target.length(), 0.0);
    target.encode(direction, &mut rates);
    rates
}

#[test]
fn the_walks_that_the_faults_are_planted_in_pass() {
    assert_eq!(caught!(|target| |point, rng| metropolis(point, rng, |y| energy(target, y))), None);
    assert_eq!(caught!(|target| dikin(target, 1.0)), None);
}

#[test]
fn a_dropped_filter_and_a_wrong_determinant_sign() {
    let membership_only = caught!(|target| |point, rng| metropolis(point, rng, |y| energy(target, y).abs() * 1e-300));
    assert_eq!(membership_only, Some(("invariance", GAUSSIAN)));
    assert_eq!(caught!(|target| dikin(target, -1.0)), Some(("invariance", "triangle")));
}

#[test]
fn biases_of_two_percent() {
    let tilted = caught!(|target| |point, rng| metropolis(point, rng, |y| energy(target, y) - 0.02 * y[0]));
    let colder = caught!(|target| |point, rng| metropolis(point, rng, |y| 1.02 * energy(target, y)));
    let shrunk = caught!(|target| |point, rng| metropolis(point, rng, |y| energy(target, &moved(y, 0.02, y))));
    assert_eq!(
        [tilted, colder, shrunk].map(|fault| fault.map(|fault| fault.1)),
        ["triangle", GAUSSIAN, "triangle"].map(Some)
    );
}

#[test]
fn retried_rejections_half_chords_and_stopping_at_the_cap() {
    let retried = caught!(|target| |point, rng| {
        std::iter::repeat_with(|| metropolis(point, rng, |y| energy(target, y))).find(|next| next != point).unwrap()
    });
    let half_chord = caught!(|target| |point, rng| {
        let direction = gaussian(rng);
        let ahead = target.wall_chord(&target.cursor(point).0, &Direction::dense(&encoded(target, &direction))).1;
        moved(point, ahead * rng.random::<f64>(), &direction)
    });
    let stopped = caught!(|target| |point, rng| {
        let (Cursor(mut values), mut rates) = (target.cursor(point), encoded(target, &gaussian(rng)));
        let path =
            Path { walls: target.walls(), values: &mut values, rates: &mut rates, remaining: 2.0, reflections: 0 };
        target.flight().fly(&mut [path], 1, [&mut Lanes::filled(target.scratch_length(), 0.0)]).unwrap();
        target.point(&Cursor(values))
    });
    assert_eq!([retried, half_chord, stopped], [Some(("invariance", "triangle")); 3]);
}

#[test]
fn leaving_standing_still_and_hidden_state() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let leaving = caught!(|target| |point, rng| moved(point, 0.01, &gaussian(rng)));
    let still = caught!(|target| |point, _| point.into());
    let hidden = caught!(|target| |point, rng| {
        rng.set_word_pos(u128::from(CALLS.fetch_add(64, Ordering::Relaxed)));
        metropolis(point, rng, |y| energy(target, y))
    });
    assert_eq!(
        [leaving, still, hidden].map(|fault| fault.map(|fault| fault.0)),
        ["inside", "invariance", "repeatability"].map(Some)
    );
}
