//! Bodies with the logarithms of their exact volumes. The calibration benchmark uses them too.

use isotrope::{Mat, Polytope, Problem, Region, families, zonotope};
use isotrope_linalg_kernels::generic_number;
use statrs::function::gamma::ln_gamma;

/// The Birkhoff polytopes of orders 3 to 10, from Beck and Pixton (2003).
const BIRKHOFF: [f64; 8] =
    [0.117783, -2.779313, -8.867197, -18.728217, -32.808921, -51.473645, -75.030441, -103.746210];

pub type Known = (String, Problem, f64);

pub fn log_factorial(n: usize) -> f64 {
    ln_gamma(n as f64 + 1.0)
}

pub fn log_ball(n: usize) -> f64 {
    n as f64 / 2.0 * std::f64::consts::PI.ln() - ln_gamma(n as f64 / 2.0 + 1.0)
}

pub fn family(name: &str, n: usize) -> Known {
    let exact = match name {
        "simplex" => -log_factorial(n),
        "birkhoff" => BIRKHOFF[n - 3],
        "cross" => n as f64 * 2f64.ln() - log_factorial(n),
        "ball" => log_ball(n),
        _ => n as f64 * 2f64.ln(),
    };
    (format!("{name}:{n}"), families::by_name(name, &n.to_string()).unwrap(), exact)
}

fn generic_matrix(rows: usize, columns: usize) -> Mat<f64> {
    Mat::from_fn(rows, columns, |i, j| generic_number((i * columns + j) as u64) - 1.0)
}

/// Stretches the axes by factors from 1 to 10,000, and then turns them.
fn skewed(name: &str, n: usize) -> Known {
    let ((_, round, exact), turn) = (family(name, n), generic_matrix(n, n).qr().compute_Q());
    let stretch = |j: usize| 1e4f64.powf(j as f64 / (n - 1) as f64);
    let image =
        round.region().clone().image(Mat::from_fn(n, n, |i, j| turn[(i, j)] * stretch(j)).as_ref(), &vec![1.0; n]);
    (format!("skinny rotated {name}, {n}"), image.unwrap().into(), exact + (0..n).map(|j| stretch(j).ln()).sum::<f64>())
}

fn two_simplices(p: usize, q: usize) -> Known {
    let mut product = Polytope::unnamed(vec![(0.0, f64::INFINITY); p + q]).unwrap();
    for part in [0..p, p..p + q] {
        product.add_row("sum", part.map(|j| (j, 1.0)), f64::NEG_INFINITY, 1.0).unwrap();
    }
    (format!("simplex {p} × simplex {q}"), product.into(), -log_factorial(p) - log_factorial(q))
}

fn generic_zonotope(n: usize, count: usize) -> Known {
    let generators = generic_matrix(count, n);
    let tile = |subset: u32| {
        let chosen: Vec<_> = (0..count).filter(|i| subset >> i & 1 == 1).collect();
        Mat::from_fn(n, n, |i, j| 2.0 * generators[(chosen[i], j)]).determinant().abs()
    };
    let volume: f64 = (0..1u32 << count).filter(|subset| subset.count_ones() as usize == n).map(tile).sum();
    let region: Region = zonotope(&vec![0.0; n], generators.as_ref()).unwrap();
    (format!("zonotope, {count} generators in {n}"), region.into(), volume.ln())
}

/// Six bodies in about `n` dimensions or half as many, and two with very many facets in `few`.
pub fn eight_families(n: usize, few: usize) -> [Known; 8] {
    [
        family("cube", n),
        family("simplex", n),
        two_simplices(n / 2, n / 4),
        family("birkhoff", n.isqrt()),
        skewed("cube", n),
        skewed("ball", n / 2),
        family("cross", few),
        generic_zonotope(few, few + 6),
    ]
}
