//! A Gaussian within independent walls, as on a box or an orthant, by weighted draws that need no walk.
//!
//! **Step.** In coordinates `x` where the Gaussian is standard and wall `k` reads only `x₀` to `xₖ`, each `xₖ` is drawn
//! between its limits given those before. Its mean is shifted by the pull that the later walls have on average. The
//! weight has the integral as its mean for any shifts, and these make it nearly constant.
//! **References.** Genz, "Numerical computation of multivariate normal probabilities", J. Comput. Graph. Stat. 1, 1992.
//! Botev, "The normal law under linear restrictions", J. R. Stat. Soc. B 79, 2017.

use std::f64::consts::{SQRT_2, TAU};

use faer::{Col, Mat};
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Law, Target, Transform};
use isotrope_walks::{Chain, Memory, WalkError};
use rand::distr::Open01;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::function::erf::{erfc, erfc_inv};

use super::Route;
use crate::estimate::{add_logs, variance};
use crate::meter::Meter;

/// In more dimensions the pivoted factorization takes seconds.
pub(super) const MOST_DIMENSIONS: usize = 1500;
/// A wall's spread under the Gaussian, given those before, is within this factor of its true one. Past that the mass
/// between two limits loses its digits.
const MOST_SQUEEZE: f64 = 1e3;
/// The standard deviations from a shifted mean to its limits, at the origin. The mass past 37 would underflow.
const FARTHEST: f64 = 25.0;
/// So many trial draws judge the weights, and their logarithms may have this variance.
const TRIAL: (usize, f64) = (24, 4.0);
/// The work of a wall's draw, beside its product.
const WALL_WORK: usize = 300;

struct Wall {
    /// Those of `xₖ` where the coordinates before it are 0.
    limits: (f64, f64),
    /// The mean that it is drawn around, and the slope of the energy that is left.
    mean: f64,
    slope: f64,
}

pub(super) struct Tilting {
    walls: Vec<Wall>,
    /// Above its diagonal, column `k` holds how far each earlier coordinate lowers the limits of `xₖ`.
    couplings: Mat<f64>,
    /// The part of a log weight that no draw changes.
    base: f64,
}

impl Tilting {
    /// `None` unless the law is such a Gaussian, and its weights scatter little. The origin should be its mean.
    pub fn new(law: &Law, transform: &Transform) -> Option<Self> {
        let (n, factors) = (law.dimension(), || law.factors.iter());
        let fits = !law.is_opaque()
            && law.powers.exponents.is_empty()
            && factors().filter(|factor| factor.has_wall()).count() <= n
            && factors().filter(|factor| factor.precision > 0.0).count() >= n;
        let route = Self::of(&(fits && n <= MOST_DIMENSIONS).then(|| Target::new(law, transform.clone()))?)?;
        // With a fixed stream, the run's seed has no say in which method serves.
        let (mut rng, mut point) = (ChaCha8Rng::seed_from_u64(u64::MAX), vec![0.0; n]);
        let trials: Vec<_> = (0..TRIAL.0).map(|_| route.draw(&mut point, &mut rng)).collect();
        (variance(trials.into_iter()) <= TRIAL.1).then_some(route)
    }

    fn of(target: &Target) -> Option<Self> {
        let (n, rows, offsets, (factors, _)) =
            (target.dimension(), target.to_matrix(), target.offsets(), target.factors());
        let weighted: Vec<_> = (0..rows.nrows()).filter(|&i| factors.precisions[i] > 0.0).collect();
        let roots =
            Mat::from_fn(n, weighted.len(), |j, i| factors.precisions[weighted[i]].sqrt() * rows[(weighted[i], j)]);
        let mut precision = Mat::zeros(n, n);
        dense::add_lower_gram(precision.as_mut(), roots.as_ref(), 1.0);
        let whitening = dense::cholesky(precision)?;

        let (walled, pull) = (target.wall_rows(), |i: usize| factors.precisions[i] * offsets[i] + factors.slopes[i]);
        let mut normals = Mat::from_fn(n, walled.len(), |j, k| rows[(walled[k], j)]);
        let mut gradient = rows.transpose() * Col::from_fn(rows.nrows(), pull);
        dense::solve_lower(whitening.as_ref(), normals.as_mut());
        dense::solve_lower(whitening.as_ref(), gradient.as_mat_mut());
        // Pivoting puts first the walls that squeeze the Gaussian most.
        let ordered = normals.col_piv_qr();
        let (triangle, order, m) = (ordered.thin_R(), ordered.P().arrays().0, walled.len());
        if !(0..m).all(|k| triangle[(k, k)].abs().ln().abs() <= MOST_SQUEEZE.ln()) {
            return None;
        }
        let couplings = Mat::from_fn(m, m, |j, k| triangle[(j, k)] / triangle[(k, k)]);
        let rates = normals.transpose() * &gradient;
        let mut slopes = Col::from_fn(m, |k| rates[order[k]]);
        dense::solve_lower(triangle.transpose(), slopes.as_mat_mut());
        // At the mean of the law, the walls' mean pulls balance the slope of the energy.
        let mut pulls = slopes.clone();
        couplings.solve_unit_upper_triangular_in_place(pulls.as_mat_mut());

        let wall = |k: usize| {
            let (i, walls) = (walled[order[k]], target.walls());
            let [from, to] = [walls.lower[i], walls.upper[i]].map(|limit| (limit - offsets[i]) / triangle[(k, k)]);
            Wall { limits: (from.min(to), from.max(to)), mean: -pulls[k], slope: slopes[k] - pulls[k] }
        };
        let walls: Vec<_> = (0..m).map(wall).collect();
        let shifts = gradient.squared_norm_l2() - slopes.squared_norm_l2() + pulls.squared_norm_l2();
        let base = (n as f64 * TAU.ln() + shifts) / 2.0 - (0..n).map(|j| whitening[(j, j)].ln()).sum::<f64>();
        let is_near = |wall: &Wall| (wall.limits.0 - wall.mean).max(wall.mean - wall.limits.1) <= FARTHEST;
        walls.iter().all(is_near).then_some(Self { walls, couplings, base })
    }

    /// The logarithm of one weight, less the base.
    fn draw(&self, point: &mut [f64], rng: &mut ChaCha8Rng) -> f64 {
        let mut log_weight = 0.0;
        for (k, wall) in self.walls.iter().enumerate() {
            let centre = wall.mean + dot(&self.couplings.col_as_slice(k)[..k], &point[..k]);
            let (from, to) = (wall.limits.0 - centre, wall.limits.1 - centre);
            // The upper tail is the one that keeps its digits.
            let (sign, near, far) = if from > -to { (1.0, from, to) } else { (-1.0, -to, -from) };
            let (inner, outer) = (erfc(near / SQRT_2), erfc(far / SQRT_2));
            if inner - outer < f64::MIN_POSITIVE {
                return f64::NEG_INFINITY;
            }
            let tail = outer + (inner - outer) * rng.sample::<f64, _>(Open01);
            point[k] = wall.mean + sign * SQRT_2 * erfc_inv(tail.min(2f64.next_down()));
            log_weight += ((inner - outer) / 2.0).ln() - wall.slope * point[k];
        }
        log_weight
    }
}

impl Route for Tilting {
    fn enter(&self, draws: u64, chain: &mut Chain, meter: &mut Meter<'_>) -> Result<f64, WalkError> {
        let (m, mut total) = (self.walls.len(), f64::MIN);
        let mut point = vec![0.0; m];
        for _ in 0..draws {
            meter.charge((m * (m / 8 + WALL_WORK) + WALL_WORK) as u64)?;
            total = add_logs(total, self.draw(&mut point, &mut chain.rng));
        }
        Ok(self.base + total - (draws as f64).ln())
    }

    fn memory(&self) -> Memory {
        Memory::default()
    }

    fn legs(&self) -> usize {
        0
    }

    fn travel(&self, _: usize, _: u64, _: &mut [Chain; 2], _: &mut Meter<'_>) -> Result<[f64; 2], WalkError> {
        Ok([0.0; 2])
    }
}
