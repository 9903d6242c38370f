//! The rescaled perceptron, which finds a point of a cone `{A x > 0}`. The cone is that over the points of the polytope
//! that are better than the best so far.
//!
//! **Round.** The perceptron adds the most violated row until every row holds with a margin. If that takes too long, the
//! cone is thin: a nearly feasible direction is found by projections, and space is stretched along it, which widens the
//! cone. The stretching is kept from one point to the next.
//! **Reference.** Dunagan and Vempala, "A simple polynomial-time rescaling algorithm for solving linear programs", 2004.

use faer::Mat;
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::{add_scaled, dot};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::ledger::Ledger;
use crate::scene::Scene;
use crate::{Status, Stop};

/// The products of the rows are stored, so that an update is one pass.
const MOST_FACETS: usize = 4000;
/// The updates of the two phases, for each square of the dimension.
const UPDATES: (usize, usize) = (20, 50);
/// The perceptron never proves that a cone is empty, so it stops after this many rounds for each dimension with no point.
const PATIENCE: usize = 100;

/// The cone in stretched coordinates: its unit rows, one in each column, and their products.
struct Cone {
    rows: Mat<f64>,
    products: Mat<f64>,
}

impl Cone {
    fn new(rows: &Mat<f64>, stretch: &Mat<f64>) -> Self {
        let mut rows = stretch.transpose() * rows.transpose();
        for mut row in rows.col_iter_mut() {
            row /= row.norm_l2();
        }
        Self { products: rows.transpose() * &rows, rows }
    }

    /// Adds multiples of the worst row to `x`, for as long as `amount(its value, |x|²)` gives one. False if that goes on
    /// for `most` updates.
    fn correct(&self, x: &mut [f64], most: usize, amount: impl Fn(f64, f64) -> Option<f64>) -> bool {
        let (mut values, mut square) = (dense::apply(self.rows.transpose(), x), dot(x, x));
        for _ in 0..most {
            let (row, value) = values
                .iter()
                .enumerate()
                .fold((0, f64::INFINITY), |worst, (i, &value)| if value < worst.1 { (i, value) } else { worst });
            let Some(amount) = amount(value, square) else { return true };
            add_scaled(x, amount, self.rows.col_as_slice(row));
            add_scaled(&mut values, amount, self.products.col_as_slice(row));
            square = dot(x, x);
        }
        false
    }
}

pub(crate) fn run(scene: &Scene, ledger: &mut Ledger<'_>) -> Result<Status, Stop> {
    let (facets, cost, n) = (&scene.facets, scene.linear_cost(), scene.dimension());
    let (m, size) = (facets.limits.len(), n + 1);
    if m > MOST_FACETS {
        return Err(Stop::unfit(format!("the perceptron takes at most {MOST_FACETS} facets, and the set has {m}")));
    }
    // The last row is the objective's. The polytope is bounded, so the others keep the last coordinate positive.
    let mut rows = Mat::from_fn(m + 1, size, |i, j| match (i < m, j < n) {
        (true, true) => -facets.normals[(i, j)],
        (true, false) => facets.limits[i],
        (false, true) => -cost[j],
        (false, false) => 0.0,
    });
    let (mut stretch, mut rng) = (Mat::<f64>::identity(size, size), ChaCha8Rng::seed_from_u64(ledger.settings.seed));
    let (mut idle, mut points) = (0, 0);
    while idle < PATIENCE * size {
        ledger.control.check()?;
        let (cone, mut x) = (Cone::new(&rows, &stretch), vec![0.0; size]);
        if cone.correct(&mut x, UPDATES.0 * size * size, |value, _| (value < 1.0).then_some(1.0)) {
            let ray = dense::apply(stretch.as_ref(), &x);
            let point: Vec<_> = ray[..n].iter().map(|entry| entry / ray[n]).collect();
            if !(facets.holds(&point) && dot(&cost, &point) < rows[(m, n)]) {
                break;
            }
            ledger.visit(&point, scene.value(&point)?);
            (rows[(m, n)], idle, points) = (dot(&cost, &point), 0, points + 1);
            if points % size == 0 && scene.certify(ledger) {
                return Ok(Status::Optimal);
            }
            continue;
        }
        idle += 1;
        x.fill_with(|| rng.sample(StandardNormal));
        let slack = 1.0 / (32.0 * size as f64);
        let nearly = cone.correct(&mut x, UPDATES.1 * size * size, |value, square| {
            (value < -slack * square.sqrt() && square > 1e-20).then_some(-value)
        });
        let square = dot(&x, &x);
        if nearly && square > 1e-20 {
            let image = dense::apply(stretch.as_ref(), &x);
            stretch += Mat::from_fn(size, size, |i, j| image[i] * x[j] / square);
            stretch /= stretch.norm_max();
            ledger.iterate(&ledger.solution.point.clone(), ledger.best())?;
        }
    }
    Ok(if scene.certify(ledger) { Status::Optimal } else { Status::NotConverged })
}
