//! How round the body is, and that the maps hold even when it is not.

use isotrope_oracles::{Control, Polytope, families};

use super::*;
use crate::{Outcome, presolve_problem};

fn rounded(polytope: &Polytope, rounding: Rounding, most_sweeps: usize) -> (Rounded, bool) {
    let (problem, control) = (Problem::from(polytope.clone()), Control::default());
    let Ok(Outcome::Bounded(presolved)) = presolve_problem(&problem, &control) else { panic!("not bounded") };
    let mut reduced = Reduced::new(&problem, &presolved).unwrap();
    let fitted = reduced.fit_within(rounding, most_sweeps, &control).unwrap().unwrap();
    (reduced.finish(fitted.transform, true), fitted.settled)
}

/// The mean and standard deviation of the first variable under a standard Gaussian on the body's coordinates.
fn implied_moments(rounded: &Rounded) -> (f64, f64) {
    let n = rounded.target().dimension();
    let first = |axis: usize| rounded.to_variables(&(0..n).map(|k| 1e-3 * f64::from(k == axis)).collect::<Vec<_>>())[0];
    (first(n), (0..n).map(|axis| (1e3 * (first(axis) - first(n))).powi(2)).sum::<f64>().sqrt())
}

/// A square with hundreds of rows that never bind, all on one side. They push the analytic centre far off.
fn crowded_square() -> Polytope {
    let mut square = Polytope::unnamed([(-f64::INFINITY, f64::INFINITY); 2]).unwrap();
    square.add_row("first", [(0, 1.0), (1, 1.0)], -1.0, 1.0).unwrap();
    square.add_row("second", [(0, 1.0), (1, -1.0)], -1.0, 1.0).unwrap();
    (0..500).for_each(|k| square.add_row("far", [(0, 1.0), (1, f64::from(k) / 500.0)], -f64::INFINITY, 3.0).unwrap());
    square
}

#[test]
fn propagation_finds_the_moments_of_the_uniform_law() {
    let beta_sd = (50.0f64 / (51.0 * 51.0 * 52.0)).sqrt();
    for (polytope, mean, sd) in
        [(families::simplex(50), 1.0 / 51.0, beta_sd), (crowded_square(), 0.0, (1.0f64 / 6.0).sqrt())]
    {
        let (rounded, settled) = rounded(&polytope, Rounding::default(), propagation::MOST_SWEEPS);
        let found = implied_moments(&rounded);
        assert!(settled && (found.0 - mean).abs() < 0.25 * sd && (found.1 / sd - 1.0).abs() < 0.15, "{found:?}");
    }
}

#[test]
fn a_fit_that_has_not_settled_still_gives_the_same_set() {
    let square = crowded_square();
    for sweeps in 0..4 {
        let (rounded, settled) = rounded(&square, Rounding::default(), sweeps);
        assert!(!settled);
        for angle in (0..12).map(f64::from) {
            let direction = [angle.cos(), angle.sin()];
            let reach = rounded.target().reach(&direction, 1.0, 1e9).unwrap();
            let edge = rounded.to_variables(&direction.map(|d| reach * d));
            assert!(reach > 0.0 && (edge[0].abs() + edge[1].abs() - 1.0).abs() < 1e-9, "{edge:?}");
        }
    }
}

#[test]
fn the_maps_undo_each_other_and_no_rounding_keeps_lengths() {
    for polytope in [families::birkhoff(3), families::random(4, 30)] {
        for rounding in [Rounding::default(), Rounding::None] {
            let (rounded, point) =
                (rounded(&polytope, rounding, propagation::MOST_SWEEPS).0, [0.02, -0.04, 0.04, 0.08]);
            let (x, middle) = (rounded.to_variables(&point), rounded.to_variables(&[0.0; 4]));
            assert!(rounded.to_point(&x).iter().zip(point).all(|(back, y)| (back - y).abs() < 1e-12));
            let length = x.iter().zip(middle).map(|(x, m)| (x - m).powi(2)).sum::<f64>().sqrt();
            assert_eq!((length - 0.1).abs() < 1e-12, rounding == Rounding::None);
        }
    }
}
