//! The steps of one round, which can be taken here or elsewhere.

use isotrope_oracles::Control;
use serde::{Deserialize, Serialize};

use super::Space;
use super::state::Gait;
use crate::{BoundWalk, Chain, Tally, WalkError};

/// Sweeps between refreshes of a cursor. Rounding errors add up to about 1e-12 of the body's width in that time.
const REFRESH_SWEEPS: u64 = 512;

/// What every chain does in one round.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Round {
    pub gait: Gait,
    pub age: u64,
    pub since_draw: u64,
    pub steps: u64,
}

impl Round {
    /// Takes the steps, and hands each draw to `record` with the index of its chain.
    pub fn take(
        self,
        (space, walks): (&dyn Space, &[BoundWalk<'_>]),
        chains: &mut [Chain],
        control: &Control<'_>,
        mut record: impl FnMut(usize, &[f64]),
    ) -> Result<Tally, WalkError> {
        let Self { gait, mut age, mut since_draw, steps: mut left } = self;
        let (walk, mut tally) = (&walks[gait.walk].walk, Tally::default());
        let period = REFRESH_SWEEPS * walk.sweep();
        while left > 0 {
            control.check()?;
            let steps = left.min(gait.thinning - since_draw).min(period - age % period);
            tally += walk.steps(chains, gait.step_size.unwrap_or(0.0), steps)?;
            (left, age, since_draw) = (left - steps, age + steps, since_draw + steps);
            if age.is_multiple_of(period) {
                chains.iter_mut().for_each(|chain| space.refresh(&mut chain.cursor));
            }
            if since_draw == gait.thinning {
                chains.iter().enumerate().for_each(|(index, chain)| record(index, space.readout(&chain.cursor)));
                since_draw = 0;
            }
        }
        Ok(tally)
    }
}

/// One chain's round, as an errand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stint {
    pub(super) round: Round,
    pub(super) chain: Chain,
}

/// What came of a [`Stint`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StintReply {
    pub(super) chain: Chain,
    pub(super) readouts: Vec<Vec<f64>>,
    pub(super) tally: Tally,
}

impl Stint {
    /// Takes it, with the space and the walks of its run.
    pub fn take(self, space: &dyn Space, walks: &[BoundWalk<'_>]) -> Result<StintReply, WalkError> {
        let (mut chains, mut readouts) = ([self.chain], Vec::new());
        let record = |_, readout: &[f64]| readouts.push(readout.to_vec());
        let tally = self.round.take((space, walks), &mut chains, &Control::default(), record)?;
        let [chain] = chains;
        Ok(StintReply { chain, readouts, tally })
    }
}
