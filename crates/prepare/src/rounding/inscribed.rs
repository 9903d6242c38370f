//! The ellipsoid of largest volume in a polytope `{A x <= b}`, which John's theorem is about.
//!
//! With weights `y` on the facets, the ellipsoid has the shape `(AᵀYA)⁻¹` and reaches `h` toward each. Newton's method
//! follows `Aᵀ(y h) = 0`, `A x + h + z = b` and `y h z = μ` as `μ` falls. A step costs `O(m³)` for `m` facets.
//!
//! **Reference.** Zhang and Gao, "On numerical solution of the maximum volume ellipsoid problem", SIAM J. Optim. 14(1),
//! 2003.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use isotrope_linalg_kernels::dense;
use isotrope_oracles::{Control, Target, Transform};

use crate::PrepareError;

/// The most facets that the method takes.
pub const MOST_ELLIPSOID_FACETS: usize = 6000;
const MOST_ITERATIONS: usize = 100;
/// After so many rounds on a part of the facets, it takes them all.
const MOST_ROUNDS: usize = 10;
/// The error in the logarithm of the volume, for each dimension, at which the method stops.
const GAP: f64 = 1e-9;
/// A step goes at most this far toward a zero.
const CAUTION: f64 = 0.75;

/// The transform that maps the unit ball onto the largest ellipsoid within the target's walls, in the target's own
/// coordinates. The walls alone must make a bounded set.
pub fn inscribed_ellipsoid(target: &Target, control: &Control<'_>) -> Result<Transform, PrepareError> {
    let (normals, limits) = target.facets();
    let (m, n) = normals.shape();
    if m > MOST_ELLIPSOID_FACETS {
        return Err(PrepareError::TooManyFacets(m));
    }
    // Every right-hand side is 1.
    let a = Mat::from_fn(m, n, |i, j| normals[(i, j)] / limits[i]);
    // About `n² / 2` facets at most hold the ellipsoid. Those that cut deepest into the last one are added until none does.
    let batch = n * n + m / 50 + 8;
    let (mut found, mut is_kept) = ((Col::zeros(n), Mat::identity(n, n)), vec![false; m]);
    for _ in 0..(m / (2 * batch)).min(MOST_ROUNDS) {
        let mut facets: Vec<_> =
            overlaps(&a, &found).into_iter().enumerate().filter(|facet| !is_kept[facet.0]).collect();
        facets.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        facets.iter().take(batch).for_each(|facet| is_kept[facet.0] = true);
        let kept: Vec<_> = (0..m).filter(|&i| is_kept[i]).collect();
        found = match largest_within(&Mat::from_fn(kept.len(), n, |i, j| a[(kept[i], j)]), control) {
            // So few facets may leave the set open.
            Err(PrepareError::Skewed) => continue,
            outcome => outcome?,
        };
        if overlaps(&a, &found).iter().zip(&is_kept).all(|(&overlap, &kept)| kept || overlap <= 1.0) {
            return Ok(transform(found));
        }
    }
    largest_within(&a, control).map(transform)
}

/// A centre, and the lower factor of the inverse of a shape.
type Ellipsoid = (Col<f64>, Mat<f64>);

fn transform((centre, factor): Ellipsoid) -> Transform {
    Transform::from_precision_factor(centre.iter().copied().collect(), factor.as_ref())
}

/// The greatest value of each row on the ellipsoid.
fn overlaps(a: &Mat<f64>, (centre, factor): &Ellipsoid) -> Vec<f64> {
    let mut solved = a.transpose().to_owned();
    dense::solve_lower(factor.as_ref(), solved.as_mut());
    (a * centre).iter().zip(solved.col_iter()).map(|(value, reach)| value + reach.norm_l2()).collect()
}

/// The largest ellipsoid in `{a x <= 1}`.
fn largest_within(a: &Mat<f64>, control: &Control<'_>) -> Result<Ellipsoid, PrepareError> {
    let (m, n) = a.shape();
    let ellipsoid = |y: &Col<f64>| {
        let mut precision = Mat::zeros(n, n);
        dense::add_lower_gram(precision.as_mut(), Mat::from_fn(n, m, |j, i| y[i].sqrt() * a[(i, j)]).as_ref(), 1.0);
        let (factor, mut solved) = (dense::cholesky(precision).ok_or(PrepareError::Skewed)?, a.transpose().to_owned());
        dense::solve_lower(factor.as_ref(), solved.as_mut());
        Ok::<_, PrepareError>((Col::from_fn(m, |i| solved.col(i).norm_l2()), factor, solved))
    };
    let start = ellipsoid(&Col::ones(m))?.0;
    let (mut x, mut y) = (Col::zeros(n), Col::full(m, 4.0 * start.norm_max().powi(2)));
    let mut z = Col::from_fn(m, |i| 1.0 - start[i] / y[i].sqrt());
    for _ in 0..MOST_ITERATIONS {
        control.check()?;
        let (h, factor, solved) = ellipsoid(&y)?;
        let (u, slack) = (Col::from_fn(m, |i| y[i] * h[i]), Col::<f64>::ones(m) - a * &x);
        let (gap, imbalance) = (u.transpose() * &z, &solved * &u);
        let overlap = (0..m).map(|i| h[i] / slack[i]).fold(0.0, f64::max);
        if gap.max(imbalance.norm_l2()) <= GAP * n as f64 && overlap <= 1.0 + GAP {
            return Ok((x, factor * overlap));
        }
        // The derivatives of `-h` and of `u` by `y`.
        let mut fall = dense::product(solved.transpose(), solved.as_ref());
        (0..m).for_each(|k| fall.col_as_slice_mut(k).iter_mut().zip(h.iter()).for_each(|(q, h)| *q *= *q / (2.0 * h)));
        let rise = Mat::from_fn(m, m, |i, k| f64::from(i == k) * h[i] - y[i] * fall[(i, k)]);
        let centring = Col::from_fn(m, |i| 0.2 * gap / (m as f64 * u[i]) - z[i]);
        let sides = Mat::from_fn(m, n + 1, |i, j| if j < n { a[(i, j)] } else { h[i] + z[i] - slack[i] + centring[i] });
        let weights =
            Mat::from_fn(m, m, |i, k| z[i] / u[i] * rise[(i, k)] + fall[(i, k)]).partial_piv_lu().solve(sides);
        let changes = dense::product(rise.as_ref(), weights.as_ref());
        let balance = a.transpose() * &changes;
        let dx = balance.subcols(0, n).partial_piv_lu().solve(-(a.transpose() * &u + balance.col(n)));
        let along = |of: &Mat<f64>| of.subcols(0, n) * &dx + of.col(n);
        let (dy, du, closing) = (along(&weights), along(&changes), a * &dx);
        let dz = Col::from_fn(m, |i| centring[i] - z[i] / u[i] * du[i]);
        let fastest =
            (0..m).flat_map(|i| [-dy[i] / y[i], -dz[i] / z[i], closing[i] / slack[i]]).fold(CAUTION, f64::max);
        for (value, change) in [(&mut x, &dx), (&mut y, &dy), (&mut z, &dz)] {
            *value += change * (CAUTION / fastest);
        }
    }
    Err(PrepareError::Skewed)
}
