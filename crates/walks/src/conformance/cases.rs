//! The standard cases: every kind of body and density of `isotrope-oracles`, in two or three dimensions.

use std::sync::{Arc, LazyLock};

use faer::{Mat, mat};
use isotrope_linalg_kernels::SparseRows;
use isotrope_oracles::{
    Affine, BarrierOracle, Factor, FunctionOracle, Guarantee, Law, MembershipOracle, Powers, Region, SeparationOracle,
    families,
};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::Gamma;

use super::Case;
use super::case::{Variant, rejection};

const INFINITY: f64 = f64::INFINITY;
const POSITIVE: Factor = Factor::between(0.0, INFINITY);

type Built<T> = Result<T, Box<dyn std::error::Error>>;

/// The standard cases, which are built on first use.
pub fn cases() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
        let groups = [polytopes, curved_bodies, oracles, densities, functions];
        groups.into_iter().flat_map(|group| group().expect("the standard cases are valid")).collect()
    });
    &CASES
}

/// The energy within a set.
fn within(inside: bool, energy: f64) -> f64 {
    if inside { energy } else { INFINITY }
}

fn square(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

fn in_simplex(x: &[f64]) -> bool {
    x.iter().all(|&x| x >= 0.0) && x.iter().sum::<f64>() <= 1.0
}

fn simplex(n: usize) -> Law {
    Law::uniform_on(&families::simplex(n).into())
}

fn varied(name: &'static str, law: &Law, variant: Variant, radius: f64, energy: fn(&[f64]) -> f64) -> Case {
    Case::build(name, law, variant, Box::new(energy), |energy, rng| rejection(law.dimension(), radius, energy, rng))
}

fn polytopes() -> Built<Vec<Case>> {
    let mut crowded = Law::independent(vec![Factor::between(-1.0, 1.0); 3]);
    (0..6).for_each(|_| crowded.add_form([(0, 1.0), (1, 1.0), (2, -0.5)], Factor::between(-INFINITY, 0.7)));
    Ok(vec![
        varied("triangle", &simplex(2), Variant::Precise, 1.0, |x| within(in_simplex(x), 0.0)),
        varied("simplex", &simplex(3), Variant::SparseAxes, 1.0, |x| within(in_simplex(x), 0.0)),
        Case::new("box with a repeated cut", &crowded, 1.0, |x| {
            within(x.iter().all(|x| x.abs() <= 1.0) && x[0] + x[1] - 0.5 * x[2] <= 0.7, 0.0)
        }),
    ])
}

fn curved_bodies() -> Built<Vec<Case>> {
    let ellipsoid =
        Region::ellipsoid(&[0.2, 0.0, 0.0], mat![[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 3.0]].as_ref())?;
    let sheared =
        Region::lp_ball(3, 3.0)?.image(mat![[1.0, 0.5, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.5]].as_ref(), &[0.0; 3])?;
    let entry = |place| Mat::from_fn(3, 3, |i, j| f64::from((i, j) == place || (j, i) == place));
    let correlations = Region::spectrahedron(Mat::identity(3, 3).as_ref(), &[(0, 1), (0, 2), (1, 2)].map(entry))?;
    let lens = Region::ball(3)?.intersection(Region::ball(3)?.scaled(&[1.0; 3], &[0.8, 0.0, 0.0])?)?;
    let cut_lens = lens.intersection(Region::from(families::cube(3)).scaled(&[1.0, 0.4, 1.0], &[0.0; 3])?)?;
    let arms = vec![
        Region::ball(2)?.scaled(&[1.0, 0.3], &[0.0; 2])?,
        Region::from(families::cube(2)).scaled(&[0.2, 1.0], &[0.1, 0.0])?,
    ];
    Ok(vec![
        varied("ball", &Law::uniform_on(&Region::ball(3)?), Variant::Diagonal, 1.0, |x| within(square(x) <= 1.0, 0.0)),
        Case::new("ellipsoid", &Law::uniform_on(&ellipsoid), 1.1, |x| {
            within(square(&[x[0] - 0.2, x[1], x[0] - 0.2 + x[1]]) + 3.0 * x[2] * x[2] <= 1.0, 0.0)
        }),
        Case::new("1-ball", &Law::uniform_on(&Region::lp_ball(3, 1.0)?), 1.0, |x| {
            within(x.iter().map(|x| x.abs()).sum::<f64>() <= 1.0, 0.0)
        }),
        Case::new("sheared 3-ball", &Law::uniform_on(&sheared), 1.5, |x| {
            within([x[0] - 0.5 * x[1], x[1], 2.0 * x[2]].map(|u| u.abs().powi(3)).iter().sum::<f64>() <= 1.0, 0.0)
        }),
        Case::new("spectrahedron", &Law::uniform_on(&correlations), 1.0, |x| {
            within(x.iter().all(|x| x.abs() <= 1.0) && square(x) <= 1.0 + 2.0 * x[0] * x[1] * x[2], 0.0)
        }),
        Case::new("intersection", &Law::uniform_on(&cut_lens), 1.0, |x| {
            within(square(x) <= 1.0 && square(&[x[0] - 0.8, x[1], x[2]]) <= 1.0 && x[1].abs() <= 0.4, 0.0)
        }),
        Case::new("star-shaped union", &Law::uniform_on(&Region::union(arms)?), 1.0, |x| {
            within(square(&[x[0], x[1] / 0.3]) <= 1.0 || ((x[0] - 0.1).abs() <= 0.2 && x[1].abs() <= 1.0), 0.0)
        }),
    ])
}

fn oracles() -> Built<Vec<Case>> {
    // The region between a parabola and the line y = 1.
    let inside = |x: &[f64]| x[0] * x[0] < x[1] && x[1] < 1.0;
    let guarantee = || Guarantee::new([0.0, 0.5], 0.3, 2.0);
    let membership = MembershipOracle::new(guarantee(), inside)?;
    let separation = SeparationOracle::new(guarantee(), move |x: &[f64], normal: &mut [f64]| {
        normal.copy_from_slice(&if x[1] < 1.0 { [2.0 * x[0], -1.0] } else { [0.0, 1.0] });
        inside(x)
    })?;
    let barrier = BarrierOracle::new(guarantee(), move |x: &[f64], hessian: &mut [f64]| {
        let (below, above) = (1.0 / (x[1] - x[0] * x[0]), 1.0 / (1.0 - x[1]));
        let mixed = -2.0 * x[0] * below * below;
        hessian.copy_from_slice(&[2.0 * below - 2.0 * x[0] * mixed, mixed, mixed, below * below + above * above]);
        inside(x)
    })?;
    let case = |name, region: Region| Case::new(name, &Law::uniform_on(&region), 1.0, move |x| within(inside(x), 0.0));
    Ok(vec![
        case("membership oracle", Region::of(Arc::new(membership))?),
        case("separation oracle", Region::of(Arc::new(separation))?),
        case("barrier oracle", Region::of(Arc::new(barrier))?),
    ])
}

fn densities() -> Built<Vec<Case>> {
    let mut half_plane = Law::independent(vec![Factor::gaussian(0.0, 1.0); 2]);
    half_plane.add_form([(0, 1.0), (1, 2.0)], Factor::between(-1.5, INFINITY));
    let mut cone = Law::independent(vec![Factor { slope: -1.0, ..POSITIVE }, Factor { slope: 3.0, ..Factor::FREE }]);
    cone.add_form([(0, -1.0), (1, 1.0)], POSITIVE);
    let mut tail = Law::independent(vec![POSITIVE.and(Factor::gaussian(-1.0, 0.025)), Factor::FREE]);
    tail.add_form([(0, 1.0), (1, 1.0)], Factor::gaussian(0.0, 0.002));
    let mut in_ball = Law::uniform_on(&Region::ball(2)?);
    in_ball.factors = vec![Factor::gaussian(0.5, 0.5), Factor { slope: 1.0, ..Factor::FREE }];
    Ok(vec![
        varied("Gaussian on a half-plane", &half_plane, Variant::Precise, 5.5, |x| {
            within(x[0] + 2.0 * x[1] >= -1.5, square(x) / 2.0)
        }),
        varied("exponential on a cone", &cone, Variant::SparseAxes, 9.0, |x| {
            within(0.0 <= x[0] && x[0] <= x[1], 3.0 * x[1] - x[0])
        }),
        Case::new("Gaussian 40 deviations out", &tail, 0.015, |x| {
            within(x[0] >= 0.0, (square(&[40.0 * (x[0] + 1.0), 500.0 * (x[0] + x[1])]) - 1600.0) / 2.0)
        }),
        Case::new("Gaussian and exponential in a ball", &in_ball, 1.0, |x| {
            within(square(x) <= 1.0, 2.0 * (x[0] - 0.5).powi(2) + x[1] + 1.0)
        }),
        dirichlet("Dirichlet", [2.0, 1.3, 4.0], Variant::Plain),
        dirichlet("singular Dirichlet", [0.4, 3.0, 0.7], Variant::Plain),
        dirichlet("singular Dirichlet along its edges", [0.4, 3.0, 0.7], Variant::SparseAxes),
    ])
}

fn dirichlet(name: &'static str, alpha: [f64; 3], variant: Variant) -> Case {
    let bases = Affine {
        matrix: SparseRows::from_dense(2, &[[1.0, 0.0], [0.0, 1.0], [-1.0, -1.0]]),
        offset: vec![0.0, 0.0, 1.0],
    };
    let law = Law { powers: Powers { bases, exponents: alpha.map(|alpha| alpha - 1.0).into() }, ..simplex(2) };
    let draw = |_: &_, rng: &mut ChaCha8Rng| {
        let gammas = alpha.map(|alpha| Gamma::new(alpha, 1.0).map_or(f64::NAN, |law| rng.sample(law)));
        gammas[..2].iter().map(|gamma| gamma / gammas.iter().sum::<f64>()).collect()
    };
    Case::build(name, &law, variant, Box::new(|x| within(in_simplex(x), 0.0)), draw)
}

fn functions() -> Built<Vec<Case>> {
    let quartic = |x: &[f64]| (x[0] + x[1]).powi(4) + 2.0 * (x[0] - x[1]).abs();
    let oracle = || FunctionOracle::new(Guarantee::new([0.0; 2], 0.1, 2.0), quartic);
    let sloped = oracle()?.with_gradient(|x: &[f64], gradient: &mut [f64]| {
        let (along, across) = (4.0 * (x[0] + x[1]).powi(3), 2.0 * (x[0] - x[1]).signum());
        gradient.copy_from_slice(&[along + across, along - across]);
    });
    let case = |name, oracle: FunctionOracle| {
        let half_plane = Law::independent(vec![Factor::between(-0.3, INFINITY), Factor::FREE]);
        let law = Law { function: Some((Affine::identity(2), Arc::new(oracle))), ..half_plane };
        Case::new(name, &law, 5.0, move |x| within(x[0] >= -0.3, quartic(x)))
    };
    Ok(vec![case("function", oracle()?), case("function with a gradient", sloped)])
}
