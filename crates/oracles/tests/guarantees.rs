//! What the oracles refuse, and the cuts that they make.

use isotrope_oracles::{
    Body, FalseGuarantee, FunctionOracle, Guarantee, MembershipOracle, OracleError, SeparationOracle,
};

fn in_square(x: &[f64]) -> bool {
    x.iter().all(|x| x.abs() <= 1.0)
}

fn fault<T: std::fmt::Debug>(outcome: Result<T, OracleError>) -> FalseGuarantee {
    *outcome.unwrap_err().0.downcast().unwrap()
}

#[test]
fn a_guarantee_is_checked_when_it_is_given() {
    let refusal =
        |start: [f64; 2], inner, outer| fault(MembershipOracle::new(Guarantee::new(start, inner, outer), in_square));
    for (start, inner, outer) in
        [([f64::NAN, 0.0], 1.0, 2.0), ([0.0; 2], 0.0, 2.0), ([0.0; 2], 1.0, 0.5), ([0.0; 2], 1.0, f64::NAN)]
    {
        assert_eq!(refusal(start, inner, outer), FalseGuarantee::Malformed);
    }
    assert_eq!(
        refusal([3.0, 0.0], 1.0, 9.0).to_string(),
        "the guarantee is false: the oracle puts x0 = (3, 0) outside"
    );
    assert!(matches!(refusal([0.0, 0.5], 1.0, 9.0), FalseGuarantee::InnerBallOutside(point) if point[1] > 1.0));
    let infinite = FunctionOracle::new(Guarantee::new([0.0], 1.0, 2.0), |_: &[f64]| f64::INFINITY);
    assert!(matches!(fault(infinite), FalseGuarantee::StartOutside(_)));
}

#[test]
fn a_guarantee_is_checked_at_every_call() {
    let guarantee = || Guarantee::new([0.0; 2], 1.0, 1.2);
    let square = MembershipOracle::new(guarantee(), in_square).unwrap();
    assert!(!square.contains(&[5.0, 5.0], &mut []).unwrap());
    assert!(matches!(fault(square.contains(&[1.0, 1.0], &mut [])), FalseGuarantee::BeyondOuterBall(..)));
    assert_eq!(square.calls(), 5 + 2);

    let cut = |normal: [f64; 2]| {
        let separate = move |x: &[f64], out: &mut [f64]| {
            out.copy_from_slice(&normal);
            in_square(x)
        };
        SeparationOracle::new(guarantee(), separate).unwrap().separate(&[2.0, 0.0], &mut [0.0; 2], &mut [])
    };
    assert_eq!(cut([1.0, 0.0]).unwrap(), Some(0.0));
    assert!(matches!(fault(cut([-1.0, 0.0])), FalseGuarantee::WrongNormal(_)));
    assert!(matches!(fault(cut([f64::NAN, 0.0])), FalseGuarantee::NotFinite("normal", _)));
}

#[test]
fn membership_alone_gives_a_deep_cut_even_past_a_corner() {
    let square = MembershipOracle::new(Guarantee::new([0.0; 2], 0.5, 2.0), in_square).unwrap();
    for x in [[3.0, 0.2], [2.0, 2.0], [-1e4, 9e3]] {
        let mut normal = [0.0; 2];
        let depth = square.separate(&x, &mut normal, &mut []).unwrap().unwrap();
        let deepest = normal[0] * x[0] + normal[1] * x[1] - normal[0].abs() - normal[1].abs();
        assert!(depth <= deepest && depth > 0.99 * deepest, "{normal:?} at {x:?}");
    }
}
