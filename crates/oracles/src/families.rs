//! Sets with known answers, for tests and benchmarks.
//!
//! The constructors panic on a size of zero or past [`MOST_VARIABLES`]; [`by_name`] checks it.

use faer::Mat;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::{MOST_VARIABLES, Polytope, Problem, Region};

const INFINITY: f64 = f64::INFINITY;
const VALID: &str = "a family needs a size from 1 to the limit on variables";

struct Family {
    name: &'static str,
    largest: usize,
    build: fn(usize) -> Problem,
}

const FAMILIES: [Family; 7] = [
    Family { name: "cube", largest: MOST_VARIABLES, build: |n| cube(n).into() },
    Family { name: "simplex", largest: MOST_VARIABLES, build: |n| simplex(n).into() },
    Family { name: "birkhoff", largest: MOST_VARIABLES.isqrt(), build: |n| birkhoff(n).into() },
    Family { name: "cross", largest: 18, build: |n| cross_polytope(n).into() },
    Family { name: "rotated-cube", largest: 2000, build: |n| rotated_cube(n).into() },
    Family { name: "random", largest: 1000, build: |n| random(n, 10 * n).into() },
    Family { name: "ball", largest: MOST_VARIABLES, build: |n| Region::ball(n).expect(VALID).into() },
];

/// Why a name such as `cube:100` gives no problem.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FamilyError {
    /// The part before the colon is no family.
    #[error("there is no family `{0}`; the families are {names}", names = FAMILIES.map(|family| family.name).join(", "))]
    Unknown(String),
    /// The part after the colon is no size.
    #[error("`{name}` needs a whole number from 1 to {largest} after the colon, not `{size}`")]
    BadSize {
        /// The family.
        name: &'static str,
        /// What was given.
        size: String,
        /// The family's largest size.
        largest: usize,
    },
}

/// The member of a family, as in `cube:100`.
pub fn by_name(name: &str, size: &str) -> Result<Problem, FamilyError> {
    let known = FAMILIES.iter().find(|family| family.name.eq_ignore_ascii_case(name));
    let Family { name, largest, build } = *known.ok_or_else(|| FamilyError::Unknown(name.into()))?;
    let parsed = size.trim().parse().ok().filter(|size| (1..=largest).contains(size));
    parsed.map(build).ok_or_else(|| FamilyError::BadSize { name, size: size.into(), largest })
}

/// `[-1, 1]ⁿ`.
pub fn cube(n: usize) -> Polytope {
    Polytope::unnamed(vec![(-1.0, 1.0); n]).expect(VALID)
}

/// `{x >= 0, Σ x <= 1}`, whose marginals are Beta(1, n).
pub fn simplex(n: usize) -> Polytope {
    let mut simplex = Polytope::unnamed(vec![(0.0, INFINITY); n]).expect(VALID);
    simplex.add_row("the sum", (0..n).map(|j| (j, 1.0)), -INFINITY, 1.0).expect(VALID);
    simplex
}

/// The doubly stochastic `k x k` matrices, row after row. The dimension is `(k - 1)²`.
pub fn birkhoff(k: usize) -> Polytope {
    let mut matrices = Polytope::unnamed(vec![(0.0, INFINITY); k * k]).expect(VALID);
    for i in 0..k {
        matrices.add_row(format!("the sum of row {i}"), (0..k).map(|j| (i * k + j, 1.0)), 1.0, 1.0).expect(VALID);
        matrices.add_row(format!("the sum of column {i}"), (0..k).map(|j| (j * k + i, 1.0)), 1.0, 1.0).expect(VALID);
    }
    matrices
}

/// `{Σ |x| <= 1}`, with all of its `2ⁿ` facets.
pub fn cross_polytope(n: usize) -> Polytope {
    let signs = Mat::from_fn(1 << (n - 1), n, |i, j| if i >> j & 1 == 0 { 1.0 } else { -1.0 });
    slabs(&signs, -1.0)
}

/// `[-1, 1]ⁿ`, turned by a fixed random rotation.
pub fn rotated_cube(n: usize) -> Polytope {
    slabs(&gaussian_matrix(n, n).qr().compute_Q(), -1.0)
}

/// `facets` fixed random halfspaces that touch the unit ball in `n` dimensions. Too few leave it unbounded.
pub fn random(n: usize, facets: usize) -> Polytope {
    let mut normals = gaussian_matrix(facets, n);
    for mut normal in normals.row_iter_mut() {
        normal /= normal.norm_l2();
    }
    slabs(&normals, -INFINITY)
}

fn gaussian_matrix(rows: usize, columns: usize) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    Mat::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// `{lower <= normals * x <= 1}`.
fn slabs(normals: &Mat<f64>, lower: f64) -> Polytope {
    let mut polytope = Polytope::free(normals.ncols()).expect(VALID);
    for (i, normal) in normals.row_iter().enumerate() {
        polytope.add_row(format!("row {i}"), normal.iter().copied().enumerate(), lower, 1.0).expect(VALID);
    }
    polytope
}
