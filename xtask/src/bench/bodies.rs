//! The bodies of the sweeps, as they are given: no presolve merges their facets, and no rounding hides their shape.
//! Each is scaled so that it just holds a ball of radius 1, as the analyses assume.

use clap::ValueEnum;
use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use isotrope::{Control, Objective, OptimizeOptions, Options, Polytope, Problem, Sense, families};
use isotrope_linalg_kernels::{SparseRows, dense};
use isotrope_oracles::{Law, Stretch, Target, Transform};
use isotrope_walks::{Billiard, Chain, Walk};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

use super::plan::Failure;

/// One edge of a skinny box is this many times longer than the others.
const ASPECT: f64 = 20.0;
/// The billiard's paths between two draws of a random polytope, which leave them independent for any purpose here.
const PATHS: u64 = 12;
/// The coordinates that are watched besides the first.
const WATCHED: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Family {
    Cube,
    Simplex,
    /// Random halfspaces that touch the unit ball
    Random,
    /// A cube, one of whose facets is repeated
    Repeated,
    /// A rotated box with one long edge
    Skinny,
    /// The same after rounding
    Rounded,
}

impl Family {
    pub fn name(self) -> &'static str {
        ["cube", "simplex", "random", "repeated facet", "skinny", "skinny, rounded"][self as usize]
    }

    /// The usual number of facets in `n` dimensions.
    pub fn facets(self, n: f64) -> f64 {
        match self {
            Self::Simplex => n + 1.0,
            Self::Random | Self::Repeated => 4.0 * n,
            _ => 2.0 * n,
        }
    }
}

/// A body has *plain* coordinates, in which its law is known and its first axis is the slow one if any is.
pub struct Body {
    pub target: Target,
    family: Family,
    /// The set in plain coordinates, and the map to those from the target's.
    plain: Polytope,
    to_plain: Transform,
}

impl Body {
    pub fn usual(family: Family, n: usize) -> Result<Self, Failure> {
        Self::new(family, n, family.facets(n as f64) as usize)
    }

    /// Only the random and the repeated family heed `m`.
    pub fn new(family: Family, n: usize, m: usize) -> Result<Self, Failure> {
        let (mut plain, mut to_plain) = (families::cube(n), Transform::uniform(vec![0.0; n], 1.0));
        match family {
            Family::Cube => {}
            Family::Simplex => {
                plain = families::simplex(n);
                to_plain = Transform::uniform(vec![1.0 / (n + 1) as f64; n], 1.0 / (n as f64 + (n as f64).sqrt()));
            }
            Family::Random => {
                plain = families::random(n, m);
                if !matches!(
                    isotrope::inspect(&plain.clone().into(), &Control::default())?,
                    isotrope::Inspection::Bounded { .. }
                ) {
                    return Err(format!("{m} random facets do not close a set in {n} dimensions").into());
                }
            }
            Family::Repeated => {
                (2 * n..m).try_for_each(|_| plain.add_row("copy", [(0, 1.0)], f64::NEG_INFINITY, 1.0))?
            }
            Family::Skinny | Family::Rounded => {
                let mut rng = ChaCha8Rng::seed_from_u64(0);
                let turn = Mat::from_fn(n, n, |_, _| rng.sample::<f64, _>(StandardNormal)).qr().compute_Q();
                let mut matrix = Mat::from_fn(n, n, |i, j| turn[(i, j)] / if i == 0 { ASPECT } else { 1.0 });
                if family == Family::Rounded {
                    let mut skinny = Polytope::free(n)?;
                    SparseRows::from_matrix(matrix.as_ref())
                        .iter()
                        .try_for_each(|row| skinny.add_row("", row.iter().copied(), -1.0, 1.0))?;
                    let rounding = isotrope::round(&skinny.into(), &Options::default(), &Control::default())?;
                    // Rounding would hand the coordinate walks the box's own axes, so they are turned away again.
                    matrix = matrix * rounding.done().ok_or("the box was not rounded")?.matrix * turn / 3f64.sqrt();
                }
                (to_plain.inverse, to_plain.matrix) =
                    (Stretch::Dense(matrix.partial_piv_lu().inverse()), Stretch::Dense(matrix));
            }
        }
        let target = Target::new(&Law::uniform_on(&plain.clone().into()), to_plain.clone());
        Ok(Self { target, family, plain, to_plain })
    }

    pub fn dimension(&self) -> usize {
        self.target.dimension()
    }

    /// Independent uniform points.
    pub fn draws(&self, count: usize, seed: u64) -> Result<Vec<Vec<f64>>, Failure> {
        let (n, mut rng) = (self.dimension(), ChaCha8Rng::seed_from_u64(!seed));
        if self.family == Family::Random {
            let (walk, spread) = (Billiard::new(&self.target), 1.0 / (self.plain.rows() as f64 / n as f64).ln());
            let mut chain = [Chain::new(self.target.cursor(&vec![0.0; n]), walk.memory(), !seed, 0)];
            let mut draw =
                |paths| walk.steps(&mut chain, 2.0 * spread, paths).map(|_| self.target.point(&chain[0].cursor));
            draw(10 * PATHS)?;
            return Ok((0..count).map(|_| draw(PATHS)).collect::<Result<_, _>>()?);
        }
        let mut draw = || {
            if self.family != Family::Simplex {
                return (0..n).map(|_| rng.random_range(-1.0..1.0)).collect();
            }
            let gaps: Vec<f64> = (0..=n).map(|_| rng.sample(Exp1)).collect();
            let total: f64 = gaps.iter().sum();
            gaps[..n].iter().map(|gap| gap / total).collect::<Vec<_>>()
        };
        Ok((0..count).map(|_| self.to_plain.undo(&draw())).collect())
    }

    /// A point 99% of the way from the centre to the vertex where the first plain coordinate is largest.
    pub fn corner(&self) -> Result<Vec<f64>, Failure> {
        let terms = (0..self.dimension()).map(|j| (j, if j == 0 { 1.0 } else { 0.01 })).collect();
        let problem = Problem::from(self.plain.clone()).with_objective(Objective {
            terms,
            constant: 0.0,
            sense: Sense::Maximize,
        })?;
        let vertex = isotrope::optimize(&problem, &OptimizeOptions::default(), &Control::default())?.point;
        Ok(self.to_plain.undo(&vertex).iter().map(|y| 0.99 * y).collect())
    }

    /// The statistics of a point: the square of its plain length, and then its first plain coordinates.
    pub fn statistics(&self, point: &[f64]) -> Vec<f64> {
        let plain = self.to_plain.matrix.apply(point);
        [plain.iter().map(|x| x * x).sum()].into_iter().chain(plain.into_iter().take(1 + WATCHED)).collect()
    }

    /// The largest standard deviation of some points along any direction.
    pub fn widest_spread(points: &[Vec<f64>]) -> f64 {
        let (n, count) = (points[0].len(), points.len() as f64);
        let mean: Vec<_> = (0..n).map(|j| points.iter().map(|point| point[j]).sum::<f64>() / count).collect();
        let moves = Mat::from_fn(n, points.len(), |j, t| points[t][j] - mean[j]);
        let covariance = dense::product(moves.as_ref(), moves.transpose()) / count;
        isotrope_linalg_kernels::small::eigen(covariance.as_ref()).map_or(f64::NAN, |eigen| eigen.0[n - 1].sqrt())
    }
}
