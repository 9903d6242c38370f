//! A walk that has been chosen and tuned on one law of a route, and serves all of them.

use isotrope_oracles::{Control, Progress, Projection, Stage, Target};
use isotrope_walks::{Draws, Memory, Registry, Settings, WalkError, WalkFactory, explore};

/// The effective samples that come with the choice.
const DRAWS: usize = 48;
/// The moves between two nearly independent draws.
const MOVES_PER_DRAW: u64 = 3;

pub(super) struct Pace {
    pub factory: WalkFactory,
    /// 0 if the walk has none.
    pub step_size: f64,
    /// The walk's steps in one move.
    pub stride: u64,
    pub memory: Memory,
}

impl Pace {
    /// Tunes the walk called `name`, and gives some readouts too. `None` if it does not mix.
    pub fn find(
        name: &str,
        target: &Target,
        seed: u64,
        control: &Control<'_>,
    ) -> Result<Option<(Self, Draws)>, WalkError> {
        let report = |_: Progress| control.report(Stage::WarmUp, None);
        let (registry, control) = (Registry::default(), &Control { observer: Some(&report), ..*control });
        // Replicas have the streams of the seed itself.
        let settings = Settings { seed: seed ^ 1 << 63, ..Settings::default() };
        let (walks, readouts) = (registry.bind(name, target)?, Projection::identity(target.dimension()));
        let explored = explore(target, &readouts, &walks, &settings, DRAWS, control)?;
        let factory = registry.choose(explored.walk, target)?[0];
        let walk = (factory.bind)(target)?;
        let stride = walk.sweep() * (explored.thinning / walk.sweep()).div_ceil(MOVES_PER_DRAW);
        let pace = Self { factory, step_size: explored.step_size.unwrap_or(0.0), stride, memory: walk.memory() };
        Ok(explored.ess.map(|_| (pace, explored.draws)))
    }
}
