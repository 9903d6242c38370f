//! The Metropolis filter.

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Direction, OracleError, Target};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::Exp1;

use super::Layout;

/// The value that `cache` holds in its first number, after computing it unless its second number is the `key`, which
/// must not be 0.
#[inline]
pub(crate) fn cached(
    cache: &mut [f64],
    key: f64,
    compute: impl FnOnce() -> Result<f64, OracleError>,
) -> Result<&mut f64, OracleError> {
    if cache[1] != key {
        (cache[0], cache[1]) = (compute()?, key);
    }
    Ok(&mut cache[0])
}

/// Whether to accept a proposal whose ratio of probabilities is `exp(-rise)`. A rise that is NaN is refused.
#[inline]
pub fn accepts(rise: f64, rng: &mut ChaCha8Rng) -> bool {
    rise <= 0.0 || (rise < f64::INFINITY && rise < rng.sample(Exp1))
}

/// Accepts or refuses proposals, so that the target's law stays. It remembers the energy of the present point in its
/// part of a chain's memory, so a proposal costs one query.
#[derive(Clone, Copy, Debug)]
pub struct Filter<'a> {
    target: &'a Target,
    /// The present energy, the proposed point, and scratch memory.
    layout: Layout<3>,
}

impl<'a> Filter<'a> {
    /// A filter for one target.
    pub fn new(target: &'a Target) -> Self {
        Self { target, layout: Layout::new([Lanes::BLOCK, target.length(), target.scratch_length()]) }
    }

    /// The length of its part of the memory.
    pub fn length(&self) -> usize {
        self.layout.length()
    }

    /// Tries a move that was exactly as likely to be proposed as the move back. Gives whether it was made.
    #[inline]
    pub fn try_move(
        &self,
        values: &mut [f64],
        step: (&Direction<'_>, f64),
        part: &mut [f64],
        rng: &mut ChaCha8Rng,
    ) -> Result<bool, OracleError> {
        if self.target.is_plain() {
            let accepted = self.target.walls_allow(values, step.0, step.1);
            if accepted {
                step.0.shift(values, step.1);
            }
            return Ok(accepted);
        }
        self.try_uneven_move(values, step, part, rng, |_, needed| Ok(needed < 0.0))
    }

    /// Tries any move. If it ends inside, `exceeds(end, needed)` is asked whether the logarithm of how much likelier
    /// the move back is to be proposed exceeds `needed`. A cheap bound can often say no.
    #[inline]
    pub fn try_uneven_move(
        &self,
        values: &mut [f64],
        (direction, distance): (&Direction<'_>, f64),
        part: &mut [f64],
        rng: &mut ChaCha8Rng,
        exceeds: impl FnOnce(&[f64], f64) -> Result<bool, OracleError>,
    ) -> Result<bool, OracleError> {
        if !self.target.walls_allow(values, direction, distance) {
            return Ok(false);
        }
        let [cache, trial, scratch] = self.layout.split(part);
        let present = cached(cache, self.target.power(), || self.target.potential(values))?;
        trial.copy_from_slice(values);
        direction.shift(trial, distance);
        let energy = self.target.energy_within_walls(trial, scratch)?;
        let accepted = energy.is_finite() && exceeds(trial, energy - *present - rng.sample::<f64, _>(Exp1))?;
        if accepted {
            values.copy_from_slice(trial);
            *present = energy;
        }
        Ok(accepted)
    }
}
