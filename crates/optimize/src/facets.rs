//! A dense polytope `{A y <= b}` seen from a point inside, and bounds by duality on how far it reaches.
//!
//! Near an optimum the slacks span ten digits. The barrier's Hessian would square that, so it is never formed: the rows
//! over their slacks are factored as `Q R`, and all else is done in the coordinates `R y`, where the rows are those of `Q`.

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{SparseRows, dense, small};
use isotrope_oracles::{Factor, Law};

const MOST_CENTRING_STEPS: usize = 100;
/// A point with this Newton decrement is central enough for a tight bound.
const CENTRED: f64 = 0.1;

#[derive(Clone, Debug)]
pub(crate) struct Facets {
    pub normals: Mat<f64>,
    pub limits: Vec<f64>,
}

/// The polytope from one point.
pub(crate) struct Local {
    pub point: Vec<f64>,
    /// The rows in local coordinates. The facets come first.
    pub rows: Mat<f64>,
    /// `R`.
    pub frame: Mat<f64>,
    facets: usize,
}

impl Facets {
    /// The cube `|y| <= radius`.
    pub fn cube(n: usize, radius: f64) -> Self {
        let normals = Mat::from_fn(2 * n, n, |i, j| f64::from(i % n == j) * if i < n { 1.0 } else { -1.0 });
        Self { normals, limits: vec![radius; 2 * n] }
    }

    pub fn push(&mut self, normal: &[f64], limit: f64) {
        self.normals.resize_with(self.limits.len() + 1, normal.len(), |_, j| normal[j]);
        self.limits.push(limit);
    }

    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let kept: Vec<_> = (0..self.limits.len()).filter(|&i| keep(i)).collect();
        self.normals = Mat::from_fn(kept.len(), self.normals.ncols(), |i, j| self.normals[(kept[i], j)]);
        self.limits = kept.iter().map(|&i| self.limits[i]).collect();
    }

    /// Keeps so many facets, which are nearest to the centre in its own metric. False if there are no more than that.
    pub fn keep_nearest(&mut self, start: &[f64], count: usize) -> bool {
        let Some(local) = (self.limits.len() > count).then(|| self.centre(start)).flatten() else { return false };
        let leverages = local.leverages();
        let least = *leverages.clone().select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1;
        self.retain(|i| leverages[i] >= least);
        true
    }

    /// The uniform law.
    pub fn to_law(&self) -> Law {
        let walls = self.limits.iter().map(|&limit| Factor::between(f64::NEG_INFINITY, limit));
        let free = Law::independent(vec![Factor::FREE; self.normals.ncols()]);
        Law {
            forms: SparseRows::from_matrix(self.normals.as_ref()),
            factors: walls.chain(free.factors).collect(),
            ..free
        }
    }

    pub fn slacks(&self, point: &[f64]) -> Vec<f64> {
        dense::apply(self.normals.as_ref(), point)
            .iter()
            .zip(&self.limits)
            .map(|(value, limit)| limit - value)
            .collect()
    }

    pub fn holds(&self, point: &[f64]) -> bool {
        self.slacks(point).iter().all(|&slack| slack > 0.0)
    }

    /// The rows over their slacks. `None` unless the point is strictly inside.
    pub fn polar_points(&self, point: &[f64]) -> Option<Mat<f64>> {
        let slacks = Some(self.slacks(point)).filter(|slacks| slacks.iter().all(|&slack| slack > 0.0))?;
        Some(Mat::from_fn(slacks.len(), point.len(), |i, j| self.normals[(i, j)] / slacks[i]))
    }

    /// The view from a point strictly inside. A `ridge` that is not 0 adds its square to the Hessian's diagonal.
    pub fn local(&self, point: &[f64], ridge: f64) -> Option<Local> {
        let (mut rows, n, facets) = (self.polar_points(point)?, point.len(), self.limits.len());
        if ridge > 0.0 {
            rows.resize_with(facets + n, n, |i, j| f64::from(i - facets == j) * ridge);
        }
        let qr = (rows.nrows() >= n).then(|| rows.qr())?;
        let frame = qr.thin_R().to_owned();
        let regular = frame.diagonal().column_vector().iter().all(|pivot| pivot.is_normal());
        regular.then(|| Local { point: point.into(), rows: qr.compute_thin_Q(), frame, facets })
    }

    /// The view from near the analytic centre, or from as near as Newton's method gets from `start`.
    pub fn centre(&self, start: &[f64]) -> Option<Local> {
        let mut local = self.local(start, 0.0)?;
        for _ in 0..MOST_CENTRING_STEPS {
            let gradient = local.combination(&vec![1.0; local.facets]);
            if dot(&gradient, &gradient) <= CENTRED * CENTRED {
                break;
            }
            let length = best_length(&dense::apply(local.rows.as_ref(), &gradient));
            let Some(next) = self.local(&moved(&local.point, local.frame.as_ref(), &gradient, -length), 0.0) else {
                break;
            };
            local = next;
        }
        Some(local)
    }

    /// A bound on `direction · (point - y)` over the polytope, for a `point` strictly inside. It may be infinite.
    pub fn reach_from_centre(&self, point: &[f64], direction: &[f64]) -> f64 {
        let reach = |local: Local| local.reach(None, direction) + dot(direction, point) - dot(direction, &local.point);
        self.centre(point).map_or(f64::INFINITY, reach)
    }
}

/// The length of the step that makes the product of all slacks largest, if each grows by its rate times itself.
fn best_length(rates: &[f64]) -> f64 {
    let (mut short, mut long) = (0.0f64, 1.0 / rates.iter().fold(1e-3, |fastest: f64, rate| fastest.max(-rate)));
    for _ in 0..12 {
        let length = short.midpoint(long);
        let rising = rates.iter().map(|rate| rate / (1.0 + length * rate)).sum::<f64>() > 0.0;
        *(if rising { &mut short } else { &mut long }) = length;
    }
    short.midpoint(long)
}

/// A gradient in the local coordinates of a `frame`.
pub(crate) fn localized(frame: MatRef<'_, f64>, gradient: &[f64]) -> Vec<f64> {
    let mut local = gradient.to_vec();
    small::solve_lower(frame.transpose(), small::view(&mut local, gradient.len(), 1));
    local
}

/// The point after `length` times a `step` in the local coordinates of a `frame`.
pub(crate) fn moved(point: &[f64], frame: MatRef<'_, f64>, step: &[f64], length: f64) -> Vec<f64> {
    let mut step = step.to_vec();
    small::solve_lower_transposed(frame.transpose(), small::view(&mut step, point.len(), 1));
    point.iter().zip(step).map(|(x, step)| x + length * step).collect()
}

/// A symmetric matrix that has been factored.
pub(crate) struct Curvature(Mat<f64>);

impl Curvature {
    /// From the lower triangle. `None` unless the matrix is positive definite.
    pub fn new(mut matrix: Mat<f64>) -> Option<Self> {
        small::cholesky(matrix.as_mut()).map(|()| Self(matrix))
    }

    /// The inverse times `vector`.
    pub fn solve(&self, vector: &[f64]) -> Vec<f64> {
        moved(&vec![0.0; vector.len()], self.0.transpose(), &localized(self.0.transpose(), vector), 1.0)
    }
}

impl Local {
    /// The leverage score of each facet.
    pub fn leverages(&self) -> Vec<f64> {
        self.rows.row_iter().take(self.facets).map(|row| row.squared_norm_l2()).collect()
    }

    /// The sum of the facets' rows with the given weights.
    pub fn combination(&self, weights: &[f64]) -> Vec<f64> {
        dense::apply(self.rows.subrows(0, self.facets).transpose(), weights)
    }

    /// The sum of the squares of as many rows as there are `weights`.
    pub fn weighted_square(&self, weights: &[f64]) -> Mat<f64> {
        let rows = self.rows.subrows(0, weights.len());
        rows.transpose() * Mat::from_fn(weights.len(), rows.ncols(), |i, j| weights[i] * rows[(i, j)])
    }

    /// A bound on `direction · (point - y)` over the polytope, which is tight if the point is near the centre for the
    /// facets' `weights`. It is infinite if no multipliers are found.
    ///
    /// The multipliers are `w (κ (1 - u) - v) / slack`, where least squares makes them add the rows up to `-direction`.
    pub fn reach(&self, weights: Option<&[f64]>, direction: &[f64]) -> f64 {
        let ones = vec![1.0; self.facets];
        let weights = weights.unwrap_or(&ones);
        let Some(curvature) = Curvature::new(self.weighted_square(weights)) else { return f64::INFINITY };
        let [u, v] = [self.combination(weights), localized(self.frame.as_ref(), direction)]
            .map(|side| dense::apply(self.rows.subrows(0, self.facets), &curvature.solve(&side)));
        let needed = u.iter().zip(&v).filter(|(u, _)| **u < 1.0).map(|(u, v)| v / (1.0 - u));
        let kappa = needed.fold(0.0, f64::max);
        let multipliers: Vec<_> = u.iter().zip(&v).map(|(u, v)| kappa * (1.0 - u) - v).collect();
        let valid = multipliers.iter().zip(&u).all(|(&multiplier, &u)| u < 1.0 || multiplier >= 0.0);
        Some(dot(weights, &multipliers)).filter(|reach| valid && reach.is_finite()).unwrap_or(f64::INFINITY)
    }
}
