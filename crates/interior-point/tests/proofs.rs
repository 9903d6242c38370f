//! Each kind of finding, checked against its definition.

use isotrope_interior_point::{Finding, Goal, System, search};
use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{Control, Side};

/// `x0 + x1 = 1` and `x0 + x1 + x2 + x3 = 1 + gap`, with `x >= 0`.
fn squeezed(gap: f64) -> System {
    let matrix = SparseRows::from_dense(4, &[[1.0, 1.0, 0.0, 0.0], [1.0; 4]]);
    System { matrix, rhs: vec![1.0.into(), (1.0 + gap).into()], bounds: vec![(0.0.into(), f64::INFINITY.into()); 4] }
}

fn find(system: &System) -> Finding {
    search(system, None, Goal::AnyProof, &Control::default()).unwrap()
}

#[test]
fn a_gap_of_zero_is_flat() {
    let Finding::Flat { mut tight, .. } = find(&squeezed(0.0)) else { panic!("not flat") };
    tight.sort();
    assert_eq!(tight, [(2, Side::Lower), (3, Side::Lower)]);
}

#[test]
fn a_tiny_positive_gap_is_thin_and_has_a_centre() {
    let (gap, control) = (2f64.powi(-38), Control::default());
    let Finding::Interior(mut interior) = find(&squeezed(gap)) else { panic!("no interior") };
    interior.centre(&control).unwrap();
    let x = interior.point();
    assert!(((x[2] + x[3]) / gap - 1.0).abs() < 1e-6 && (x[2] / gap - 0.5).abs() < 0.1, "{x:?}");
}

#[test]
fn a_tiny_negative_gap_has_a_farkas_certificate() {
    let system = squeezed(-1e-10);
    let Finding::Empty(y) = find(&system) else { panic!("not empty") };
    assert!((0..4).all(|j| system.matrix.transpose().dot(j, &y) >= 0.0));
    assert!(y[0] * system.rhs[0].value + y[1] * system.rhs[1].value < 0.0);
}
