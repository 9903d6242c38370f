//! Expectation propagation: a Gaussian with nearly the mean and covariance of a law on a polyhedron.
//!
//! Each row gets a Gaussian site, and parallel damped sweeps move all sites toward the moments that their row's
//! limits and weight imply. Unlike the Dikin ellipsoid, the result ignores rows that are never near.
//!
//! **Reference.** Cunningham, Hennig and Lacoste-Julien, "Gaussian probabilities and expectation propagation", 2011.

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Control, Factor, Law, Stage, Stretch, Transform};
use rayon::prelude::*;

use super::Fitted;
use super::moments::truncated_moments;
use super::recentre::weighted_centre;
use crate::PrepareError;

/// Means agree to this share of a standard deviation, and variances to this share of themselves.
const SETTLED: f64 = 0.15;
pub(super) const MOST_SWEEPS: usize = 60;
const FIRST_DAMPING: f64 = 0.7;
const LEAST_DAMPING: f64 = 0.01;
/// The origin stays this far inside each wall, as a share of the row's spread or of its room at the centre.
const MARGIN: f64 = 0.02;

/// Slopes across a row's spread that do not hinder a walk: the sum of their squares for each dimension, and the largest.
const GENTLE: (f64, f64) = (0.5, 2.0);

/// The Gaussian `exp(-precision t² / 2 + shift t)` that stands in for one row's factor.
#[derive(Clone, Copy, Debug)]
struct Site {
    precision: f64,
    shift: f64,
}

/// A row's factor, times a power of the distance from its lower limit.
type Row = (Factor, f64);

/// The product of the sites, in coordinates `y` with `z = factor⁻ᵀ (mean + y)`.
struct Gaussian {
    /// The forms and then the coordinates as functions of `y`, one in each column.
    rows: Mat<f64>,
    factor: Mat<f64>,
    mean: Vec<f64>,
}

/// Fits from the origin, and if that does not settle, from the law's own centre.
pub(super) fn fit_anywhere(law: &mut Law, most_sweeps: usize, control: &Control<'_>) -> Result<Fitted, PrepareError> {
    let fitted = fit(law, &vec![0.0; law.dimension()], most_sweeps, control)?;
    if fitted.settled || !law.factors.iter().any(Factor::has_weight) || !law.powers.exponents.is_empty() {
        return Ok(fitted);
    }
    fit(law, &weighted_centre(law, control)?, most_sweeps, control)
}

/// Fits a law with no body and no function, starting from a `centre` that is strictly inside. Once it has settled, it
/// may restate the law's slopes.
///
/// Any ellipsoid leaves the sampled law exact, so failing to settle costs only speed. A sweep that makes the fit
/// worse is taken with less damping or taken back, and the best one is returned; at worst that is the Dikin ellipsoid.
fn fit(law: &mut Law, centre: &[f64], most_sweeps: usize, control: &Control<'_>) -> Result<Fitted, PrepareError> {
    // A singular power is fitted as flat. That overstates its spread, but no Gaussian resembles it.
    let (mut all, mut rows) =
        (law.forms.clone(), law.factors.iter().map(|&factor| (factor, 0.0)).collect::<Vec<Row>>());
    for (k, &exponent) in law.powers.exponents.iter().enumerate().filter(|power| *power.1 > 0.0) {
        rows.insert(all.rows(), (Factor::between(-law.powers.bases.offset[k], f64::INFINITY), exponent));
        all.push(law.powers.bases.matrix.row(k).iter().copied());
    }
    let starts = [all.apply(centre), centre.into()].concat();
    rows.iter_mut().zip(&starts).for_each(|(row, &start)| row.0 = row.0.substitute(start, 1.0));
    let weighted = law.factors.iter().any(Factor::has_weight);
    let (gaussian, sites, settled) = propagate(all.to_matrix().as_ref(), &rows, weighted, most_sweeps, control)?;
    let Gaussian { rows: forms, factor, mean } = gaussian;

    // A fit that has not settled may have its mean outside. The centre never is.
    let mut values = dense::apply(forms.transpose(), &mean);
    let overreach = |(i, (row, _)): (usize, &Row)| {
        let (room, form) = (if values[i] < 0.0 { -row.limits.0 } else { row.limits.1 }, forms.col_as_slice(i));
        values[i].abs() / (room - MARGIN * room.min(dot(form, form).sqrt()))
    };
    let share = 1.0 / rows.iter().enumerate().map(overreach).fold(1.0, f64::max);
    values.iter_mut().zip(starts).for_each(|(value, start)| *value = start + share * *value);
    if settled && weighted && rows.len() == law.factors.len() {
        spread_slopes(&mut law.factors, forms.as_ref(), &values, &sites);
    }
    let matrix = Stretch::Dense(forms.subcols(all.rows(), law.dimension()).transpose().to_owned());
    let inverse = Stretch::Dense(factor.transpose().to_owned());
    Ok(Fitted { transform: Transform { origin: values.split_off(all.rows()), matrix, inverse }, settled })
}

/// Shares the gradient at the row `values` out among the rows, in proportion to their sites. The density stays the
/// same, but no factor is then steep across its own row's spread, which would box in a billiard that slices each.
fn spread_slopes(factors: &mut [Factor], rows: MatRef<'_, f64>, values: &[f64], sites: &[Site]) {
    let slopes: Vec<_> =
        factors.iter().zip(values).map(|(factor, value)| factor.slope + factor.precision * value).collect();
    // Gentle slopes are best left on the few rows that have them.
    let steepness: Vec<_> =
        slopes.iter().zip(rows.col_iter()).map(|(slope, row)| slope.abs() * row.norm_l2()).collect();
    if dot(&steepness, &steepness) <= GENTLE.0 * rows.nrows() as f64 && steepness.iter().all(|&steep| steep <= GENTLE.1)
    {
        return;
    }
    let (gradient, mut shared) = (dense::apply(rows, &slopes), vec![0.0; slopes.len()]);
    // The sites add up to the identity only as far as their Cholesky factor is exact, so the rest is shared out again.
    for _ in 0..4 {
        let rest: Vec<_> = gradient.iter().zip(dense::apply(rows, &shared)).map(|(all, done)| all - done).collect();
        let along = dense::apply(rows.transpose(), &rest).into_iter().zip(sites);
        shared.iter_mut().zip(along).for_each(|(slope, (along, site))| *slope += site.precision * along);
    }
    for (factor, (slope, value)) in factors.iter_mut().zip(shared.into_iter().zip(values)) {
        factor.slope = slope - factor.precision * value;
    }
}

/// The best Gaussian for the rows `forms` followed by the identity, its sites, and whether it has settled.
fn propagate(
    forms: MatRef<'_, f64>,
    rows: &[Row],
    weighted: bool,
    most_sweeps: usize,
    control: &Control<'_>,
) -> Result<(Gaussian, Vec<Site>, bool), PrepareError> {
    // The Taylor expansion of each row's weight and barrier. Without weights, the barrier's slopes cancel.
    let expansion = |&(Factor { limits: (lower, upper), precision, slope }, exponent): &Row| Site {
        precision: precision + (1.0 + exponent) * lower.powi(-2) + upper.powi(-2),
        shift: if weighted { -slope - 1.0 / lower - 1.0 / upper } else { 0.0 },
    };
    let mut sites: Vec<_> = rows.iter().map(expansion).collect();
    let (mut damping, mut previous) = (FIRST_DAMPING, f64::INFINITY);
    let mut best = (f64::INFINITY, sites.clone());
    let mut first_mismatch = None;
    for _ in 0..most_sweeps {
        let Some(fit) = gaussian(forms, &sites, control)? else {
            (sites, damping) = (best.1.clone(), damping / 2.0);
            continue;
        };
        let (targets, mismatches): (Vec<_>, Vec<_>) = (0..sites.len())
            .into_par_iter()
            .with_min_len(256)
            .map(|i| matched(sites[i], fit.rows.col_as_slice(i), &fit.mean, rows[i]))
            .unzip();
        let worst = mismatches.iter().copied().fold(0.0, f64::max);
        let total = dot(&mismatches, &mismatches);
        if worst <= SETTLED {
            return Ok((fit, sites, true));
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
    Ok((gaussian(forms, &best.1, control)?.ok_or(PrepareError::Skewed)?, best.1, false))
}

/// The product of the sites, or `None` if it is not a proper Gaussian.
fn gaussian(forms: MatRef<'_, f64>, sites: &[Site], control: &Control<'_>) -> Result<Option<Gaussian>, PrepareError> {
    let (count, n) = forms.shape();
    control.check()?;
    let mut precision = Mat::zeros(n, n);
    (0..n).for_each(|k| precision[(k, k)] = sites[count + k].precision);
    let roots: Vec<_> = sites[..count].iter().map(|site| site.precision.sqrt()).collect();
    dense::add_lower_gram(precision.as_mut(), Mat::from_fn(count, n, |i, k| roots[i] * forms[(i, k)]).transpose(), 1.0);
    control.check()?;
    let Some(factor) = dense::cholesky(precision) else { return Ok(None) };
    control.check()?;
    let mut rows = Mat::zeros(n, count + n);
    rows.get_mut(.., ..count).copy_from(forms.transpose());
    (0..n).for_each(|k| rows[(k, count + k)] = 1.0);
    dense::solve_lower(factor.as_ref(), rows.as_mut());
    let mean = dense::apply(rows.as_ref(), &sites.iter().map(|site| site.shift).collect::<Vec<_>>());
    Ok(mean.iter().all(|value| value.is_finite()).then_some(Gaussian { rows, factor, mean }))
}

/// The site that would give one row the moments that its factor implies, and how far the present ones are from them.
fn matched(site: Site, row: &[f64], centre: &[f64], (factor, exponent): Row) -> (Site, f64) {
    if !factor.has_wall() {
        return (site, 0.0);
    }
    let (mean, variance) = (dot(row, centre), dot(row, row));
    let precision = (1.0 / variance - site.precision).max(0.0) + factor.precision;
    let cavity = Site { precision, shift: mean / variance - site.shift - factor.slope };
    // A cavity that does not decay along an open side has no moments yet; other sites will change that.
    let Some((target_mean, target_variance)) =
        truncated_moments(cavity.precision, cavity.shift, factor.limits, exponent)
    else {
        return (site, 1.0);
    };
    let precision = (1.0 / target_variance - cavity.precision).max(0.0);
    let shift = target_mean * (precision + cavity.precision) - cavity.shift;
    let mismatch = ((target_mean - mean).abs() / variance.sqrt()).max((target_variance / variance).ln().abs());
    (Site { precision: precision + factor.precision, shift: shift - factor.slope }, mismatch)
}
