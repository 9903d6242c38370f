//! The schedule of Gaussian cooling: how much of the entrance's Gaussian is left at each step.

/// The precision changes by at most this factor along a leg.
const RATIO: f64 = 1.4;
/// Beside the unit precision of an isotropic law, a Gaussian under this hardly changes it.
const FAINT: f64 = 0.05;

/// The shares at the ends of the legs, from 1 down to 0.
pub(super) struct Cooling(Vec<f64>);

impl Cooling {
    /// For a Gaussian with the given `precision`. The legs also resolve a share as small as `finest`.
    pub fn new(precision: f64, finest: f64) -> Self {
        let floor = (FAINT / precision).min(finest);
        let span = (1.0 / floor).ln_1p();
        let legs = (span / RATIO.ln()).ceil() as usize;
        Self((0..=legs).rev().map(|k| (span * k as f64 / legs as f64).exp_m1() / span.exp_m1()).collect())
    }

    pub fn legs(&self) -> usize {
        self.0.len() - 1
    }

    /// How much the share falls in each of a leg's `steps`, and its value after each.
    pub fn shares(&self, leg: usize, steps: u64) -> (f64, impl Iterator<Item = f64>) {
        let (fall, end) = ((self.0[leg] - self.0[leg + 1]) / steps as f64, self.0[leg + 1]);
        (fall, (0..steps).rev().map(move |left| end + fall * left as f64))
    }
}
