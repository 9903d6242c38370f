//! Every dense method on problems with known optima.

mod common;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use common::{dense_program, linear, solve};
use faer::{Mat, mat};
use isotrope_linalg_kernels::generic_number;
use isotrope_optimize::cutting::{Reply, Search, search};
use isotrope_optimize::{BarrierKind, Method, Settings, Solution, Status, optimize};
use isotrope_oracles::{
    Control, Density, FunctionOracle, Gaussian, Guarantee, Halt, MembershipOracle, Polytope, Problem, Progress, Region,
    Sense, Stage, families,
};

const INFINITY: f64 = f64::INFINITY;
const CUTTING: [Method; 4] = [Method::Ellipsoid, Method::CuttingPlane, Method::Vaidya, Method::LeeSidfordWong];

fn by(method: Method) -> Settings {
    Settings { method, ..Settings::default() }
}

fn along(barrier: BarrierKind) -> Settings {
    Settings { barrier: Some(barrier), ..Settings::default() }
}

/// All that serve any linear program quickly.
fn linear_methods() -> impl Iterator<Item = Settings> {
    Method::ALL[2..].iter().map(|&method| by(method)).chain([along(BarrierKind::Volumetric)])
}

/// Checks that the solution is optimal, that its point is feasible, and that its gap is true.
#[track_caller]
fn check(problem: &Problem, settings: Settings, exact: f64) -> Solution {
    let solution = solve(problem, settings);
    let (miss, scale, gap) = ((solution.value - exact).abs(), exact.abs().max(1.0), solution.gap.unwrap_or(INFINITY));
    let proved =
        solution.status == Status::Optimal && miss <= gap + 1e-11 * scale && gap <= 1.01 * settings.tolerance() * scale;
    assert!(proved, "{settings:?} gives {:?} at {} with the gap {gap}, not {exact}", solution.status, solution.value);
    assert_eq!(problem.polytope().broken_constraint(&solution.point, &vec![1.0; solution.point.len()]), None);
    solution
}

fn function(n: usize, value: impl Fn(&[f64]) -> f64 + Send + Sync + 'static) -> FunctionOracle {
    FunctionOracle::new(Guarantee::new(vec![0.0; n], 0.5, INFINITY), value).unwrap()
}

fn minimizing(set: impl Into<Problem>, oracle: FunctionOracle) -> Problem {
    set.into().with_density(Density::Function(Arc::new(oracle))).unwrap()
}

#[test]
fn dense_programs_in_twenty_dimensions_are_solved_at_a_vertex_and_on_a_face() {
    for (tight, seed) in [(20, 1), (7, 2)] {
        let (problem, exact) = dense_program(20, 100, tight, seed);
        linear_methods().for_each(|settings| drop(check(&problem, settings, exact)));
    }
}

#[test]
fn the_sampled_barriers_solve_a_program_in_ten_dimensions() {
    let (problem, exact) = dense_program(10, 40, 10, 3);
    for barrier in [BarrierKind::Universal, BarrierKind::Entropic] {
        check(&problem, along(barrier), exact);
    }
}

#[test]
fn flat_unbounded_and_tiny_sets_are_served() {
    let assignment = linear(families::birkhoff(3), &[4.0, 1.0, 3.0, 2.0, 0.0, 5.0, 3.0, 2.0, 2.0], Sense::Maximize);
    // The optimum lies far outside the first box, and one variable is free to go anywhere.
    let mut wedge = Polytope::unnamed([(0.0, INFINITY); 3]).unwrap();
    wedge.add_row("", [(0, 1.0), (1, -0.999)], -INFINITY, 1.0).unwrap();
    wedge.add_row("", [(1, 1.0), (0, -1.0)], -INFINITY, 0.0).unwrap();
    let (wedge, cone) =
        (linear(wedge, &[1.0, 0.0, 0.0], Sense::Maximize), Polytope::unnamed([(0.0, INFINITY); 2]).unwrap());
    for settings in linear_methods() {
        check(&assignment, settings, 11.0);
        check(&wedge, settings, 1000.0);
        check(&linear(cone.clone(), &[1.0, 2.0], Sense::Minimize), settings, 0.0);
        check(&linear(families::cube(1), &[3.0], Sense::Minimize), settings, -3.0);
        check(&linear(Polytope::unnamed([(2.0, 2.0)]).unwrap(), &[3.0], Sense::Minimize), settings, 6.0);
        assert_eq!(solve(&linear(cone.clone(), &[1.0, -1.0], Sense::Minimize), settings).status, Status::Unbounded);
        assert_eq!(solve(&Polytope::unnamed([(1.0, 0.0)]).unwrap().into(), settings).status, Status::Infeasible);
    }
}

#[test]
fn the_canonical_barrier_serves_a_box_a_simplex_and_an_ellipsoid_only() {
    let (cost, settings) = ([3.0, -1.0, 2.0, 0.5], along(BarrierKind::Canonical));
    let capped = Problem::from(families::simplex(4)).within(families::cube(4)).unwrap();
    let ellipsoid = Region::ball(4).unwrap().scaled(&[1.0, 2.0, 1.0, 4.0], &[1.0; 4]).unwrap();
    check(&linear(families::cube(4), &cost, Sense::Minimize), settings, -6.5);
    check(&linear(capped, &cost, Sense::Maximize), settings, 3.0);
    check(&linear(ellipsoid, &cost, Sense::Minimize), settings, 4.5 - 21f64.sqrt());
    for other in [families::cross_polytope(4).into(), Region::lp_ball(4, 3.0).unwrap()] {
        let refusal = optimize(&linear(other, &cost, Sense::Minimize), &settings, &Control::default()).unwrap_err();
        assert!(refusal.to_string().contains("canonical barrier"));
    }
}

#[test]
fn repeated_facets_lengthen_the_log_path_and_not_the_weighted_one() {
    let steps = |copies: usize, method: Method| {
        let mut set = Polytope::free(4).unwrap();
        for (i, row) in families::random(4, 30).matrix().iter().enumerate() {
            // Exact copies would be merged by presolve.
            let bent = |copy: usize| {
                row.iter().map(move |&(j, a)| (j, a + 1e-7 * generic_number((1000 * copy + 4 * i + j) as u64)))
            };
            (0..copies).for_each(|copy| set.add_row("", bent(copy), -INFINITY, 1.0).unwrap());
        }
        let solution = solve(
            &linear(set, &[1.0, 2.0, 3.0, 4.0], Sense::Minimize),
            Settings { tolerance: Some(1e-5), ..by(method) },
        );
        assert_eq!(solution.status, Status::Optimal);
        solution.iterations as f64
    };
    let growth = |method| steps(25, method) / steps(1, method);
    assert!(growth(Method::Barrier) > 4.0 && growth(Method::LeeSidford) < 1.3);
}

#[test]
fn cutting_planes_serve_curved_bodies_and_standard_densities() {
    let pair = |(i, j)| Mat::from_fn(3, 3, |r, c| f64::from((r, c) == (i, j) || (c, r) == (i, j)));
    let correlations =
        Region::spectrahedron(Mat::identity(3, 3).as_ref(), &[(0, 1), (0, 2), (1, 2)].map(pair)).unwrap();
    let hull =
        isotrope_hulls::vertex_polytope(mat![[0.0, 0.0], [2.0, 0.0], [3.0, 2.0], [0.0, 1.0]].as_ref(), None).unwrap();
    let gaussian = Density::Gaussian(Gaussian::independent(vec![-3.0, 5.0, -4.0], vec![1.0; 3]).unwrap());
    let nearest = Problem::from(Polytope::unnamed([(0.0, INFINITY); 3]).unwrap()).with_density(gaussian).unwrap();
    for settings in CUTTING.map(by) {
        check(&linear(Region::lp_ball(3, 3.0).unwrap(), &[1.0; 3], Sense::Maximize), settings, 9f64.cbrt());
        check(&linear(correlations.clone(), &[1.0; 3], Sense::Minimize), settings, -1.5);
        check(&linear(hull.clone(), &[1.0, 1.0], Sense::Maximize), settings, 5.0);
        check(&nearest, settings, 12.5);
    }
    let parabola = Region::spectrahedron(
        mat![[1.0, 0.0], [0.0, 0.0]].as_ref(),
        &[mat![[0.0, 1.0], [1.0, 0.0]], mat![[0.0, 0.0], [0.0, 1.0]]],
    );
    let downhill = linear(parabola.unwrap(), &[0.0, -1.0], Sense::Minimize);
    assert_eq!(solve(&downhill, Settings::default()).status, Status::Unbounded);
}

#[test]
fn a_membership_oracle_or_bare_values_give_an_approximate_optimum_with_a_true_gap() {
    let diamond = MembershipOracle::new(Guarantee::new([0.0; 4], 0.5, 1.0), |x: &[f64]| {
        x.iter().map(|x| x.abs()).sum::<f64>() <= 1.0
    });
    let by_membership =
        linear(Region::of(Arc::new(diamond.unwrap())).unwrap(), &[1.0, 2.0, -3.0, 0.5], Sense::Minimize);
    let kinked = function(4, |x| x.iter().zip([0.3, -0.2, 2.0, 0.1]).map(|(x, at)| (x - at).abs()).sum());
    for (problem, exact) in [(by_membership, -3.0), (minimizing(families::cube(4), kinked), 1.0)] {
        for method in CUTTING {
            let solution = solve(&problem, Settings { tolerance: Some(1e-8), ..by(method) });
            assert!(solution.status == Status::Approximate && solution.gap.unwrap() < 1e-3, "{solution:?}");
            assert!((0.0..=solution.gap.unwrap()).contains(&(solution.value - exact + 1e-12)), "{solution:?}");
        }
        assert!((solve(&problem, by(Method::Annealing)).value - exact).abs() < 1e-3 * exact.abs());
    }
}

#[test]
fn a_search_finds_a_small_ball_or_proves_that_none_fits() {
    let (n, space) = (6, Search { dimension: 6, outer_radius: 100.0, inner_radius: 1e-4 });
    let centre: Vec<_> = (0..n).map(|k| 50.0 * generic_number(k)).collect();
    let near = |radius: f64| {
        let centre = &centre;
        move |x: &[f64], normal: &mut [f64]| {
            normal.iter_mut().zip(x.iter().zip(centre)).for_each(|(normal, (x, centre))| *normal = x - centre);
            Ok(if normal.iter().map(|d| d * d).sum::<f64>() < radius * radius {
                Reply::Found
            } else {
                Reply::Outside { depth: 0.0 }
            })
        }
    };
    let calls = CUTTING.map(|method| {
        let [found, missed] =
            [1.01e-4, 0.0].map(|radius| search(space, near(radius), &by(method), &Control::default()).unwrap());
        assert_eq!((found.status, missed.status), (Status::Optimal, Status::Infeasible), "{method:?}");
        assert!(
            found.point.iter().zip(&centre).all(|(x, centre)| (x - centre).abs() < 1.01e-4) && missed.point.is_empty()
        );
        missed.oracle_calls as f64
    });
    let (n, bits) = (n as f64, 1e6f64.ln());
    assert!(
        calls[0] < 2.0 * n * (n + 1.0) * (bits + n.ln()) && calls[1..].iter().all(|&calls| calls < 3.0 * n * bits),
        "{calls:?}"
    );
}

#[test]
fn a_quasi_convex_function_is_minimized_without_a_claim_about_its_gap() {
    let squares = |x: &[f64]| x.iter().map(|x| (x - 0.3).powi(2)).sum::<f64>();
    let well = || {
        function(3, move |x| -(-20.0 * squares(x)).exp()).with_gradient(|x: &[f64], out: &mut [f64]| {
            out.iter_mut().zip(x).for_each(|(out, x)| *out = 1e-12 * (x - 0.3))
        })
    };
    for method in CUTTING {
        let solution = solve(&minimizing(families::cube(3), well()), Settings { quasi_convex: true, ..by(method) });
        assert!(
            solution.status == Status::Approximate && solution.gap.is_none() && solution.value < -0.999,
            "{solution:?}"
        );
    }
}

#[test]
fn annealing_minimizes_a_kinked_function_in_fifty_dimensions_even_with_noise() {
    const N: usize = 50;
    // The largest of the differences between neighbours, which no single coordinate can lower. It is 1 at its least.
    let exact = |x: &[f64]| {
        let away = |j: usize| x[j] - (generic_number(j as u64) - 1.0);
        1.0 + (1..N).map(|j| (away(j) - 0.9 * away(j - 1)).abs()).fold(away(0).abs(), f64::max)
    };
    // Over the cube it rises by more than this.
    let tolerance = 1e-3 * 1.9;
    for noise in [0.0, tolerance / N as f64] {
        let noisy =
            function(N, move |x| exact(x) + 2.0 * noise * (generic_number(x[0].to_bits() ^ x[N - 1].to_bits()) - 1.0));
        let solution = solve(
            &minimizing(families::cube(N), noisy),
            Settings { tolerance: Some(tolerance), ..Settings::default() },
        );
        assert_eq!((solution.method, solution.status), (Method::Annealing, Status::Approximate));
        assert!(exact(&solution.point) - 1.0 <= tolerance, "{}", exact(&solution.point));
    }
}

#[test]
fn annealing_finds_a_minimum_that_is_far_away_in_all_of_space() {
    let far = function(5, |x| x.iter().map(|x| (x - 300.0).abs()).fold(0.0, f64::max));
    assert!(solve(&minimizing(Problem::unconstrained(5).unwrap(), far), Settings::default()).value < 1e-3);
}

#[test]
fn a_stopped_run_keeps_its_best_point_and_is_not_optimal() {
    let (problem, exact) = dense_program(10, 60, 10, 1);
    for settings in linear_methods() {
        let flag = AtomicBool::new(false);
        let stop = |progress: Progress| flag.store(progress.stage == Stage::Optimizing, Ordering::Relaxed);
        let solution =
            optimize(&problem, &settings, &Control { interrupt: Some(&flag), observer: Some(&stop), deadline: None })
                .unwrap();
        assert!(solution.status == Status::Halted(Halt::Interrupted) && solution.value > exact, "{solution:?}");
    }
}
