//! Gaussian cooling of any set and density, with the walk that suits them.
//!
//! **Step.** The energy is `s a |y|² / 2 + (1 - s) f(y)`, and the share `s` falls from 1 to 0. Lowering it multiplies
//! the weight by the ratio of the two densities. The walk then moves under the new law.
//! **References.** Lovász and Vempala, "Fast algorithms for logconcave functions: sampling, rounding, integration and
//! optimization", FOCS 2006. Neal, "Annealed importance sampling", Statistics and Computing 11, 2001.

use std::ops::Range;

use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Control, Factor, Law, Stretch, Target, Transform};
use isotrope_walks::{Chain, Memory, WalkError};

use super::cooling::Cooling;
use super::pace::Pace;
use super::{REFRESH, Route};
use crate::entrance::{Entrance, Shape};
use crate::meter::Meter;

/// The share at which the walk is chosen and tuned.
const TUNED_AT: f64 = 0.15;

pub(super) struct Tempering {
    target: Target,
    /// The rows whose values are `y`, up to their signs.
    rows: Range<usize>,
    /// `f(0)`.
    base: f64,
    entrance: Entrance,
    cooling: Cooling,
    pace: Pace,
}

impl Tempering {
    pub fn new(
        mut law: Law,
        transform: Transform,
        seed: u64,
        control: &Control<'_>,
    ) -> Result<Option<Self>, WalkError> {
        let rows = law.forms.rows()..law.forms.rows() + law.dimension();
        // Under a diagonal transform, those rows are the frame.
        if let Stretch::Dense(_) = transform.matrix {
            law.add_forms(&transform.undoing(), |_| Factor::FREE);
        }
        let target = Target::new(&law, transform).with_sparse_axes(&law);
        let entrance = Entrance::fit(Shape::Gaussian, &target, seed, control)?;
        let (precision, mut tempered) = (entrance.scale.powi(-2), target.clone());
        tempered.temper(&target, 1.0 - TUNED_AT, (rows.clone(), TUNED_AT * precision));
        let Some((pace, _)) = Pace::find("auto", &tempered, seed, control)? else { return Ok(None) };
        // The mass near the face of a singular power grows as one over the exponent's distance from -1.
        let finest = law.powers.exponents.iter().fold(1.0, |finest: f64, exponent| finest.min(1.0 + exponent));
        let (cooling, base) = (Cooling::new(precision, finest), target.potential(target.offsets())?);
        Ok(Some(Self { target, rows, base, entrance, cooling, pace }))
    }
}

impl Route for Tempering {
    fn enter(&self, hits: u64, chain: &mut Chain, meter: &mut Meter<'_>) -> Result<f64, WalkError> {
        self.entrance.enter(&self.target, hits, chain, meter)
    }

    fn memory(&self) -> Memory {
        self.pace.memory.clone()
    }

    fn legs(&self) -> usize {
        self.cooling.legs()
    }

    fn travel(
        &self,
        leg: usize,
        steps: u64,
        chains: &mut [Chain; 2],
        meter: &mut Meter<'_>,
    ) -> Result<[f64; 2], WalkError> {
        let (precision, (fall, shares)) = (self.entrance.scale.powi(-2), self.cooling.shares(leg, steps));
        let (mut gained, mut tempered) = ([0.0; 2], self.target.clone());
        for (step, share) in (1..).zip(shares) {
            for (chain, gained) in chains.iter_mut().zip(&mut gained) {
                let point = &chain.cursor.0[self.rows.clone()];
                *gained += fall
                    * (precision * dot(point, point) / 2.0 + self.base - self.target.potential(&chain.cursor.0)?);
                if step % REFRESH == 0 {
                    self.target.refresh(&mut chain.cursor);
                }
            }
            if share > 0.0 {
                tempered.temper(&self.target, 1.0 - share, (self.rows.clone(), share * precision));
                let narrowing = ((1.0 + TUNED_AT * precision) / (1.0 + share * precision)).sqrt();
                let walk = (self.pace.factory.bind)(&tempered)?;
                let tally = walk.steps(chains, narrowing * self.pace.step_size, self.pace.stride)?;
                meter.charge(tally.work + 4 * self.target.pass_work() + 2 * self.target.potential_work())?;
            }
        }
        Ok(gained)
    }
}
