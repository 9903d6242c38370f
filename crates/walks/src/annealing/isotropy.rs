//! Round coordinates from draws.

use faer::Mat;
use isotrope_linalg_kernels::{dense, small};
use isotrope_oracles::{Stretch, Transform};

/// An eigenvalue counts as real once it is this far outside the range that noise alone would give.
const SIGNIFICANT: f64 = 1.1;
/// One phase shrinks no direction by more than this, so chains that were stuck cannot flatten the coordinates.
const MOST_SHRINKAGE: f64 = 1e-4;

/// The transform that gives the columns of `points` mean 0 and unit covariance, as far as `ess` samples can tell.
///
/// Even perfect draws of a round law show eigenvalues from `(1 - √(n / ess))²` to `(1 + √(n / ess))²`. Following those
/// would only add noise, and turn axes that suit the coordinate walk, so only eigenvalues outside that range count.
pub(super) fn isotropy(mut points: Mat<f64>, ess: f64) -> Option<Transform> {
    let (n, count) = (points.nrows(), points.ncols() as f64);
    let (mut origin, mut sds) = (Vec::new(), Vec::new());
    for mut row in points.row_iter_mut() {
        let mean = row.as_ref().sum() / count;
        row.as_mut().iter_mut().for_each(|x| *x -= mean);
        let sd = (row.as_ref().norm_l2() / count.sqrt()).max(MOST_SHRINKAGE);
        row /= sd * count.sqrt();
        origin.push(mean);
        sds.push(sd);
    }
    let mut correlation = Mat::zeros(n, n);
    dense::add_lower_gram(correlation.as_mut(), points.as_ref(), 1.0);
    let (values, vectors) = small::eigen(correlation.as_ref())?;
    let noise = (n as f64 / ess).min(0.5);
    let bulk = values[n / 2] / (1.0 - noise / 3.0);
    let (least, most) =
        (bulk * (1.0 - noise.sqrt()).powi(2) / SIGNIFICANT, bulk * (1.0 + noise.sqrt()).powi(2) * SIGNIFICANT);
    let roots: Vec<_> = values.iter().map(|&value| if (least..most).contains(&value) { bulk } else { value }).collect();
    let power = |exponent: f64| {
        let scaled = Mat::from_fn(n, n, |i, k| vectors[(i, k)] * roots[k].max(MOST_SHRINKAGE.powi(2)).powf(exponent));
        dense::product(scaled.as_ref(), vectors.transpose())
    };
    let (root, inverse_root) = (power(0.5), power(-0.5));
    let matrix = Stretch::Dense(Mat::from_fn(n, n, |i, j| sds[i] * root[(i, j)]));
    Some(Transform {
        origin,
        matrix,
        inverse: Stretch::Dense(Mat::from_fn(n, n, |i, j| inverse_root[(i, j)] / sds[j])),
    })
}
