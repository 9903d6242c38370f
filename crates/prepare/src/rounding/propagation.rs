//! Expectation propagation: a Gaussian with nearly the mean and covariance of the uniform law on a polytope.
//!
//! Each row gets a Gaussian site, and parallel damped sweeps move all sites toward the moments that their row's
//! limits imply. Unlike the Dikin ellipsoid, the result ignores rows that are never near.
//!
//! **Reference.** Cunningham, Hennig and Lacoste-Julien, "Gaussian probabilities and expectation propagation", 2011.

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Control, Stage};
use rayon::prelude::*;

use super::Shape;
use super::moments::truncated_moments;
use crate::PrepareError;

/// Means agree to this share of a standard deviation, and variances to this share of themselves.
const SETTLED: f64 = 0.15;
pub(super) const MOST_SWEEPS: usize = 60;
const FIRST_DAMPING: f64 = 0.7;
const LEAST_DAMPING: f64 = 0.01;

/// The factor `exp(-precision t² / 2 + shift t)` of one row.
#[derive(Clone, Copy, Debug)]
struct Site {
    precision: f64,
    shift: f64,
}

/// Fits the polytope whose rows are `forms` followed by the identity.
///
/// Any ellipsoid leaves the sampled law exact, so failing to settle costs only speed. A sweep that makes the fit
/// worse is taken with less damping or taken back, and the best one is returned; at worst that is the Dikin ellipsoid.
pub(super) fn fit(
    forms: MatRef<'_, f64>,
    limits: &[(f64, f64)],
    most_sweeps: usize,
    control: &Control<'_>,
) -> Result<Shape, PrepareError> {
    let barrier = |&(lower, upper): &(f64, f64)| Site { precision: lower.powi(-2) + upper.powi(-2), shift: 0.0 };
    let mut sites: Vec<_> = limits.iter().map(barrier).collect();
    let (mut damping, mut previous) = (FIRST_DAMPING, f64::INFINITY);
    let mut best = (f64::INFINITY, sites.clone());
    let mut first_mismatch = None;
    for _ in 0..most_sweeps {
        let Some(shape) = gaussian(forms, &sites, control)? else {
            (sites, damping) = (best.1.clone(), damping / 2.0);
            continue;
        };
        let (targets, mismatches): (Vec<_>, Vec<_>) = (0..sites.len())
            .into_par_iter()
            .with_min_len(256)
            .map(|i| matched(sites[i], shape.rows.col_as_slice(i), &shape.origin, limits[i]))
            .unzip();
        let worst = mismatches.iter().copied().fold(0.0, f64::max);
        let total = dot(&mismatches, &mismatches);
        if worst <= SETTLED {
            return Ok(Shape { settled: true, ..shape });
        }
        let first = *first_mismatch.get_or_insert(worst);
        control.report(Stage::Rounding, Some(((first / worst).ln() / (first / SETTLED).ln()).max(0.0)));
        if total < best.0 {
            best = (total, sites.clone());
        }
        damping = if total < previous { (1.2 * damping).min(FIRST_DAMPING) } else { damping / 2.0 };
        if damping < LEAST_DAMPING {
            break;
        }
        previous = total;
        for (site, target) in sites.iter_mut().zip(targets) {
            site.precision += damping * (target.precision - site.precision);
            site.shift += damping * (target.shift - site.shift);
        }
    }
    gaussian(forms, &best.1, control)?.ok_or(PrepareError::Skewed)
}

/// The product of the sites, or `None` if it is not a proper Gaussian.
fn gaussian(forms: MatRef<'_, f64>, sites: &[Site], control: &Control<'_>) -> Result<Option<Shape>, PrepareError> {
    let (count, n) = forms.shape();
    control.check()?;
    let mut precision = Mat::zeros(n, n);
    (0..n).for_each(|k| precision[(k, k)] = sites[count + k].precision);
    let roots: Vec<_> = sites[..count].iter().map(|site| site.precision.sqrt()).collect();
    dense::add_lower_gram(precision.as_mut(), Mat::from_fn(count, n, |i, k| roots[i] * forms[(i, k)]).transpose(), 1.0);
    control.check()?;
    let Some(factor) = dense::cholesky(precision) else { return Ok(None) };
    control.check()?;
    let mut rows = Shape::stacked(forms);
    dense::solve_lower(factor.as_ref(), rows.as_mut());
    let origin = dense::apply(rows.as_ref(), &sites.iter().map(|site| site.shift).collect::<Vec<_>>());
    Ok(origin.iter().all(|value| value.is_finite()).then_some(Shape { rows, factor, origin, settled: false }))
}

/// The site that would give one row the moments that its limits imply, and how far the present ones are from them.
fn matched(site: Site, row: &[f64], origin: &[f64], limits: (f64, f64)) -> (Site, f64) {
    let (mean, variance) = (dot(row, origin), dot(row, row));
    let cavity = Site { precision: (1.0 / variance - site.precision).max(0.0), shift: mean / variance - site.shift };
    // A cavity that does not decay along an open side has no moments yet; other sites will change that.
    let Some((target_mean, target_variance)) = truncated_moments(cavity.precision, cavity.shift, limits) else {
        return (site, 1.0);
    };
    let precision = (1.0 / target_variance - cavity.precision).max(0.0);
    let shift = target_mean * (precision + cavity.precision) - cavity.shift;
    let mismatch = ((target_mean - mean).abs() / variance.sqrt()).max((target_variance / variance).ln().abs());
    (Site { precision, shift }, mismatch)
}
