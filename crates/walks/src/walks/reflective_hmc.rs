//! Reflective Hamiltonian Monte Carlo, for a density with a gradient on a convex body in `n` dimensions.
//!
//! **Step.** Draw a standard Gaussian velocity. Then, several times: half a kick down the gradient, a billiard flight
//! for the time that is the step size, and another half kick. The Metropolis filter judges the change of the total
//! energy. Reflections keep volume and can be reversed, so the law is exact.
//! **Cost.** One value and one gradient for each flight, `O(mn)` for its kick and `O(m)` for each reflection at one of
//! `m` facets. No allocation.
//! **Mixing.** Away from walls, `O(n^(1/4))` flights make an effective sample of a round target.
//! **Reference.** Afshar and Domke, "Reflection, refraction, and Hamiltonian Monte Carlo", NeurIPS 2015.

use isotrope_linalg_kernels::passes::add_scaled;
use isotrope_oracles::{Flight, OracleError, Path, Target};
use rand::RngExt;

use crate::parts::{BEST_DURATION, Directions, Layout, accepts, reflection_cap};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

const BEST_ACCEPTANCE: f64 = 0.75;
/// This share of the steps is shorter, by up to this factor. Where the gradient is steep, as it is where a density
/// falls to zero, no step of the usual size is ever accepted.
const CAREFUL: (f64, f64) = (0.2, 0.01);
const MOST_FLIGHTS: f64 = 64.0;

/// Reflective HMC on one target.
pub struct ReflectiveHmc<'a> {
    target: &'a Target,
    flight: Flight<'a>,
    directions: Directions<'a>,
    /// Velocities, the proposed point, the encoded gradient, and scratch memory.
    layout: Layout<4>,
}

impl<'a> ReflectiveHmc<'a> {
    /// Registers the walk as `reflective-hmc`. Where the billiard can serve, that is faster.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "reflective-hmc",
        fit: |target| match target.has_reflections() && target.has_gradient() && !target.is_singular() {
            // Along sparse axes the coordinate walk wins, in less time than a trial of this one takes.
            true if !target.is_quadratic() && target.sparse_axes().is_none() => Fit::Promising,
            able => Fit::able_if(able),
        },
        bind: |target| Ok(Box::new(ReflectiveHmc::new(target))),
    };

    /// The walk on `target`.
    pub fn new(target: &'a Target) -> Self {
        let directions = Directions::new(target);
        let layout = Layout::new([directions.length(), target.length(), target.length(), target.scratch_length()]);
        Self { target, flight: target.flight(), directions, layout }
    }
}

impl Walk for ReflectiveHmc<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some((self.target.dimension() as f64).powf(-0.25))
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        seen.toward_acceptance(step_size, BEST_ACCEPTANCE).min(seen.spread)
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [batch, values, gradient, scratch] = self.layout.split(&mut memory.numbers);
        let (target, cap) = (self.target, reflection_cap(self.target));
        let rates = self.directions.gaussian(batch, &mut memory.position, rng);
        // A random duration keeps a path from coming back to its start in step with the target's own period.
        let mut time = step_size * rng.random_range(0.7..1.3);
        if rng.random_bool(CAREFUL.0) {
            time *= CAREFUL.1.powf(rng.random());
        }
        let flights = (BEST_DURATION / step_size * rng.random_range(0.5..1.3)).round().clamp(1.0, MOST_FLIGHTS) as u64;
        values.copy_from_slice(&cursor.0);
        let (mut energy, mut work) = (target.potential(values)?, target.direction_work());
        let mut rise = -energy;
        for flight in 0..=flights {
            // Two half kicks that meet are one, and each changes the kinetic energy by a known amount.
            let kick = if flight == 0 || flight == flights { time / 2.0 } else { time };
            let (square, slope) = target.gradient((values, rates), time, gradient, scratch)?;
            add_scaled(rates, -kick, gradient);
            (rise, work) = (rise + kick * (kick * square / 2.0 - slope), work + target.gradient_work());
            if flight < flights {
                let mut path = [Path { walls: target.walls(), values, rates, remaining: time, reflections: 0 }];
                work += self.flight.fly(&mut path, cap, [scratch])? + target.potential_work();
                energy = if path[0].reflections <= cap && rise.is_finite() {
                    target.potential(values)?
                } else {
                    f64::INFINITY
                };
            }
            if energy.is_infinite() {
                break;
            }
        }
        let accepted = accepts(rise + energy, rng);
        if accepted {
            cursor.0.copy_from_slice(values);
        }
        Ok(Tally::step(accepted, work))
    }
}
