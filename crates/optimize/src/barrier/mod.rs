//! Path following: one loop over any self-concordant barrier `φ` with the parameter `ν`.
//!
//! Newton steps keep the point near the minimum of `t c · y + φ(y)`, and whenever it is near, `t` grows by a share of
//! `1 / √ν`. On the path the gap is at most `ν / t`, so `O(√ν log(1 / ε))` steps are enough.
//!
//! **Reference.** Nesterov and Nemirovskii, "Interior-point polynomial algorithms in convex programming", 1994.

mod canonical;
pub(crate) mod mode;
mod sampled;
mod weighted;

use faer::Mat;
use isotrope_linalg_kernels::passes::{add_scaled, dot};
use isotrope_oracles::Control;
use weighted::{Rule, Weighted};

use crate::facets::{Curvature, localized, moved};
use crate::ledger::Ledger;
use crate::scene::Scene;
use crate::settings::GENERAL;
use crate::{BarrierKind, Method, Status, Stop};

/// A step with a smaller Newton decrement is taken in full.
const FULL_STEP: f64 = 0.25;
/// The most steps at one `t`.
const MOST_CENTRING_STEPS: usize = 500;
/// The path is followed until `ν / t` is this share of the allowed gap, if no proof comes earlier.
const FARTHEST: f64 = 1e-3;

/// A barrier's derivatives at a point, in the local coordinates `frame * y`, where they are well conditioned.
struct Derivatives {
    /// Upper triangular.
    frame: Mat<f64>,
    gradient: Vec<f64>,
    hessian: Mat<f64>,
}

trait Barrier {
    /// `ν`.
    fn parameter(&self) -> f64;

    /// The share of `1 / √ν` by which `t` grows, and the Newton decrement under which it does.
    fn pace(&self) -> (f64, f64) {
        (0.125, FULL_STEP)
    }

    /// At a point strictly inside. `None` if precision has run out.
    fn derivatives(&mut self, point: &[f64], control: &Control<'_>) -> Result<Option<Derivatives>, Stop>;
}

fn choose<'a>(scene: &'a Scene, ledger: &Ledger<'_>) -> Result<Box<dyn Barrier + 'a>, Stop> {
    let (facets, settings) = (&scene.facets, ledger.settings);
    let kind = settings.barrier.unwrap_or_default();
    if !scene.law.pieces.is_empty() {
        let ball = canonical::OnBall::new(scene).filter(|_| matches!(kind, BarrierKind::Log | BarrierKind::Canonical));
        let refusal = || Stop::unfit(format!("the {} barrier is not known on this set; {GENERAL}", kind.name()));
        return Ok(Box::new(ball.ok_or_else(refusal)?));
    }
    Ok(match kind {
        _ if settings.method == Method::LeeSidford => Box::new(Weighted::new(facets.clone(), Rule::LeeSidford)),
        BarrierKind::Log => Box::new(Weighted::new(facets.clone(), Rule::Log)),
        BarrierKind::Volumetric => Box::new(Weighted::new(facets.clone(), Rule::Volumetric)),
        BarrierKind::Universal => Box::new(sampled::Universal::new(facets, settings.seed)),
        BarrierKind::Entropic => Box::new(sampled::Entropic::new(facets, settings.seed)),
        BarrierKind::Canonical => canonical::on_polytope(facets, ledger.control)?,
    })
}

pub(crate) fn run(scene: &Scene, ledger: &mut Ledger<'_>) -> Result<Status, Stop> {
    let (mut barrier, cost) = (choose(scene, ledger)?, scene.linear_cost());
    let (parameter, (pace, centred)) = (barrier.parameter(), barrier.pace());
    let (mut point, mut t, mut centring, mut next_proof) = (vec![0.0; cost.len()], 0.0, 0, 0.0);
    while centring < MOST_CENTRING_STEPS {
        let Some(Derivatives { frame, mut gradient, hessian }) = barrier.derivatives(&point, ledger.control)? else {
            break;
        };
        let (Some(curvature), slope) = (Curvature::new(hessian), localized(frame.as_ref(), &cost)) else { break };
        if t == 0.0 {
            t = pace / dot(&slope, &curvature.solve(&slope)).sqrt();
        }
        add_scaled(&mut gradient, t, &slope);
        let step = curvature.solve(&gradient);
        let decrement = dot(&step, &gradient).sqrt();
        // A sampled Hessian can overstate the room.
        let lengths =
            (0..30).map(|halvings| 0.5f64.powi(halvings) / if decrement <= FULL_STEP { 1.0 } else { 1.0 + decrement });
        let mut trials = lengths.map(|length| moved(&point, frame.as_ref(), &step, -length));
        let Some(next) = trials.find(|trial| scene.holds(trial)) else { break };
        (point, ledger.t) = (next, Some(t));
        scene.arrive(&point, ledger)?;
        centring = if decrement <= centred { 0 } else { centring + 1 };
        if centring > 0 {
            continue;
        }
        if !scene.law.pieces.is_empty() {
            // The bound of self-concordance, for a point whose decrement is at most a quarter.
            ledger.bound(scene.value(&point)? - (parameter + (0.25 + parameter.sqrt()) / 3.0) / t);
        }
        // A loose parameter must not delay the end, so a proof is tried whenever `t` has doubled.
        if t >= next_proof || ledger.is_met() {
            next_proof = 2.0 * t;
            if scene.certify(ledger) {
                return Ok(Status::Optimal);
            } else if parameter / t <= FARTHEST * ledger.allowed() {
                break;
            }
        }
        t *= 1.0 + pace / parameter.sqrt();
    }
    Ok(if scene.certify(ledger) { Status::Optimal } else { Status::NotConverged })
}

#[cfg(test)]
mod tests;
