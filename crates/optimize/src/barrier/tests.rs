//! Each barrier's derivatives against known values, on the interval (0, 1) at a quarter.

use std::f64::consts::PI;

use isotrope_linalg_kernels::dense;

use super::*;
use crate::facets::Facets;

/// The interval, moved so that its middle is the origin.
fn interval() -> Facets {
    Facets::cube(1, 0.5)
}

/// The first and second derivative, after an approach in small steps.
fn at_a_quarter(barrier: &mut dyn Barrier) -> [f64; 2] {
    let mut at = |x: f64| barrier.derivatives(&[x], &Control::default()).unwrap().unwrap();
    let Derivatives { frame, gradient, hessian } =
        [0.0, -0.1, -0.2, -0.25].map(&mut at).into_iter().next_back().unwrap();
    [dense::apply(frame.transpose(), &gradient)[0], hessian[(0, 0)] * frame[(0, 0)].powi(2)]
}

#[test]
fn closed_forms_have_their_derivatives() {
    let root = 2f64.sqrt();
    for (mut barrier, exact) in [
        (Box::new(Weighted::new(interval(), Rule::Log)) as Box<dyn Barrier>, [-8.0 / 3.0, 160.0 / 9.0]),
        (Box::new(Weighted::new(interval(), Rule::Volumetric)), [-52.0 / 15.0 * root, 4432.0 / 225.0 * root]),
        (canonical::on_polytope(&interval(), &Control::default()).unwrap(), [-PI, 2.0 * PI * PI]),
    ] {
        let found = at_a_quarter(&mut *barrier);
        assert!((0..2).all(|k| (found[k] / exact[k] - 1.0).abs() < 1e-12), "{found:?}, not {exact:?}");
    }
}

#[test]
fn sampled_barriers_have_their_derivatives_within_their_errors() {
    const SEEDS: u64 = 40;
    let (facets, universal, entropic) = (interval(), [-8.0 / 3.0, 160.0 / 9.0], [-3.593_511_969_4, 20.678_097_103]);
    let matches = |found: &[[f64; 2]], exact: [f64; 2]| {
        (0..2).all(|k| {
            let mean = found.iter().map(|pair| pair[k]).sum::<f64>() / SEEDS as f64;
            let variance = found.iter().map(|pair| (pair[k] - mean).powi(2)).sum::<f64>() / (SEEDS - 1) as f64;
            (mean - exact[k]).abs() < 4.5 * (variance / SEEDS as f64).sqrt()
        })
    };
    let polar: Vec<_> = (0..SEEDS).map(|seed| at_a_quarter(&mut sampled::Universal::new(&facets, seed))).collect();
    let tilted: Vec<_> = (0..SEEDS).map(|seed| at_a_quarter(&mut sampled::Entropic::new(&facets, seed))).collect();
    assert!(matches(&polar, universal) && matches(&tilted, entropic));
    assert!(!matches(&polar, entropic) && !matches(&tilted, universal));
}
