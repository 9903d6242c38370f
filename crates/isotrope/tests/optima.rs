//! What ties optimization to sampling: the talk's statements, and sampling near the optimum.

use isotrope::{
    Control, Density, Estimate, Goal, Objective, OptimizeMethod, OptimizeOptions, Options, Polytope, Problem, Sample,
    Sense, SolutionStatus, families,
};

const LIMIT: f64 = 4.5;

fn draw(problem: &Problem, options: Options) -> Sample {
    isotrope::sample(problem, &Options { seed: Some(1), ..options }, &Control::default()).unwrap().done().unwrap()
}

fn draws(count: usize) -> Options {
    Options { goal: Goal::Draws(count), ..Options::default() }
}

/// The mean and its error, of independent values.
fn mean_of(values: &[f64]) -> (f64, f64) {
    let (count, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count).sqrt())
}

fn agrees(estimate: Estimate, exact: f64) -> bool {
    (estimate.mean - exact).abs() < LIMIT * estimate.std_error
}

fn objective(cost: &[f64], sense: Sense) -> Objective {
    Objective { terms: cost.iter().copied().enumerate().collect(), constant: 0.0, sense }
}

#[test]
fn a_cut_through_the_mean_of_random_points_keeps_nearly_one_over_e() {
    // The worst body is a simplex, and the worst cut is parallel to a facet. It keeps a smaller simplex.
    let (n, m) = (6, 400);
    let heights = draw(&families::simplex(n).into(), draws(100 * m)).column(0);
    let kept = |stretch: f64| {
        let cuts = heights.chunks(m).map(|points| stretch * points.iter().sum::<f64>() / m as f64);
        mean_of(&cuts.map(|height| (1.0 - height).powi(n as i32)).collect::<Vec<_>>())
    };
    let holds = |(mean, error): (f64, f64)| mean + LIMIT * error >= (-1f64).exp() - (n as f64 / m as f64).sqrt();
    assert!(holds(kept(1.0)) && !holds(kept(1.6)));
}

fn tilted(set: Polytope, t: f64) -> Sample {
    let rate = Density::Exponential(vec![t; set.variables()]);
    draw(&Problem::from(set).with_density(rate).unwrap(), draws(40_000))
}

fn cone(n: usize) -> Polytope {
    Polytope::unnamed(vec![(0.0, f64::INFINITY); n]).unwrap()
}

#[test]
fn the_mean_gap_is_at_most_n_over_t_and_just_that_on_a_cone() {
    let (n, sum) = (10, |x: &[f64]| x.iter().sum::<f64>());
    for t in [1.0, 8.0, 100.0] {
        let (on_cone, on_simplex) =
            (tilted(cone(n), t).expectation(sum), tilted(families::simplex(n), t).expectation(sum));
        assert!(agrees(on_cone, n as f64 / t) && !agrees(on_cone, (n - 1) as f64 / t));
        assert!(on_simplex.mean <= n as f64 / t + LIMIT * on_simplex.std_error);
    }
}

#[test]
fn neighbouring_phases_overlap_with_a_ratio_under_five() {
    let (n, t) = (16, 30.0);
    for set in [cone(n), families::simplex(n), families::cube(n)] {
        let cold = tilted(set.clone(), t);
        let least = if set.bounds()[0].0 < 0.0 { -(n as f64) } else { 0.0 };
        // E_P[P / Q] is E_P[w] E_P[1 / w] for any multiple w of Q / P. It comes with its relative error.
        let overlap = |sample: &Sample, change: f64| {
            let [up, down] =
                [change, -change].map(|rate| sample.expectation(|x| (rate * (x.iter().sum::<f64>() - least)).exp()));
            (up.mean * down.mean, up.std_error / up.mean + down.std_error / down.mean)
        };
        let step = t / (n as f64).sqrt();
        for (ratio, error) in [overlap(&cold, step), overlap(&tilted(set.clone(), t + step), step)] {
            assert!(ratio * (1.0 + LIMIT * error) < 5.0, "{ratio}");
        }
        let (ratio, error) = overlap(&cold, step);
        assert!(set != cone(n) || (ratio / (1.0 - 1.0 / n as f64).powi(-(n as i32)) - 1.0).abs() < LIMIT * error);
        assert!(overlap(&cold, 2.0 * step).0 > 5.0, "a step that is twice as long must fail");
    }
}

#[test]
fn the_means_of_annealing_lie_on_the_entropic_central_path() {
    let cost = [1.0, -2.0, 0.5, 3.0];
    let problem = Problem::from(Polytope::unnamed([(0.0, 1.0); 4]).unwrap())
        .with_objective(objective(&cost, Sense::Minimize))
        .unwrap();
    let path = |seed| {
        let options = OptimizeOptions {
            method: OptimizeMethod::Annealing,
            path: true,
            seed: Some(seed),
            ..OptimizeOptions::default()
        };
        isotrope::optimize(&problem, &options, &Control::default()).unwrap().path
    };
    let paths: Vec<_> = (0..60).map(path).collect();
    // On a box the path is known: the barrier's gradient at this point is -t c.
    let central = |rate: f64| 1.0 / rate - 1.0 / rate.exp_m1();
    let on_path = |phase: usize, stretch: f64| {
        (0..cost.len()).all(|j| {
            let steps = paths.iter().map(|path| &path[phase]);
            let misses: Vec<_> = steps
                .map(|step| (step.point[j] - central(stretch * step.t.unwrap() * cost[j])) * step.t.unwrap())
                .collect();
            let (mean, error) = mean_of(&misses);
            mean.abs() < LIMIT * error
        })
    };
    assert!([1, 5, 12].into_iter().all(|phase| on_path(phase, 1.0)) && !on_path(12, 1.2));
}

#[test]
fn a_fraction_of_the_optimum_keeps_a_corner_and_all_of_it_keeps_the_best_face() {
    let near = |cost: &[f64], sense, fraction| {
        let problem = Problem::from(families::simplex(4)).with_objective(objective(cost, sense)).unwrap();
        draw(&problem, Options { optimum_fraction: Some(fraction), ..draws(4000) })
    };
    for (cost, sense) in [(5.0, Sense::Maximize), (-5.0, Sense::Minimize)] {
        let corner = near(&[cost, 0.0, 0.0, 0.0], sense, 0.9);
        assert!(corner.column(0).iter().all(|&x| x > 0.9 - 1e-8) && agrees(corner.estimate(0), 0.9 + 0.1 / 5.0));
    }
    let edge = near(&[1.0, 1.0, 0.0, 0.0], Sense::Maximize, 1.0);
    assert!(edge.points().all(|x| x[0] + x[1] > 1.0 - 1e-7) && agrees(edge.expectation(|x| x[0] * x[0]), 1.0 / 3.0));
}

#[test]
fn a_seed_fixes_the_solution_at_any_thread_count() {
    let problem = Problem::from(families::random(6, 40)).with_objective(objective(&[1.0; 6], Sense::Minimize)).unwrap();
    for method in [OptimizeMethod::Annealing, OptimizeMethod::CuttingPlane] {
        let options =
            |threads| OptimizeOptions { method, seed: Some(5), threads: Some(threads), ..OptimizeOptions::default() };
        let [one, three] =
            [1, 3].map(|threads| isotrope::optimize(&problem, &options(threads), &Control::default()).unwrap());
        assert_eq!(one, three);
    }
}

#[test]
fn facets_far_from_the_optimum_do_not_keep_it_from_being_proved() {
    let objective = Objective { terms: vec![(0, 1.0), (1, -0.5), (3, 0.2)], constant: 0.0, sense: Sense::Minimize };
    let problem = Problem::from(families::random(4, 1500)).with_objective(objective).unwrap();
    let solve = |method| {
        let options = OptimizeOptions { method, tolerance: Some(1e-3), seed: Some(1), ..OptimizeOptions::default() };
        isotrope::optimize(&problem, &options, &Control::default()).unwrap()
    };
    let exact = solve(OptimizeMethod::InteriorPoint);
    for method in [OptimizeMethod::Barrier, OptimizeMethod::LeeSidford, OptimizeMethod::Annealing] {
        let found = solve(method);
        assert_eq!(found.status, SolutionStatus::Optimal, "{method:?}");
        assert!(found.value - found.gap.unwrap() <= exact.value && exact.value - exact.gap.unwrap() <= found.value);
    }
}

#[test]
fn the_mode_of_a_density_on_a_polytope_is_proved() {
    let n = 60;
    let solve = |set: Polytope, density, mode: Vec<f64>| {
        let problem = Problem::from(set).with_density(density).unwrap();
        let found = isotrope::optimize(&problem, &OptimizeOptions::default(), &Control::default()).unwrap();
        let least = -problem.density().log_value(&mode).unwrap();
        assert_eq!((found.status, found.method), (SolutionStatus::Optimal, OptimizeMethod::Barrier));
        assert!((-1e-12..=found.gap.unwrap()).contains(&(found.value - least)), "{} is not {least}", found.value);
    };
    // On a box each variable is clamped by itself, and those with no weight may be anywhere.
    let (means, sd) = (Vec::from_iter((0..n).map(|j| (j as f64 - 30.0) / 7.0)), |j| [0.01, 3.0, f64::INFINITY][j % 3]);
    let gaussian = Density::Gaussian(isotrope::Gaussian::independent(means.clone(), (0..n).map(sd).collect()).unwrap());
    solve(families::cube(n), gaussian, means.iter().map(|mean| mean.clamp(-1.0, 1.0)).collect());
    let alpha = Vec::from_iter((0..n).map(|j| 1.0 + (j % 4) as f64));
    let mode = alpha.iter().map(|alpha| (alpha - 1.0) / (1.5 * n as f64)).collect();
    solve(families::simplex(n), Density::Dirichlet(alpha), mode);
}
