//! Separation from membership, by differences of the gauge about `x0`. A cut costs about `100 n` calls.
//!
//! **Reference.** Lee, Sidford and Vempala, "Efficient convex optimization with membership oracles", COLT 2018.

use isotrope_linalg_kernels::generic_number;
use isotrope_linalg_kernels::passes::dot;

use crate::{Body, Guarantee, OracleError};

/// As shares of `r`: how far the point is moved off any kink, and the step of the differences.
const JITTER: f64 = 1e-4;
const STEP: f64 = 1e-7;
pub(super) const CUT_ERROR: f64 = 2.0 * JITTER;
const ATTEMPTS: u64 = 8;

/// [`Body::separate`] for a convex body that has only [`Body::contains`].
pub(super) fn separate(
    body: &dyn Body,
    guarantee: &Guarantee,
    x: &[f64],
    normal: &mut [f64],
    scratch: &mut [f64],
) -> Result<Option<f64>, OracleError> {
    if body.contains(x, scratch)? {
        return Ok(None);
    }
    let Guarantee { start, inner_radius, .. } = guarantee;
    let mut point = x.to_vec();
    // The least factor that the body must grow by about `x0` to hold `x0 + offset`, if that is below `most`.
    let mut gauge = |offset: &[f64], most: f64| {
        let (mut outside, mut inside) = (0.0, most);
        while inside - outside > 2.0 * f64::EPSILON * inside && inside > f64::EPSILON * most {
            let middle = (outside + inside) / 2.0;
            point.iter_mut().zip(start.iter().zip(offset)).for_each(|(x, (x0, offset))| *x = x0 + offset / middle);
            *(if body.contains(&point, scratch)? { &mut inside } else { &mut outside }) = middle;
        }
        Ok::<_, OracleError>(inside)
    };
    let offset: Vec<_> = x.iter().zip(start).map(|(x, x0)| x - x0).collect();
    let level = gauge(&offset, dot(&offset, &offset).sqrt() / inner_radius + 1.0)?;
    for attempt in 0..ATTEMPTS {
        let jitter = |k: usize| JITTER * inner_radius * (generic_number(ATTEMPTS * k as u64 + attempt) - 1.0);
        let mut near: Vec<_> = offset.iter().enumerate().map(|(k, offset)| offset / level + jitter(k)).collect();
        for k in 0..near.len() {
            let middle = near[k];
            let mut at = |side: f64| {
                near[k] = middle + side * STEP * inner_radius;
                gauge(&near, 2.0)
            };
            normal[k] = (at(1.0)? - at(-1.0)?) / (2.0 * STEP * inner_radius);
            near[k] = middle;
        }
        // The gauge is homogeneous, so this holds unless the differences straddle a kink.
        if (dot(normal, &near) - gauge(&near, 2.0)?).abs() < JITTER {
            break;
        }
    }
    Ok(Some((dot(normal, &offset) - 1.0 - JITTER).max(0.0)))
}
