//! Volumes of convex and star-shaped bodies, and integrals of log-concave functions, in logarithms and with errors.
//!
//! A *replica* starts from an exact draw of a law whose mass is known, and follows a route of laws to the one that is
//! wanted. It gathers a weight on the way, whose mean is exactly the integral, however slowly the walk mixes. Slow
//! mixing only scatters the weights. Replicas are independent, so their scatter is an honest error. A polytope with
//! few vertices is measured exactly instead.
//!
//! ```
//! use isotrope_oracles::{Control, Factor, Law, Transform};
//! use isotrope_volume::{Settings, integrate};
//!
//! // The cube [-1, 1]²⁰, whose coordinates have the standard deviation 0.58.
//! let cube = Law::independent(vec![Factor::between(-1.0, 1.0); 20]);
//! let run = integrate(cube, Transform::uniform(vec![0.0; 20], 0.58), &Settings::default(), &Control::default())?;
//! let volume = run.estimate.unwrap();
//! assert!((volume.log_value - 20.0 * 2f64.ln()).abs() < 5.0 * volume.std_error && volume.std_error < 0.1);
//! # Ok::<(), isotrope_walks::WalkError>(())
//! ```

mod campaign;
mod entrance;
mod estimate;
mod exact;
mod meter;
mod replicas;
mod routes;
mod schedule;

use campaign::Campaign;
pub use campaign::CampaignState;
pub use estimate::LogEstimate;
use isotrope_oracles::{Control, Law, Target, Transform};
use isotrope_walks::{Status, Support, WalkError};
pub use replicas::{Batch, BatchReply, Replicas};
use serde::{Deserialize, Serialize};

/// A smaller error would take a small body weeks.
const LEAST_ERROR: f64 = 1e-5;
/// With a smaller Dirichlet alpha, a noticeable part of the mass lies below the smallest number.
const LEAST_ALPHA: f64 = 0.02;
/// The work that `auto` gives to a sum over vertices, times the square of the error: about what replicas would take.
const VERTEX_WORK: f64 = 1e4;

/// How to measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    /// The fastest one for the body.
    #[default]
    Auto,
    /// A narrow Gaussian widens while the density takes its place.
    GaussianCooling,
    /// A ball grows until it holds the body. It needs the uniform density.
    Balls,
    /// A sum over the vertices. It needs the uniform density on a polytope of up to 12 dimensions.
    Exact,
    /// Weighted draws, one coordinate after another. It needs a Gaussian with independent constraints, as on a box.
    Tilting,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 5] = [Self::Auto, Self::GaussianCooling, Self::Balls, Self::Exact, Self::Tilting];

    /// The name that users choose it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::GaussianCooling => "gaussian-cooling",
            Self::Balls => "balls",
            Self::Exact => "exact",
            Self::Tilting => "tilting",
        }
    }

    fn refusal(self, need: &str) -> WalkError {
        WalkError::BadSetting(format!("the method `{}` needs {need}; choose auto or gaussian-cooling", self.name()))
    }
}

/// What a run is asked to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The standard error of the logarithm, which is about the relative error. Default: 0.1.
    pub error: f64,
    /// Default: [`Method::Auto`].
    pub method: Method,
    /// Fixes every random choice. Default: 0.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { error: 0.1, method: Method::Auto, seed: 0 }
    }
}

impl Settings {
    /// Fails on a setting that no body could serve.
    pub fn check(&self) -> Result<(), WalkError> {
        let fault = || WalkError::BadSetting(format!("the error must be a number of at least {LEAST_ERROR:e}"));
        (self.error.is_finite() && self.error >= LEAST_ERROR).then_some(()).ok_or_else(fault)
    }
}

/// What a run has found.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// [`Status::Converged`] once the asked error is met.
    pub status: Status,
    /// `None` if the run ended before its weights agreed well enough to tell their own error.
    pub estimate: Option<LogEstimate>,
    /// The method that was used.
    pub method: Method,
    /// The replicas that the estimate rests on.
    pub replicas: usize,
    /// The counted work of all replicas and pilots.
    pub work: u64,
    /// The logarithm of the mass of the first law, and of that at the end of each leg of the route.
    pub curve: Vec<f64>,
}

/// Integrates the density of `law`, scaled to be 1 at the origin of `transform`, on the current rayon pool. The
/// transform should make the law nearly isotropic.
pub fn integrate(law: Law, transform: Transform, settings: &Settings, control: &Control<'_>) -> Result<Run, WalkError> {
    integrate_with((law, transform), settings, Support::default(), control)
}

/// The same, with a state to go on from, a keeper or a crew.
pub fn integrate_with(
    (law, transform): (Law, Transform),
    settings: &Settings,
    support: Support<'_, CampaignState, Batch, BatchReply>,
    control: &Control<'_>,
) -> Result<Run, WalkError> {
    settings.check()?;
    if law.powers.exponents.iter().any(|exponent| exponent + 1.0 < 0.999 * LEAST_ALPHA) {
        return Err(WalkError::BadSetting(format!(
            "an integral needs every Dirichlet alpha to be at least {LEAST_ALPHA}"
        )));
    }
    let mut run = Run {
        status: Status::NotConverged,
        estimate: None,
        method: settings.method,
        replicas: 0,
        work: 0,
        curve: Vec::new(),
    };
    match run.fill((law, transform), settings, support, control) {
        Err(WalkError::Halted(halt)) => Ok(Run { status: Status::Halted(halt), ..run }),
        outcome => outcome.map(|()| run),
    }
}

/// The exact volume in round coordinates and its work, if that was asked for or is the fastest way.
fn sum_over_vertices(
    law: &Law,
    transform: &Transform,
    settings: &Settings,
    control: &Control<'_>,
) -> Result<Option<(LogEstimate, u64)>, WalkError> {
    let most_work = match settings.method {
        Method::Auto => (VERTEX_WORK / settings.error.powi(2)).min(exact::MOST_WORK),
        Method::Exact => exact::MOST_WORK,
        _ => return Ok(None),
    };
    let cause = if !(routes::is_uniform(law) && law.pieces.is_empty()) {
        "the uniform density on a polytope that is given by its constraints".into()
    } else if law.dimension() > exact::MOST_DIMENSIONS {
        format!("a dimension of at most {}", exact::MOST_DIMENSIONS)
    } else if let Some(found) = exact::volume(&Target::new(law, transform.clone()), most_work, control)? {
        return Ok(Some(found));
    } else {
        "fewer vertices than this polytope has, or a sum over them that keeps its digits".into()
    };
    match settings.method {
        Method::Exact => Err(Method::Exact.refusal(&cause)),
        _ => Ok(None),
    }
}

impl Run {
    /// Keeps what it has found, even if it is stopped.
    fn fill(
        &mut self,
        (law, transform): (Law, Transform),
        settings: &Settings,
        support: Support<'_, CampaignState, Batch, BatchReply>,
        control: &Control<'_>,
    ) -> Result<(), WalkError> {
        if law.dimension() == 0 {
            (self.status, self.method) = (Status::Converged, Method::Exact);
            self.estimate = Some(LogEstimate { log_value: 0.0, std_error: 0.0 });
            return Ok(());
        }
        let log_determinant = transform.matrix.log_determinant();
        // A run that goes on has already passed over the vertices.
        if support.resumed.is_none()
            && let Some((estimate, work)) = sum_over_vertices(&law, &transform, settings, control)?
        {
            (self.status, self.method, self.work) = (Status::Converged, Method::Exact, work);
            self.estimate = Some(estimate.shifted(log_determinant));
            return Ok(());
        }
        let Some(replicas) = Replicas::new(law, transform, settings, control)? else { return Ok(()) };
        self.method = replicas.method;
        let mut campaign = Campaign::new(&replicas, settings, support, control);
        let met = campaign.converge();
        (self.work, self.curve) = (campaign.state.work, campaign.curve().map(|log| log + log_determinant).collect());
        if let Some((estimate, replicas)) = campaign.best() {
            (self.estimate, self.replicas) = (Some(estimate.shifted(log_determinant)), replicas);
        }
        self.status = if met? { Status::Converged } else { Status::NotConverged };
        Ok(())
    }
}
