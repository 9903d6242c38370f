//! A first guess at the shape of a law with bodies or a function, from Gaussians that stand in for them.

use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Affine, Control, Factor, Law, Pull, Transform};

use super::reduced::seen_from;
use super::{Reduced, propagation};
use crate::PrepareError;

/// The stand-ins are widened or narrowed until the fit fills its tightest ball to within this share, at most so often.
const FILLED: f64 = 0.1;
const MOST_FITS: usize = 6;

impl Reduced<'_> {
    /// Other constraints can take most directions from a ball, and leave the rest far more room than its own spread
    /// suggests. So the width of the stand-ins is found by trial.
    pub(super) fn guess(&self, most_sweeps: usize, control: &Control<'_>) -> Result<Transform, PrepareError> {
        let (mut widening, mut fits) = (1.0, 1);
        loop {
            let transform = propagation::fit_anywhere(&mut self.stand_in(widening), most_sweeps, control)?.transform;
            match self.filling(&transform) {
                Some(filling) if filling.ln().abs() > FILLED && fits < MOST_FITS => {
                    widening /= filling.clamp(0.25, 4.0)
                }
                _ => return Ok(transform),
            }
            fits += 1;
        }
    }

    fn stand_in(&self, widening: f64) -> Law {
        let mut law = Law { pieces: Vec::new(), function: None, ..self.law.clone() };
        let at_origin =
            Affine { matrix: self.variables.matrix.clone(), offset: vec![0.0; self.variables.offset.len()] };
        law.add_forms(&at_origin, |j| {
            let pull = self.opaque_pull(j);
            seen_from(Pull { precision: pull.precision / (widening * widening), ..pull }, self.variables.offset[j])
        });
        for (piece, outline) in self.law.pieces.iter().filter_map(|piece| Some((piece, piece.body.outline()?))) {
            law.add_forms(&piece.map, |i| Factor::gaussian(outline.centre[i], widening * outline.spread));
        }
        law
    }

    /// The largest mean square distance of the fit from the centre of a symmetric body, beside that body's own.
    /// `None` unless all bodies are symmetric and there is no function.
    fn filling(&self, fit: &Transform) -> Option<f64> {
        let matrix = self.law.function.is_none().then(|| fit.matrix.clone().into_matrix())?;
        self.law.pieces.iter().try_fold(0.0, |most: f64, piece| {
            let outline = piece.body.outline().filter(|outline| outline.isotropic)?;
            let offset: Vec<_> = piece.map.apply(&fit.origin).iter().zip(&outline.centre).map(|(u, c)| u - c).collect();
            let spread = dense::product(piece.map.matrix.to_matrix().as_ref(), matrix.as_ref()).squared_norm_l2();
            Some(most.max((dot(&offset, &offset) + spread) / (offset.len() as f64 * outline.spread.powi(2))))
        })
    }

    /// Roughly where the bodies and the function put a variable.
    pub(super) fn opaque_pull(&self, variable: usize) -> Pull {
        let function = self.law.function.as_ref().map(|_| self.problem.density().pull(variable));
        self.problem.region().pulls()[variable].and(function.unwrap_or_default())
    }
}
