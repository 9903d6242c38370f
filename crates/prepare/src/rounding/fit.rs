//! The coordinates that can be found without sampling.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{SparseRows, dense};
use isotrope_oracles::{Control, Density, Stage, Stretch, Target, Transform};
use serde::{Deserialize, Serialize};

use super::common_point::{common_point, is_inside};
use super::{Reduced, inscribed_ellipsoid, propagation};
use crate::PrepareError;

/// How the coordinates of a walk are chosen. The law is the same with each; only the speed differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rounding {
    /// So that the law has nearly mean 0 and unit covariance: by expectation propagation if the constraints are linear
    /// and the density is a standard one, and otherwise by sampling.
    #[default]
    Auto,
    /// The same, but always by sampling.
    Sampling,
    /// So that the largest ellipsoid inside is the unit ball. It needs the uniform density on a polytope.
    Ellipsoid,
    /// As the user's own variables, or as an orthonormal basis of the affine hull if the set is flat.
    None,
}

impl Rounding {
    /// Every way.
    pub const ALL: [Self; 4] = [Self::Auto, Self::Sampling, Self::Ellipsoid, Self::None];

    /// The name that users choose it by.
    pub fn name(self) -> &'static str {
        ["auto", "sampling", "ellipsoid", "none"][self as usize]
    }
}

/// Coordinates whose origin is strictly inside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fitted {
    /// The coordinates.
    pub transform: Transform,
    /// False if they are only a rough guess at what was asked for.
    pub settled: bool,
}

impl Reduced<'_> {
    /// Fits coordinates as far as that takes no sampling. `None` if the bodies and the linear constraints have no
    /// interior point in common.
    pub fn fit(&mut self, rounding: Rounding, control: &Control<'_>) -> Result<Option<Fitted>, PrepareError> {
        self.fit_within(rounding, propagation::MOST_SWEEPS, control)
    }

    pub(super) fn fit_within(
        &mut self,
        rounding: Rounding,
        most_sweeps: usize,
        control: &Control<'_>,
    ) -> Result<Option<Fitted>, PrepareError> {
        control.report(Stage::Rounding, Some(0.0));
        let (opaque, uniform) = (self.law.is_opaque(), *self.problem.density() == Density::Uniform);
        if rounding == Rounding::Ellipsoid && (opaque || !uniform) {
            return Err(PrepareError::NoPolytope);
        }
        let n = self.law.dimension();
        let mut fitted = Fitted { transform: Transform::uniform(vec![0.0; n], 1.0), settled: true };
        if opaque {
            let guess = if n > 0 { self.guess(most_sweeps, control)? } else { fitted.transform };
            let Some(origin) = self.interior_point(&guess, control)? else { return Ok(None) };
            fitted = Fitted { transform: Transform { origin, ..guess }, settled: n == 0 };
        } else if n > 0 && (rounding != Rounding::None || !uniform) {
            fitted = propagation::fit_anywhere(&mut self.law, most_sweeps, control)?;
        }
        let transform = match rounding {
            Rounding::Ellipsoid if n > 0 => {
                let target = Target::new(&self.law, fitted.transform.clone());
                fitted.transform.after(inscribed_ellipsoid(&target, control)?)
            }
            Rounding::None if n > 0 => self.as_given(fitted.transform.origin)?,
            _ => return Ok(Some(fitted)),
        };
        Ok(Some(Fitted { transform, settled: true }))
    }

    fn interior_point(&self, guess: &Transform, control: &Control<'_>) -> Result<Option<Vec<f64>>, PrepareError> {
        // An oracle's own x0, or the centre of a body.
        let moves = self.variables.offset.iter().enumerate().map(|(j, x)| {
            let pull = self.opaque_pull(j);
            if pull.precision > 0.0 { pull.mean - x } else { 0.0 }
        });
        for candidate in [guess.origin.clone(), self.frame.apply(&moves.collect::<Vec<_>>())] {
            if is_inside(&self.law, &candidate)? {
                return Ok(Some(candidate));
            }
        }
        match common_point(&self.law, guess, control)? {
            Some(point) if !is_inside(&self.law, &point)? => Err(PrepareError::ZeroDensity),
            None if self.law.pieces.iter().any(|piece| !piece.body.is_convex()) => Err(PrepareError::NoCore),
            point => Ok(point),
        }
    }

    /// The coordinates in which lengths are those of the user's variables.
    fn as_given(&self, origin: Vec<f64>) -> Result<Transform, PrepareError> {
        let (n, moving) = (origin.len(), self.variables.matrix.iter().filter(|row| !row.is_empty()));
        let variables = SparseRows::from_rows(n, moving.map(|row| row.iter().copied())).to_matrix();
        let inverse = if variables.nrows() == n { variables } else { variables.qr().thin_R().to_owned() };
        let matrix = inverse.partial_piv_lu().inverse();
        if !matrix.is_all_finite() {
            return Err(PrepareError::Skewed);
        }
        Ok(Transform { origin, matrix: Stretch::Dense(matrix), inverse: Stretch::Dense(inverse) })
    }

    /// How the user's variables move along each of the given coordinates, one in each column.
    pub fn axes(&self, transform: &Transform) -> Mat<f64> {
        dense::product(self.variables.matrix.to_matrix().as_ref(), transform.matrix.clone().into_matrix().as_ref())
    }

    /// The variables that change along a `direction` of the given coordinates, by more than they would along any
    /// direction that is 10,000 times shorter.
    pub fn variables_along(&self, transform: &Transform, direction: &[f64]) -> Vec<usize> {
        let rows = self.axes(transform);
        let changes = dense::apply(rows.as_ref(), direction);
        let least = 1e-4 * dot(direction, direction).sqrt();
        (0..rows.nrows()).filter(|&j| changes[j].abs() > least * rows.row(j).norm_l2()).collect()
    }
}
