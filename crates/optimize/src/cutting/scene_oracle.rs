//! The separation oracle of a scene.

use isotrope_linalg_kernels::generic_number;
use isotrope_oracles::{OracleError, Separator};

use super::{Known, Reply, Search, close_in};
use crate::ledger::Ledger;
use crate::scene::Scene;
use crate::{Status, Stop};

/// The step of the differences that stand in for a gradient, in coordinates where the set is about 1 wide.
const STEP: f64 = 1e-7;
/// A cut from differences may lose points that are better by this share of the gain so far.
const BLUR: f64 = 2e-4;

pub(crate) fn run(scene: &Scene, ledger: &mut Ledger<'_>) -> Result<Status, Stop> {
    let outer_radius = scene.radius().ok_or_else(|| Stop::unfit("the set is too skewed to be enclosed in a box"))?;
    let (mut separator, mut extra_calls) = (Separator::new(&scene.law), 0);
    let oracle = |point: &[f64], normal: &mut [f64]| {
        // A cut of no depth may come from a point that is just inside, and would then shave the set.
        if let Some(depth) = separator.cut(point)?
            && (depth > 0.0 || !(scene.facets.holds(point) && separator.bodies_hold(point)?))
        {
            normal.copy_from_slice(separator.normal());
            return Ok(Reply::Outside { depth });
        }
        let value = scene.value(point)?;
        if value.is_infinite() {
            return Err(OracleError(
                "cutting planes need a function that is finite on the whole set; choose annealing".into(),
            ));
        }
        match &scene.cost {
            Some(cost) => normal.copy_from_slice(cost),
            None if scene.target.has_gradient() => normal.copy_from_slice(&scene.gradient(point)?),
            None => {
                differences(scene, point, normal)?;
                extra_calls += 2 * point.len() as u64;
            }
        }
        Ok(Reply::Inside { value })
    };
    let errors = scene.law.pieces.iter().map(|piece| piece.body.cut_error());
    let (error, first) = (errors.fold(if scene.target.has_gradient() { 0.0 } else { BLUR }, f64::max), ledger.best());
    // Inexact cuts can take all the better points, and would then go on for ever.
    let inner_radius = if ledger.settings.quasi_convex { ledger.settings.tolerance() } else { 1e-4 * error };
    let space = Search { dimension: scene.dimension(), outer_radius, inner_radius };
    let ending = close_in(space, oracle, ledger, Known { first, cut_error: error, cost: scene.cost.as_deref() });
    ledger.solution.oracle_calls += extra_calls;
    ending
}

/// Central differences beside the point, which may itself lie on a kink.
fn differences(scene: &Scene, point: &[f64], gradient: &mut [f64]) -> Result<(), OracleError> {
    let mut near: Vec<_> = (0..).zip(point).map(|(k, x)| x + 10.0 * STEP * (generic_number(k) - 1.0)).collect();
    for (k, slope) in gradient.iter_mut().enumerate() {
        let middle = near[k];
        let mut at = |side: f64| {
            near[k] = middle + side * STEP;
            scene.value(&near)
        };
        *slope = (at(1.0)? - at(-1.0)?) / (2.0 * STEP);
        near[k] = middle;
    }
    Ok(())
}
