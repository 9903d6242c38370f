//! The interior-point method, whose every answer is checked here by its certificate.

mod common;

use common::{dense_program, linear, solve};
use isotrope_optimize::{Certificate, Settings, Solution, Status};
use isotrope_oracles::{Polytope, Problem, Sense, Subject, families};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const INFINITY: f64 = f64::INFINITY;

/// The least value of `weight * t` within the limits, where a weight that is only rounding error counts as 0.
fn least(weight: f64, (lower, upper): (f64, f64), noise: f64) -> f64 {
    if weight.abs() <= noise { 0.0 } else { weight * if weight > 0.0 { lower } else { upper } }
}

/// The least value of `cost · x` that the weights `rows` prove, by weak duality.
fn dual_bound(polytope: &Polytope, cost: &[f64], rows: &[f64], noise: f64) -> f64 {
    let mut reduced = cost.to_vec();
    polytope.matrix().add_combination(&rows.iter().map(|y| -y).collect::<Vec<_>>(), &mut reduced);
    let weighted = rows.iter().zip(polytope.row_limits()).chain(reduced.iter().zip(polytope.bounds()));
    weighted.map(|(&weight, &limits)| least(weight, limits, noise)).sum()
}

/// Whether the solution's certificate proves its status.
fn is_proved(problem: &Problem, solution: &Solution) -> bool {
    let (polytope, n) = (problem.polytope(), problem.polytope().variables());
    let sign = problem.objective().map_or(1.0, |objective| objective.sense.sign());
    let cost = problem.objective().map_or(vec![0.0; n], |objective| objective.to_minimize(n).0);
    match (solution.status, &solution.certificate) {
        (Status::Optimal, Some(Certificate::Duals { rows, .. })) => {
            let bound = dual_bound(polytope, &cost, &rows.iter().map(|y| sign * y).collect::<Vec<_>>(), 1e-7);
            let value: f64 = cost.iter().zip(&solution.point).map(|(c, x)| c * x).sum();
            let sizes: Vec<_> = solution.point.iter().map(|x| 10.0 + x.abs()).collect();
            polytope.broken_constraint(&solution.point, &sizes).is_none()
                && (value - bound).abs() <= 1e-5 * value.abs().max(1.0)
                && (sign * value - solution.value).abs() <= 1e-9 * value.abs().max(1.0)
        }
        (Status::Infeasible, Some(Certificate::Conflict(conflict))) => {
            let size = conflict.multipliers.iter().fold(0.0, |most: f64, y| most.max(y.abs()));
            let weights: Vec<_> = conflict.multipliers.iter().map(|y| -y / size).collect();
            dual_bound(polytope, &vec![0.0; n], &weights, 1e-10) > 0.0
        }
        (Status::Unbounded, Some(Certificate::Ray(ray))) => {
            let noise = 1e-9 * ray.iter().fold(0.0, |most: f64, d| most.max(d.abs()));
            let stays =
                |rate: f64, subject| least(-rate, polytope.limits(subject), noise).is_infinite() || rate.abs() <= noise;
            (0..n).all(|j| stays(ray[j], Subject::Variable(j)))
                && (0..polytope.rows()).all(|i| stays(polytope.matrix().dot(i, ray), Subject::Row(i)))
                && cost.iter().zip(ray).map(|(c, d)| c * d).sum::<f64>() < 0.0
        }
        _ => false,
    }
}

#[test]
fn an_assignment_problem_has_a_permutation_as_its_optimum() {
    for (sense, best) in [(Sense::Minimize, 5.0), (Sense::Maximize, 11.0)] {
        let problem = linear(families::birkhoff(3), &[4.0, 1.0, 3.0, 2.0, 0.0, 5.0, 3.0, 2.0, 2.0], sense);
        let mut solution = solve(&problem, Settings::default());
        assert!(is_proved(&problem, &solution) && (solution.value - best).abs() <= solution.gap.unwrap() + 1e-12);
        if let Some(Certificate::Duals { rows, .. }) = &mut solution.certificate {
            rows[0] += 5.0;
        }
        assert!(!is_proved(&problem, &solution), "wrong duals must show");
    }
}

#[test]
fn dense_programs_reach_their_planted_optimum_even_on_a_face() {
    for (n, m, tight) in [(20, 60, 20), (20, 400, 20), (30, 100, 4), (10, 50, 25), (10, 3, 3)] {
        let (problem, exact) = dense_program(n, m, tight, 1);
        let solution = solve(&problem, Settings::default());
        assert!(is_proved(&problem, &solution) && (solution.value - exact).abs() <= 1e-8 * exact.abs().max(1.0));
    }
}

#[test]
fn programs_with_very_many_rows_get_a_proof_of_each_kind() {
    for tight in [5, 2, 30] {
        let (problem, exact) = dense_program(5, 5000, tight, 1);
        let solution = solve(&problem, Settings::default());
        assert!(is_proved(&problem, &solution) && (solution.value - exact).abs() <= 1e-8 * exact.abs().max(1.0));
    }
    // Tangents of a parabola, and one row that no spread of the rows would take.
    for (last, sense, status) in [
        ((-INFINITY, 2.0), Sense::Minimize, Status::Optimal),
        ((-INFINITY, 2.0), Sense::Maximize, Status::Optimal),
        ((-INFINITY, -1.0), Sense::Minimize, Status::Infeasible),
        ((1.0, INFINITY), Sense::Maximize, Status::Unbounded),
    ] {
        let mut set = Polytope::free(2).unwrap();
        for at in (0..5001).map(|i| f64::from(i) / 1000.0 - 2.5) {
            set.add_row("", [(0, -2.0 * at), (1, 1.0)], -at * at, INFINITY).unwrap();
        }
        set.add_row("last", [(1, 1.0)], last.0, last.1).unwrap();
        let problem = linear(set, &[0.3, 1.0], sense);
        let solution = solve(&problem, Settings::default());
        assert!(solution.status == status && is_proved(&problem, &solution), "{:?}", solution.status);
    }
}

#[test]
fn a_tolerance_below_rounding_is_not_met() {
    let solution = solve(&dense_program(20, 60, 20, 1).0, Settings { tolerance: Some(1e-30), ..Settings::default() });
    assert_eq!(solution.status, Status::NotConverged);
}

#[test]
fn a_conflict_far_below_the_usual_tolerances_is_found_in_small_units() {
    let mut set = Polytope::unnamed([(0.0, 1e-12); 3]).unwrap();
    set.add_row("one", [(0, 1.0), (1, 1.0)], 1.5e-12, INFINITY).unwrap();
    set.add_row("other", [(1, 1.0), (2, 1.0)], 1.5e-12, INFINITY).unwrap();
    set.add_row("all", [(0, 1.0), (1, 1.0), (2, 1.0)], -INFINITY, 1.9e-12).unwrap();
    assert_eq!(solve(&linear(set, &[1.0; 3], Sense::Minimize), Settings::default()).status, Status::Infeasible);
}

fn limits() -> impl Strategy<Value = (f64, f64)> {
    (-3..=1, 0..5, 0..6).prop_map(|(low, width, kind)| {
        let (lower, upper) = (f64::from(low), f64::from(low + width));
        [(lower, upper), (lower, upper), (0.0, INFINITY), (lower, INFINITY), (-INFINITY, upper), (-INFINITY, INFINITY)]
            [kind as usize]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    // Small whole numbers make every reduction and every kind of degeneracy common.
    #[test]
    fn every_small_program_gets_a_proof(
        columns in prop::collection::vec((limits(), -2..=2), 1..6),
        rows in prop::collection::vec((limits(), prop::collection::vec(prop::sample::select(&[0.0, 0.0, 0.0, 1.0, -1.0, 2.0][..]), 5)), 0..6),
        maximize: bool,
    ) {
        let mut set = Polytope::unnamed(columns.iter().map(|column| column.0)).unwrap();
        for ((lower, upper), row) in rows {
            set.add_row("", row.into_iter().take(columns.len()).enumerate(), lower, upper).unwrap();
        }
        let cost: Vec<_> = columns.iter().map(|column| f64::from(column.1)).collect();
        let problem = linear(set, &cost, if maximize { Sense::Maximize } else { Sense::Minimize });
        let solution = solve(&problem, Settings::default());
        prop_assert!(is_proved(&problem, &solution), "{solution:?}");
    }
}
