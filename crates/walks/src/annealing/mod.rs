//! The annealing engine: chains that follow a changing law, in coordinates that are kept round.
//!
//! Each phase tunes and mixes the chains under one law, from where the last phase left them. Its draws give the
//! coordinates of the next phase. The caller owns the schedule, and must change the law gently enough that those
//! coordinates still roughly fit.
//!
//! **Reference.** Lovász and Vempala, "Fast algorithms for logconcave functions: sampling, rounding, integration and
//! optimization", FOCS 2006.

mod cloud;
mod isotropy;

pub use cloud::{Cloud, Spreading};
use faer::Mat;
use isotrope_linalg_kernels::{Lanes, dense};
use isotrope_oracles::{Control, Law, Projection, Target, Transform};
use isotropy::isotropy;

use crate::driver::explore;
use crate::{Registry, Settings, WalkError};

/// The draws of one phase.
#[derive(Clone, Debug)]
pub struct Phase {
    /// One in each column, in the law's own coordinates.
    pub draws: Mat<f64>,
    /// False if the chains did not mix, so that the draws show only their surroundings.
    pub mixed: bool,
}

/// Chains between two phases.
#[derive(Clone, Debug)]
pub struct Annealer {
    transform: Transform,
    /// In the law's own coordinates.
    points: Vec<Vec<f64>>,
    seed: u64,
    phases: u64,
    /// The walk that was fastest when all were last tried.
    walk: &'static str,
}

impl Annealer {
    /// Chains at the origin of `transform`, which must be inside every law to come.
    pub fn new(transform: Transform, seed: u64) -> Self {
        Self { points: vec![transform.origin.clone()], transform, seed, phases: 0, walk: "auto" }
    }

    /// The coordinates in which the last phase's law is round.
    pub fn into_transform(self) -> Transform {
        self.transform
    }

    /// Runs one phase to about `ess` effective samples, which should be a few times the dimension.
    pub fn phase(&mut self, law: &Law, ess: usize, control: &Control<'_>) -> Result<Phase, WalkError> {
        let (target, n) = (Target::new(law, self.transform.clone()), law.dimension());
        // Which walk is fastest changes slowly, as walls come into play.
        let walks =
            Registry::default().bind(if self.phases.is_multiple_of(4) { "auto" } else { self.walk }, &target)?;
        self.phases += 1;
        let settings = Settings {
            starts: self.points.iter().map(|point| self.transform.undo(point)).collect(),
            seed: self.seed ^ self.phases.wrapping_mul(0x9E37_79B9_7F4A_7C15),
            ..Settings::default()
        };
        let to_point = Projection::new(Vec::new(), target.readout_matrix());
        let explored = explore(&target, &to_point, &walks, &settings, ess, control)?;

        let lengths = explored.draws.chain_lengths();
        let points =
            Mat::from_fn(n, lengths.iter().sum(), |k, t| explored.draws.value(t / lengths[0], t % lengths[0], k));
        let mut draws = dense::product(self.transform.matrix.clone().into_matrix().as_ref(), points.as_ref());
        draws
            .row_iter_mut()
            .zip(&self.transform.origin)
            .for_each(|(row, origin)| row.iter_mut().for_each(|z| *z += origin));
        self.points = (1..=lengths.len()).map(|chain| draws.col_as_slice(chain * lengths[0] - 1).to_vec()).collect();
        self.walk = explored.walk;

        if let Some(mut change) = isotropy(points, explored.ess.unwrap_or(ess as f64)) {
            // The mean of a star-shaped set need not lie in it.
            let mut scratch = Lanes::filled(target.scratch_length(), 0.0);
            if target.energy(&target.cursor(&change.origin).0, &mut scratch)?.is_infinite() {
                change.origin.fill(0.0);
            }
            self.transform = self.transform.clone().after(change);
        }
        Ok(Phase { draws, mixed: explored.ess.is_some() })
    }
}
