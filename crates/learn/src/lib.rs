//! Recovers a simplex or a parallelepiped from uniform random points.
//!
//! Both are linear images of independent numbers: a parallelepiped as it is, and a simplex once each point is lifted by
//! a coordinate and scaled by a Gamma number. Independent component analysis finds the map from the third or fourth
//! moments, with an error that falls as one over the root of the number of points.
//!
//! **References.** Frieze, Jerrum and Kannan, "Learning linear transformations", FOCS 1996. Anderson, Goyal and
//! Rademacher, "Efficient learning of simplices", COLT 2013.
//!
//! ```
//! use rand::{RngExt, SeedableRng};
//!
//! // The parallelogram with the half-edges (2, 0) and (1, 1).
//! let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
//! let square = faer::Mat::from_fn(20_000, 2, |_, _| rng.random_range(-1.0..1.0));
//! let points = square * faer::mat![[2.0, 0.0], [1.0, 1.0]];
//! let found = isotrope_learn::parallelepiped(points.as_ref(), 1).unwrap();
//! assert!((found.half_edges.determinant().abs() - 2.0).abs() < 0.1);
//! ```

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::dense;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Gamma, StandardNormal};

const MOST_ROUNDS: usize = 300;
/// The iteration has settled once no component turns by more than this, as one minus a cosine.
const SETTLED: f64 = 1e-9;

/// `{centre + Σ t[k] * half_edges[k] : -1 <= t <= 1}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Parallelepiped {
    /// The centre.
    pub centre: Vec<f64>,
    /// One in each row, in no order and with either sign.
    pub half_edges: Mat<f64>,
}

/// The parallelepiped that the rows of `points` fill. `None` if they are too few to tell.
pub fn parallelepiped(points: MatRef<'_, f64>, seed: u64) -> Option<Parallelepiped> {
    let (centre, components) = independent_components(points, 3, &mut ChaCha8Rng::seed_from_u64(seed))?;
    Some(Parallelepiped { centre, half_edges: components * 3f64.sqrt() })
}

/// The vertices, one in each row, of the simplex that the rows of `points` fill. `None` if they are too few to tell.
pub fn simplex(points: MatRef<'_, f64>, seed: u64) -> Option<Mat<f64>> {
    let ((count, n), mut rng) = (points.shape(), ChaCha8Rng::seed_from_u64(seed));
    let (mean, gamma) = (mean(points), Gamma::new(n as f64 + 1.0, 1.0).ok()?);
    let scales: Vec<f64> = (0..count).map(|_| rng.sample(gamma)).collect();
    let lifted = Mat::from_fn(count, n + 1, |t, j| scales[t] * if j < n { points[(t, j)] - mean[j] } else { 1.0 });
    let rays = independent_components(lifted.as_ref(), 2, &mut rng)?.1;
    Some(Mat::from_fn(n + 1, n, |k, j| mean[j] + rays[(k, j)] / rays[(k, n)]))
        .filter(|vertices| vertices.is_all_finite())
}

fn mean(points: MatRef<'_, f64>) -> Vec<f64> {
    points.col_iter().map(|column| column.sum() / points.nrows() as f64).collect()
}

/// The mean, and the rows that independent numbers of unit variance multiply. They are the fixed points of the moments of
/// the order `power + 1`, which is 3 or 4.
fn independent_components(points: MatRef<'_, f64>, power: i32, rng: &mut ChaCha8Rng) -> Option<(Vec<f64>, Mat<f64>)> {
    let ((count, n), mean) = (points.shape(), mean(points));
    let mut white = Mat::from_fn(n, count, |j, t| points[(t, j)] - mean[j]);
    let factor = dense::cholesky(&white * white.transpose() / count as f64).filter(|_| count > n + 1)?;
    dense::solve_lower(factor.as_ref(), white.as_mut());
    let orthogonal = |matrix: Mat<f64>| matrix.svd().ok().map(|svd| svd.U() * svd.V().transpose());
    let mut axes = orthogonal(Mat::from_fn(n, n, |_, _| rng.sample(StandardNormal)))?;
    for _ in 0..MOST_ROUNDS {
        let heights = &axes * &white;
        let moments = Mat::from_fn(n, count, |k, t| heights[(k, t)].powi(power)) * white.transpose() / count as f64;
        // A Gaussian's share of the fourth moment says nothing about the axes.
        let turned = orthogonal(moments - &axes * if power == 3 { 3.0 } else { 0.0 })?;
        let settled = (0..n).all(|k| (turned.row(k) * axes.row(k).transpose()).abs() > 1.0 - SETTLED);
        axes = turned;
        if settled {
            return Some((mean, axes * factor.transpose()));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use rand_distr::Exp1;

    use super::*;

    const N: usize = 4;
    const COUNT: usize = 100_000;

    /// Whether each true row has been found, with a sign from those given, to within so many times the usual error.
    fn is_recovered(found: &Mat<f64>, truth: &Mat<f64>, signs: &[f64]) -> bool {
        // Each entry is a ratio of moments whose terms have a standard deviation of up to about 2.
        let limit = 4.5 * 2.0 * truth.norm_l2() / (COUNT as f64).sqrt();
        truth
            .row_iter()
            .all(|row| found.row_iter().any(|own| signs.iter().any(|&sign| (own * sign - row).norm_l2() < limit)))
    }

    #[test]
    fn both_shapes_are_recovered_and_neither_passes_for_the_other() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let vertices = Mat::from_fn(N + 1, N, |_, _| rng.sample::<f64, _>(StandardNormal));
        let mut weights = Mat::from_fn(COUNT, N + 1, |_, _| rng.sample::<f64, _>(Exp1));
        weights.row_iter_mut().for_each(|mut row| row /= row.as_ref().sum());
        let edges = vertices.subrows(0, N).to_owned();
        let (in_simplex, in_box) =
            (weights * &vertices, Mat::from_fn(COUNT, N, |_, _| rng.random_range(-1.0..1.0)) * &edges);

        assert!(is_recovered(&simplex(in_simplex.as_ref(), 1).unwrap(), &vertices, &[1.0]));
        assert!(is_recovered(&parallelepiped(in_box.as_ref(), 1).unwrap().half_edges, &edges, &[1.0, -1.0]));
        assert!(simplex(in_box.as_ref(), 1).is_none_or(|found| !is_recovered(&found, &vertices, &[1.0])));
        assert_eq!(simplex(in_simplex.subrows(0, N), 1), None);
    }
}
