//! Polytopes that are given by what generates them: V-polytopes and zonotopes.
//!
//! Their facets can be exponentially many, so none is listed. Each query is a small linear program, which starts
//! from where the chain's last one ended.
//!
//! ```
//! use faer::mat;
//!
//! let corners = mat![[0.0, 0.0], [2.0, 0.0], [0.0, 2.0], [2.0, 2.0], [1.0, 1.0]];
//! let square = isotrope_hulls::vertex_polytope(corners.as_ref(), None)?;
//! assert!(square.contains(&[1.9, 0.1])? && !square.contains(&[2.1, 0.1])?);
//!
//! let generators = mat![[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
//! let hexagon = isotrope_hulls::zonotope(&[0.0, 0.0], generators.as_ref())?;
//! assert!(hexagon.contains(&[1.9, 1.9])? && !hexagon.contains(&[1.1, -1.1])?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod hull;
mod simplex_method;

use std::sync::Arc;

use faer::{Mat, MatRef};
use hull::Hull;
use isotrope_linalg_kernels::dense;
use isotrope_oracles::{Body, HullBlueprint, Polytope, ProblemError, Region, families, independent_rows};

/// A difference under this share of the numbers themselves is rounding.
const ROUNDING: f64 = 1e-14;

/// The convex hull of the rows of `points`, plus the cone of the rows of `rays`. It may be flat.
pub fn vertex_polytope(points: MatRef<'_, f64>, rays: Option<MatRef<'_, f64>>) -> Result<Region, ProblemError> {
    let (count, n) = points.shape();
    let rays = rays.unwrap_or(points.subrows(0, 0));
    if count == 0 {
        return Err(ProblemError::invalid("a V-polytope needs at least one point"));
    }
    check("the points", points, n)?;
    check("the rays", rays, n)?;
    let first: Vec<_> = points.row(0).iter().copied().collect();
    let edge =
        |i: usize, j: usize| Some(points[(i, j)] - first[j]).filter(|edge| edge.abs() > ROUNDING * first[j].abs());
    let edges = Mat::from_fn(count, n, |i, j| edge(i, j).unwrap_or(0.0));
    // A ray has no length of its own, so it gets that of the points.
    let size = Some(edges.norm_max()).filter(|&size| size > 0.0).unwrap_or(1.0);
    let stretch: Vec<_> = rays.row_iter().map(|ray| size / ray.norm_max().max(1e-200)).collect();
    let ray = |i: usize, j: usize| rays[(i, j)] * stretch[i];
    let inner: Vec<_> = (0..n)
        .map(|j| {
            edges.col(j).sum() / count as f64 + (0..rays.nrows()).map(|i| ray(i, j) / rays.nrows() as f64).sum::<f64>()
        })
        .collect();
    let spokes =
        Mat::from_fn(
            count + rays.nrows(),
            n,
            |i, j| if i < count { edges[(i, j)] - inner[j] } else { ray(i - count, j) },
        );
    // Far from the origin, the edges have lost digits.
    let blur = |j: usize| Some(ROUNDING * first[j].abs() / spokes.col(j).norm_max()).filter(|blur| blur.is_finite());
    let axes = independent_rows(spokes.transpose(), (0..n).filter_map(blur).fold(0.0, f64::max).min(1e-6));
    if rays.nrows() == 0 && count == axes.len() + 1 && count > 1 {
        return Region::from(families::simplex(axes.len())).image(edges.subrows(1, count - 1).transpose(), &first);
    }
    let centre: Vec<_> = first.iter().zip(inner).map(|(first, inner)| first + inner).collect();
    whitened(spokes.as_ref(), &axes, &centre, |generators| Hull::of_points(generators, count))
}

/// `{centre + Σ t[i] * generators[i] : -1 <= t <= 1}`, with a generator in each row. It may be flat.
pub fn zonotope(centre: &[f64], generators: MatRef<'_, f64>) -> Result<Region, ProblemError> {
    check("the generators", generators, centre.len())?;
    let axes = independent_rows(generators.transpose(), 0.0);
    if generators.nrows() == axes.len() && !axes.is_empty() {
        return Region::from(families::cube(axes.len())).image(generators.transpose(), centre);
    }
    whitened(generators, &axes, centre, Hull::of_segments)
}

/// A hull that was stored.
pub fn from_blueprint(blueprint: HullBlueprint) -> Arc<dyn Body> {
    Arc::new(Hull::new(blueprint))
}

fn check(name: &str, rows: MatRef<'_, f64>, n: usize) -> Result<(), ProblemError> {
    ProblemError::check_count(&format!("the length of each of {name}"), rows.ncols(), n)?;
    rows.col_iter().flat_map(|column| column.iter()).try_for_each(|&entry| ProblemError::check_finite(name, &[entry]))
}

/// Builds the hull in coordinates where its generators have unit covariance, so that one tolerance suits every
/// input. `axes` are columns that span the others.
fn whitened(
    generators: MatRef<'_, f64>,
    axes: &[usize],
    centre: &[f64],
    hull: impl FnOnce(MatRef<'_, f64>) -> Hull,
) -> Result<Region, ProblemError> {
    if axes.is_empty() {
        return Ok(Polytope::unnamed(centre.iter().map(|&x| (x, x)))?.into());
    }
    let (count, root) = (generators.nrows(), (generators.nrows() as f64).sqrt());
    let basis = Mat::from_fn(count, axes.len(), |i, k| generators[(i, axes[k])]).qr().compute_thin_Q();
    let forward = dense::product(generators.transpose(), basis.as_ref()) / root;
    Region::of(Arc::new(hull((basis * root).as_ref())))?.image(forward.as_ref(), centre)
}
