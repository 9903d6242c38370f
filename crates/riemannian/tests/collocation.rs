//! The order, the error control and the failures of the ODE solver.

use isotrope_riemannian::{Collocation, OdeError, Steps};

/// `y' = t y²`, whose solution from `y(0) = 1` is `2 / (2 - t²)`.
fn solve(order: usize, end: f64, steps: Steps) -> Result<(f64, usize), OdeError> {
    let slope = |t: f64, y: &[f64], out: &mut [f64]| {
        out[0] = t * y[0] * y[0];
        true
    };
    let mut y = [1.0];
    let taken = Collocation::new(order)?.solve(slope, &mut y, (0.0, end), steps)?;
    Ok(((y[0] - 2.0 / (2.0 - end * end)).abs(), taken))
}

#[test]
fn halving_the_step_shows_the_stated_order() {
    // A turn at the speed `|y|²`. On the other equation the leading error of order 8 nearly cancels.
    let turn = |_: f64, y: &[f64], out: &mut [f64]| {
        let speed = y[0] * y[0] + y[1] * y[1];
        out.copy_from_slice(&[speed * y[1], -speed * y[0]]);
        true
    };
    for (order, count) in [(2, 32), (4, 16), (6, 8), (8, 4)] {
        let [coarse, fine] = [count, 2 * count].map(|count| {
            let mut y = [0.0, 1.0];
            Collocation::new(order).unwrap().solve(turn, &mut y, (0.0, 1.5), Steps::Fixed(count)).unwrap();
            (y[0] - 1.5f64.sin()).hypot(y[1] - 1.5f64.cos())
        });
        assert!(((coarse / fine).log2() - order as f64).abs() < 0.2, "{order}: {coarse:e}, {fine:e}");
    }
}

#[test]
fn error_control_meets_its_tolerance_in_both_directions() {
    for (order, tolerance) in [(4, 1e-6), (6, 1e-9), (12, 1e-12)] {
        for end in [1.3, -1.3] {
            let (error, steps) = solve(order, end, Steps::Tolerance(tolerance)).unwrap();
            assert!(error < 7.0 * tolerance * steps as f64 && steps < 60, "{order}: {error:e} in {steps}");
        }
    }
}

#[test]
fn failures_name_their_cause_and_time() {
    let blown = solve(6, 2.0, Steps::Tolerance(1e-9));
    assert!(matches!(blown, Err(OdeError::NoConvergence(time)) if (time - 2f64.sqrt()).abs() < 1e-6), "{blown:?}");
    assert!(matches!(solve(6, 2.0, Steps::Fixed(1)), Err(OdeError::NoConvergence(0.0))));
    for (order, end, steps) in
        [(3, 1.0, Steps::Fixed(1)), (4, f64::NAN, Steps::Fixed(1)), (4, 1.0, Steps::Tolerance(0.0))]
    {
        assert!(matches!(solve(order, end, steps), Err(OdeError::BadSetting)));
    }
    let drain = |_: f64, y: &[f64], out: &mut [f64]| {
        out[0] = -1.0;
        y[0] > 0.0
    };
    let drained = Collocation::new(4).unwrap().solve(drain, &mut [1.0], (0.0, 3.0), Steps::Tolerance(1e-9));
    assert!(matches!(drained, Err(OdeError::LeftDomain(time)) if (time - 1.0).abs() < 0.2), "{drained:?}");
}
