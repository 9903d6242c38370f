//! The ellipsoidal walk on John's ellipsoid, for the uniform law on a polytope in `n` dimensions.
//!
//! **Step.** Propose a uniform point of a copy of the largest ellipsoid in the polytope, shrunk by the step size and
//! centred on the present point. Pass it through the Metropolis filter.
//! **Cost.** The ellipsoid once, in `O(m³)` for `m` facets, and then `O(mn)` for a step. No allocation.
//! **Mixing.** That of the ball walk on a body between balls of radii 1 and `n`, however skewed the polytope is.
//! **Reference.** John, "Extremum problems with inequalities as subsidiary conditions", 1948.
//!
//! ```
//! use isotrope_walk_john_ellipsoid::JohnEllipsoid;
//! use isotrope_walks::Registry;
//!
//! let registry = Registry::default().with(JohnEllipsoid::FACTORY);
//! assert!(registry.check("john-ellipsoid").is_ok());
//! ```

use faer::Mat;
use isotrope_linalg_kernels::dense;
use isotrope_oracles::{Control, Direction, OracleError, Target};
use isotrope_prepare::{MOST_ELLIPSOID_FACETS, inscribed_ellipsoid};
use isotrope_walks::parts::{Directions, Filter, Layout};
use isotrope_walks::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

/// The walk on one target.
pub struct JohnEllipsoid<'a> {
    target: &'a Target,
    /// Maps the unit ball onto the ellipsoid.
    shape: Mat<f64>,
    directions: Directions<'a>,
    filter: Filter<'a>,
    /// Directions, a point of the ball, and the filter's part.
    layout: Layout<3>,
}

impl<'a> JohnEllipsoid<'a> {
    /// Registers the walk as `john-ellipsoid`. Only under the uniform density must the facets close the set.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "john-ellipsoid",
        fit: |target| {
            Fit::able_if(target.is_plain() && (1..=MOST_ELLIPSOID_FACETS / 2).contains(&target.wall_rows().len()))
        },
        bind: |target| Ok(Box::new(JohnEllipsoid::new(target)?)),
    };

    /// Finds the ellipsoid.
    pub fn new(target: &'a Target) -> Result<Self, OracleError> {
        let ellipsoid = inscribed_ellipsoid(target, &Control::default()).map_err(|error| OracleError(error.into()))?;
        let (directions, filter) = (Directions::new(target), Filter::new(target));
        let layout = Layout::new([directions.length(), target.dimension(), filter.length()]);
        Ok(Self { target, shape: ellipsoid.matrix.into_matrix(), directions, filter, layout })
    }
}

impl Walk for JohnEllipsoid<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some((self.target.dimension() as f64).sqrt().recip())
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        seen.toward_acceptance(step_size, 0.2)
    }

    fn sweep(&self) -> u64 {
        self.target.dimension().max(8) as u64
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [batch, ball, filter] = self.layout.split(&mut memory.numbers);
        let rates = self.directions.next(batch, &mut memory.position, rng, |direction, rng| {
            Directions::into_ball(direction, rng);
            ball[..direction.len()].copy_from_slice(direction);
            dense::apply_into(direction, self.shape.as_ref(), ball);
        });
        let moved = self.filter.try_move(&mut cursor.0, (&Direction::dense(rates), step_size), filter, rng)?;
        Ok(Tally::step(moved, 2 * self.target.direction_work() + self.target.energy_work()))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_conforms() {
        isotrope_walks::conformance::check(super::JohnEllipsoid::FACTORY).unwrap();
    }
}
