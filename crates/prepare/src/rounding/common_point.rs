//! A point inside all of a law's walls and bodies, by the ellipsoid method with deep cuts.

use isotrope_linalg_kernels::Ellipsoid;
use isotrope_oracles::{Control, Law, OracleError, Separator, Transform};

use crate::PrepareError;

/// The search starts near its guess, where it is quickest, and widens by these factors.
const WIDENINGS: [f64; 4] = [1.0, 1e3, 1e7, 1e12];
/// An ellipsoid has no interior once its width is this share of the numbers that place it.
const THIN: f64 = 1e-14;

/// Whether `point` is strictly inside, and has a positive density. In a star-shaped set it must lie in the kernel.
pub(super) fn is_inside(law: &Law, point: &[f64]) -> Result<bool, OracleError> {
    if point.is_empty() {
        // A single point may lie on the boundary.
        return Separator::new(law).bodies_hold(point);
    }
    let finite =
        || law.function.as_ref().map_or(Ok(true), |(map, oracle)| oracle.value(&map.apply(point)).map(f64::is_finite));
    Ok(Separator::new(law).cut(point)?.is_none() && finite()?)
}

/// `None` if there is no such point within 1e12 times the size of `guess`, or only in a sliver that rounding hides.
pub(super) fn common_point(
    law: &Law,
    guess: &Transform,
    control: &Control<'_>,
) -> Result<Option<Vec<f64>>, PrepareError> {
    let (n, shape, mut separator) = (law.dimension() as f64, guess.matrix.clone().into_matrix(), Separator::new(law));
    for widening in WIDENINGS.into_iter().filter(|_| n > 0.0) {
        let mut left = Ellipsoid { centre: guess.origin.clone(), axes: &shape * (4.0 * n.sqrt() * widening) };
        // Each cut shrinks the mean width by a factor of at least exp(1 / 2n (n + 1)).
        for _ in 0..(2.0 * n * (n + 1.0) * (widening / THIN).ln()) as u64 {
            control.check()?;
            let Some(depth) = separator.cut(&left.centre)? else { return Ok(Some(left.centre)) };
            let noise: f64 = separator.normal().iter().zip(&left.centre).map(|(a, z)| THIN * (a * z).abs()).sum();
            if left.reach(separator.normal()) <= depth + noise || !left.cut(separator.normal(), depth) {
                break;
            }
        }
    }
    Ok(None)
}
