//! What is promised about an oracle, and how a promise can turn out false.

use isotrope_linalg_kernels::passes::dot;

use crate::{OracleError, Outline, short_number};

/// Tests allow this much for the rounding of a radius that is exact.
const LENIENCE: f64 = 1e-6;

/// The numbers `x0`, `r` and `R` of a well-guaranteed oracle.
#[derive(Clone, Debug, PartialEq)]
pub struct Guarantee {
    /// `x0`: a point of the body, or one where the density is positive.
    pub start: Vec<f64>,
    /// `r`: so are all points this near to `x0`.
    pub inner_radius: f64,
    /// `R`: each point of a body is this near to `x0` or to the origin. For a density, the root mean square distance
    /// from the mean is at most this. It may be infinite.
    pub outer_radius: f64,
}

/// An oracle has contradicted its guarantee or its kind.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FalseGuarantee {
    /// The numbers make no guarantee.
    #[error("a guarantee needs a finite x0 with at least one coordinate, and radii with 0 < r <= R")]
    Malformed,
    /// `x0` is not inside.
    #[error("the guarantee is false: the oracle puts x0 = {} outside", excerpt(.0))]
    StartOutside(Vec<f64>),
    /// A point near `x0` is not inside.
    #[error("the guarantee is false: the oracle puts {} outside, which is within r of x0", excerpt(.0))]
    InnerBallOutside(Vec<f64>),
    /// A point of the body is too far away.
    #[error("the guarantee is false: the oracle puts {} inside, which is beyond R = {}", excerpt(.0), short_number(*.1))]
    BeyondOuterBall(Vec<f64>, f64),
    /// A density is wider than promised.
    #[error("the guarantee is false: the density spreads about {:.1e} from its mean, which is beyond R = {}", .0, short_number(*.1))]
    TooWide(f64, f64),
    /// An answer is of no use.
    #[error("the oracle's {} at {} is NaN or infinite", .0, excerpt(.1))]
    NotFinite(&'static str, Vec<f64>),
    /// A hyperplane does not separate.
    #[error("the oracle's normal at {} does not point away from x0", excerpt(.0))]
    WrongNormal(Vec<f64>),
}

impl From<FalseGuarantee> for OracleError {
    fn from(fault: FalseGuarantee) -> Self {
        Self(Box::new(fault))
    }
}

fn excerpt(point: &[f64]) -> String {
    let shown: Vec<_> = point.iter().take(6).map(|&x| short_number(x)).collect();
    format!("({}{})", shown.join(", "), if point.len() > shown.len() { ", ..." } else { "" })
}

pub(super) fn check_finite(what: &'static str, answer: &[f64], x: &[f64]) -> Result<(), FalseGuarantee> {
    if answer.iter().all(|value| value.is_finite()) { Ok(()) } else { Err(FalseGuarantee::NotFinite(what, x.into())) }
}

impl Guarantee {
    /// The guarantee `(x0, r, R)`.
    pub fn new(start: impl Into<Vec<f64>>, inner_radius: f64, outer_radius: f64) -> Self {
        Self { start: start.into(), inner_radius, outer_radius }
    }

    /// Asks about `x0`, and about the ends of the inner ball's axes.
    pub(super) fn probe(&self, mut inside: impl FnMut(&[f64]) -> Result<bool, OracleError>) -> Result<(), OracleError> {
        let finite = self.start.iter().chain([&self.inner_radius]).all(|x| x.is_finite());
        if !(finite && !self.start.is_empty() && 0.0 < self.inner_radius && self.inner_radius <= self.outer_radius) {
            return Err(FalseGuarantee::Malformed.into());
        }
        let mut point = self.start.clone();
        if !inside(&point)? {
            return Err(FalseGuarantee::StartOutside(point).into());
        }
        for (axis, &middle) in self.start.iter().enumerate() {
            for side in [-1.0, 1.0] {
                point[axis] = middle + side * (1.0 - LENIENCE) * self.inner_radius;
                if !inside(&point)? {
                    return Err(FalseGuarantee::InnerBallOutside(point).into());
                }
            }
            point[axis] = middle;
        }
        Ok(())
    }

    /// Passes on an oracle's verdict on `x`, unless it has put a point beyond `R` inside.
    pub(super) fn confirm(&self, x: &[f64], inside: bool) -> Result<bool, OracleError> {
        let limit = (1.0 + LENIENCE) * self.outer_radius * self.outer_radius;
        if inside && dot(x, x) > limit && x.iter().zip(&self.start).map(|(x, x0)| (x - x0).powi(2)).sum::<f64>() > limit
        {
            return Err(FalseGuarantee::BeyondOuterBall(x.into(), self.outer_radius).into());
        }
        Ok(inside)
    }

    pub(super) fn outline(&self) -> Outline {
        Outline {
            centre: self.start.clone(),
            spread: self.inner_radius,
            radius: 2.0 * self.outer_radius,
            isotropic: false,
        }
    }
}
