//! The sequence of balls, for any convex or star-shaped set, which need only answer whether it holds a point.
//!
//! **Leg.** The ball's volume doubles, so at least half of the set's part in it was also in the ball before. A walk in
//! the new part counts that share. Past the median distance of the set's points, the last ball is all of space.
//! **No bias.** The point from the leg before is put at a random place in the walk, which runs from it both ways. For a
//! reversible walk, the product of the inverse shares then has exactly the right mean, with no warm-up.
//! **References.** Dyer, Frieze and Kannan, "A random polynomial-time algorithm for approximating the volume of convex
//! bodies", J. ACM 38(1), 1991. Neal, "Estimating ratios of normalizing constants using linked importance sampling", 2005.

use std::ops::Range;
use std::sync::Arc;

use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Ball, Control, Law, Piece, Target, Transform};
use isotrope_walks::{Billiard, Chain, HitAndRun, Memory, WalkError};
use rand::RngExt;

use super::pace::Pace;
use super::{REFRESH, Route};
use crate::entrance::{Entrance, Shape};
use crate::meter::Meter;

pub(super) struct Balls {
    /// Its last body is the ball, whose `rows` are `y`.
    target: Target,
    rows: Range<usize>,
    entrance: Entrance,
    /// From that of the entrance to infinity.
    radii: Vec<f64>,
    median: f64,
    pace: Pace,
}

impl Balls {
    pub fn new(
        mut law: Law,
        transform: Transform,
        seed: u64,
        control: &Control<'_>,
    ) -> Result<Option<Self>, WalkError> {
        let n = law.dimension();
        law.pieces
            .push(Piece { map: transform.undoing(), body: Arc::new(Ball { dimension: n, radius: f64::INFINITY }) });
        let target = Target::new(&law, transform);
        let entrance = Entrance::fit(Shape::Ball, &target, seed, control)?;
        // The coordinate walk takes its axes in turn, so it is not reversible.
        let reversible = if target.has_reflections() { Billiard::FACTORY } else { HitAndRun::FACTORY };
        let Some((pace, draws)) = Pace::find(reversible.name, &target, seed, control)? else { return Ok(None) };

        let mut distances = Vec::new();
        for (chain, length) in draws.chain_lengths().into_iter().enumerate() {
            let point = |draw| target.point_of(&(0..n).map(|k| draws.value(chain, draw, k)).collect::<Vec<_>>());
            distances.extend((0..length).map(point).map(|point| dot(&point, &point).sqrt()));
        }
        distances.sort_by(f64::total_cmp);
        let median = distances[distances.len() / 2];
        let doublings = entrance.doublings(n, median);
        let radii =
            (0..=doublings).map(|k| entrance.scale * (k as f64 / n as f64).exp2()).chain([f64::INFINITY]).collect();
        let rows = target.pieces()[law.pieces.len() - 1].rows.clone();
        Ok(Some(Self { target, rows, entrance, radii, median, pace }))
    }
}

impl Route for Balls {
    fn enter(&self, hits: u64, chain: &mut Chain, meter: &mut Meter<'_>) -> Result<f64, WalkError> {
        self.entrance.enter(&self.target, hits, chain, meter)
    }

    fn memory(&self) -> Memory {
        self.pace.memory.clone()
    }

    fn legs(&self) -> usize {
        self.radii.len() - 1
    }

    fn travel(
        &self,
        leg: usize,
        steps: u64,
        chains: &mut [Chain; 2],
        meter: &mut Meter<'_>,
    ) -> Result<[f64; 2], WalkError> {
        let (inner, radius, mut part) = (self.radii[leg], self.radii[leg + 1], self.target.clone());
        part.replace_body(part.pieces().len() - 1, Arc::new(Ball { dimension: part.dimension(), radius }));
        let (walk, step_size) =
            ((self.pace.factory.bind)(&part)?, self.pace.step_size * (radius / self.median).min(1.0));
        let (count, mut gained) = (steps * self.pace.stride, [0.0; 2]);
        for (chain, gained) in chains.iter_mut().zip(&mut gained) {
            let [turn, kept] = [(); 2].map(|()| chain.rng.random_range(0..=count));
            let (link, mut next_link, mut inside) = (chain.cursor.clone(), chain.cursor.clone(), 1);
            for step in 0..count {
                if step == turn {
                    chain.cursor.clone_from(&link);
                }
                meter.charge(walk.step(chain, step_size)?.work)?;
                let point = &chain.cursor.0[self.rows.clone()];
                inside += u64::from(dot(point, point) <= inner * inner);
                if step == kept {
                    next_link.clone_from(&chain.cursor);
                }
                if (step + 1) % (REFRESH * walk.sweep()) == 0 {
                    part.refresh(&mut chain.cursor);
                }
            }
            (chain.cursor, *gained) = (next_link, ((count + 1) as f64 / inside as f64).ln());
        }
        Ok(gained)
    }
}
