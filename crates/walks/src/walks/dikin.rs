//! The Dikin walk and its Vaidya, John and Lee-Sidford weightings, on a body with a barrier in `n` dimensions.
//!
//! **Step.** Propose from the Gaussian with covariance `h G(x)⁻¹`, where `G` is the [`LocalNorm`] and `h` the step size,
//! and pass it through the Metropolis filter. An affine map of the body changes nothing.
//! **Cost.** `O(mn²)` for `m` facets, once and then twice for each round of the weights. Without weights, a bound
//! refuses most proposals that are going to fail in `O(m)`. No allocation.
//! **Mixing.** From a warm start, `O*(mn)` steps (Dikin), `O*(√m n^1.5)` (Vaidya), `O*(n^2.5)` (John) and `O*(n²)`
//! (Lee-Sidford).
//! **References.** Kannan and Narayanan, "Random walks on polytopes and an affine interior point method for linear
//! programming", STOC 2009. Chen, Dwivedi, Wainwright and Yu, "Fast MCMC sampling algorithms on polytopes", JMLR 19,
//! 2018. Laddha, Lee and Vempala, "Strong self-concordance and sampling", STOC 2020.

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Direction, OracleError, Target};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::parts::{Filter, Layout, LocalNorm, Weighting, cached};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

/// `n` times a step size that about half of all proposals survive. The constants of the proofs are far smaller.
const STEP: f64 = 0.3;
const BEST_ACCEPTANCE: f64 = 0.25;

/// One of the four walks on one target.
pub struct Dikin<'a> {
    target: &'a Target,
    weighting: Weighting,
    norm: LocalNorm<'a>,
    filter: Filter<'a>,
    /// `ln det G / 2` at the present point; two factors, of which the memory's position names the present one; its
    /// tangent; the move, plain and encoded; the norm's workspace; the filter's part.
    layout: Layout<8>,
}

macro_rules! factory {
    ($name:literal, $weighting:expr) => {
        WalkFactory {
            name: $name,
            fit: |target| Fit::able_if(LocalNorm::fits(target, $weighting)),
            bind: |target| Ok(Box::new(Dikin::new(target, $weighting))),
        }
    };
}

impl<'a> Dikin<'a> {
    /// Registers `dikin`, `vaidya`, `john` and `lee-sidford`.
    pub const FACTORIES: [WalkFactory; 4] = [
        factory!("dikin", Weighting::Dikin),
        factory!("vaidya", Weighting::Vaidya),
        factory!("john", Weighting::JOHN),
        factory!("lee-sidford", Weighting::LEE_SIDFORD),
    ];

    /// The walk on `target`, whose bodies must all have barriers.
    pub fn new(target: &'a Target, weighting: Weighting) -> Self {
        let (norm, filter, n) = (LocalNorm::new(target, weighting), Filter::new(target), target.dimension());
        let layout = Layout::new([
            Lanes::BLOCK,
            norm.factor_length(),
            norm.factor_length(),
            norm.tangent_length(),
            n,
            target.length(),
            norm.workspace_length(),
            filter.length(),
        ]);
        Self { target, weighting, norm, filter, layout }
    }
}

impl Walk for Dikin<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some(STEP / self.target.dimension() as f64)
    }

    /// The order in `m` and `n` that each proof takes.
    fn theory_step_size(&self) -> Option<f64> {
        let (m, n) = (self.norm.facets().max(1) as f64, self.target.dimension() as f64);
        Some(match self.weighting {
            Weighting::Dikin => STEP / n,
            Weighting::Vaidya => STEP / (m * n).sqrt(),
            Weighting::John(_) => STEP / n.powf(1.5),
            Weighting::LeeSidford(_) => STEP / (n * (1.0 + m.ln())),
        })
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        seen.toward_acceptance(step_size.sqrt(), BEST_ACCEPTANCE).powi(2)
    }

    fn sweep(&self) -> u64 {
        self.target.dimension().max(8) as u64
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [cache, first, second, tangent, step, rates, workspace, filter] = self.layout.split(&mut memory.numbers);
        let (here, there) = if memory.position == 0 { (first, second) } else { (second, first) };
        let (n, mut work) = (self.target.dimension(), self.target.gradient_work() + self.target.energy_work());
        let half_log_det = cached(cache, 1.0, || {
            let factored = self.norm.factor(&cursor.0, here, workspace)?;
            self.norm.tangent(here, tangent, workspace);
            factored
                .ok_or_else(|| OracleError("the barrier's Hessian is not positive definite at a chain's start".into()))
        })?;
        let step = &mut step[..n];
        step.fill_with(|| rng.sample(StandardNormal));
        let forth = *half_log_det - dot(step, step) / 2.0;
        self.norm.shape(here, step);
        self.target.encode(step, rates);

        let mut proposed = f64::NAN;
        let exceeds = |end: &[f64], needed: f64| {
            if self.norm.ratio_bound(tangent, (end, rates), workspace) < needed {
                return Ok(false);
            }
            work += self.norm.work();
            proposed = self.norm.factor(end, there, workspace)?.unwrap_or(f64::NAN);
            Ok(proposed - self.norm.squared_length(there, step) / 2.0 - forth > needed)
        };
        let accepted = self.filter.try_uneven_move(
            &mut cursor.0,
            (&Direction::dense(rates), step_size.sqrt()),
            filter,
            rng,
            exceeds,
        )?;
        if accepted {
            (*half_log_det, memory.position) = (proposed, 1 - memory.position);
            self.norm.tangent(there, tangent, workspace);
        }
        Ok(Tally::step(accepted, work))
    }
}

#[cfg(test)]
mod tests {
    use isotrope_oracles::{Factor, Law, Transform};

    use super::*;

    #[test]
    fn the_ratio_of_proposals_has_its_known_value() {
        let mut triangle = Law::independent(vec![Factor::between(0.0, f64::INFINITY); 2]);
        triangle.add_form([(0, 1.0), (1, 1.0)], Factor::between(f64::NEG_INFINITY, 1.0));
        let target = Target::new(&triangle, Transform::uniform(vec![0.2, 0.3], 1.0));
        let (norm, step) = (LocalNorm::new(&target, Weighting::Dikin), [0.1, -0.05]);
        let from = |point: [f64; 2]| {
            let [mut factor, mut workspace] =
                [norm.factor_length(), norm.workspace_length()].map(|length| Lanes::filled(length, 0.0));
            let half_log_det = norm.factor(&target.cursor(&point).0, &mut factor, &mut workspace).unwrap().unwrap();
            half_log_det - norm.squared_length(&factor, &step) / (2.0 * 0.5)
        };
        assert!((from(step) - from([0.0; 2]) + 0.027_488_779_6).abs() < 1e-9);
    }
}
