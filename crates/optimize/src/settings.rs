//! The choices of a run. The defaults of every interface are the ones here.

use isotrope_oracles::{Density, Problem};

use crate::{OptimizeError, is_linear};

/// The default tolerance, and that of methods that sample.
const TOLERANCE: (f64, f64) = (1e-8, 1e-3);

/// A way to optimize.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The interior-point method for a linear program, annealing for a function without a gradient, and else Vaidya's.
    #[default]
    Auto,
    /// The sparse primal-dual solver, for linear programs.
    InteriorPoint,
    /// Cuts through the centre of an ellipsoid.
    Ellipsoid,
    /// Cuts through the mean of random points, after Bertsimas and Vempala.
    CuttingPlane,
    /// Cuts at the volumetric centre.
    Vaidya,
    /// Cuts at a centre that mixes the volumetric and the logarithmic barrier.
    LeeSidfordWong,
    /// Simulated annealing after Kalai and Vempala, which needs only values.
    Annealing,
    /// Short steps along the central path of a [`BarrierKind`].
    Barrier,
    /// The same along a weighted path, which repeated facets do not lengthen.
    LeeSidford,
    /// The rescaled perceptron of Dunagan and Vempala.
    Perceptron,
    /// The randomized simplex method of Kelner and Spielman.
    ShadowVertex,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 11] = [
        Self::Auto,
        Self::InteriorPoint,
        Self::Ellipsoid,
        Self::CuttingPlane,
        Self::Vaidya,
        Self::LeeSidfordWong,
        Self::Annealing,
        Self::Barrier,
        Self::LeeSidford,
        Self::Perceptron,
        Self::ShadowVertex,
    ];

    /// The name that users choose it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::InteriorPoint => "interior-point",
            Self::Ellipsoid => "ellipsoid",
            Self::CuttingPlane => "cutting-plane",
            Self::Vaidya => "vaidya",
            Self::LeeSidfordWong => "lee-sidford-wong",
            Self::Annealing => "annealing",
            Self::Barrier => "barrier",
            Self::LeeSidford => "lee-sidford",
            Self::Perceptron => "perceptron",
            Self::ShadowVertex => "shadow-vertex",
        }
    }

    pub(crate) fn cuts(self) -> bool {
        matches!(self, Self::Ellipsoid | Self::CuttingPlane | Self::Vaidya | Self::LeeSidfordWong)
    }
}

/// A self-concordant barrier of a polytope with `m` facets in `n` dimensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BarrierKind {
    /// Minus the sum of the logarithms of the slacks, with the parameter `m`.
    #[default]
    Log,
    /// The log determinant of that one's Hessian, with the parameter `n √m`.
    Volumetric,
    /// The log volume of the polar body, which is sampled, with the parameter `n`.
    Universal,
    /// The Legendre transform of the log Laplace transform, which is sampled, with the parameter `n`.
    Entropic,
    /// The one whose Hessian has the determinant `exp(2 φ)`. It is known on a box, a simplex and an ellipsoid.
    Canonical,
}

impl BarrierKind {
    /// Every barrier.
    pub const ALL: [Self; 5] = [Self::Log, Self::Volumetric, Self::Universal, Self::Entropic, Self::Canonical];

    /// The name that users choose it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::Volumetric => "volumetric",
            Self::Universal => "universal",
            Self::Entropic => "entropic",
            Self::Canonical => "canonical",
        }
    }
}

/// What a run is asked to do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    /// Default: [`Method::Auto`].
    pub method: Method,
    /// That of [`Method::Barrier`], which giving one chooses. Default: the log barrier.
    pub barrier: Option<BarrierKind>,
    /// The gap to reach, relative to `max(1, |value|)`. Default: 1e-8, and 1e-3 for methods that sample.
    pub tolerance: Option<f64>,
    /// Whether a function is only quasi-convex, so that its gradients bound no value. Default: it is convex.
    pub quasi_convex: bool,
    /// Whether to keep the point of every iteration. Default: no.
    pub path: bool,
    /// Fixes every random choice. Default: 0.
    pub seed: u64,
}

impl Settings {
    /// The tolerance that holds.
    pub fn tolerance(&self) -> f64 {
        let samples = matches!(self.method, Method::CuttingPlane | Method::Annealing)
            || matches!(self.barrier, Some(BarrierKind::Universal | BarrierKind::Entropic));
        self.tolerance.unwrap_or(if samples { TOLERANCE.1 } else { TOLERANCE.0 })
    }

    pub(crate) fn check(&self) -> Result<(), OptimizeError> {
        let fault = if !(self.tolerance() > 0.0 && self.tolerance().is_finite()) {
            "the tolerance must be a positive number".into()
        } else if self.barrier.is_some() && !matches!(self.method, Method::Auto | Method::Barrier) {
            format!("a barrier goes with the method `barrier`, not `{}`", self.method.name())
        } else {
            return Ok(());
        };
        Err(OptimizeError::Unfit(fault))
    }

    /// The same with a method that serves the problem, in place of `auto`.
    pub(crate) fn resolved(&self, problem: &Problem) -> Result<Self, OptimizeError> {
        self.check()?;
        let (pieces, linear) = (problem.region().pieces(), is_linear(problem));
        let by_values = !linear && matches!(problem.density(), Density::Function(oracle) if !oracle.has_gradient());
        let smooth = !linear
            && pieces.is_empty()
            && matches!(problem.density(), Density::Gaussian(_) | Density::Dirichlet(_))
            && self.barrier.unwrap_or_default() == BarrierKind::Log;
        let method = match self.method {
            Method::Auto if self.barrier.is_some() || smooth => Method::Barrier,
            Method::Auto if linear && pieces.is_empty() => Method::InteriorPoint,
            Method::Auto if by_values && !self.quasi_convex => Method::Annealing,
            Method::Auto => Method::Vaidya,
            method => method,
        };
        let general = method.cuts() || method == Method::Annealing || (smooth && method == Method::Barrier);
        let fault = if pieces.iter().any(|piece| !piece.body.is_convex()) {
            "the set is only star-shaped, and no method optimizes over that; optimize over each convex part".into()
        } else if !linear
            && matches!(problem.density(), Density::Dirichlet(alpha) if alpha.iter().any(|&alpha| alpha < 1.0))
        {
            "a Dirichlet density with an alpha below 1 has no largest value".into()
        } else if !general && !(linear && (pieces.is_empty() || method == Method::Barrier)) {
            format!("the method `{}` needs a linear objective and linear constraints; {GENERAL}", method.name())
        } else {
            return Ok(Self { method, ..*self });
        };
        Err(OptimizeError::Unfit(fault))
    }
}

pub(crate) const GENERAL: &str = "choose one of auto, ellipsoid, cutting-plane, vaidya, lee-sidford-wong, annealing";
