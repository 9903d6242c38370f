//! Constrained Riemannian Hamiltonian Monte Carlo on `{A v = 0, lower < v < upper}`, with no dense matrix of the size
//! of the dimension.
//!
//! **Step.** Refresh part of the momentum, and move on the surface for the time that is the step size: two RATTLE
//! drifts between three kicks. A drift is a straight move and a return to the surface along its normals. The Metropolis
//! filter judges the change of the total energy, and a rejection reverses the momentum. A return that cannot be
//! solved, or not be solved back to the start, is a rejection, which keeps the law exact. The filter's uniform number
//! changes slowly, so that rejections come together and undo each other's reversals.
//! **Cost.** Two sparse factorizations with their leverage scores, and about 25 solves. No allocation.
//! **Mixing.** Independent of how skewed the set is. On a simplex or a cube, tens of steps make an effective sample.
//! **References.** Kook, Lee, Shen and Vempala, "Sampling with Riemannian Hamiltonian Monte Carlo in a constrained
//! space", NeurIPS 2022. Lelièvre, Rousset and Stoltz, "Hybrid Monte Carlo methods for sampling probability measures
//! on submanifolds", Numer. Math. 143, 2019. McLachlan, "On the numerical integration of ordinary differential equations
//! by symmetric composition methods", SIAM J. Sci. Comput. 16(1), 1995. Neal, "Non-reversibly updating a uniform [0,1]
//! value for Metropolis accept/reject decisions", 2020.

mod rows;
mod surface;

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::{add_scaled, dot, gaussians};
use isotrope_oracles::{ConstrainedLaw, Control, Cursor, Halt, OracleError, Target};
use isotrope_walks::parts::Layout;
use isotrope_walks::{Chain, Experience, FARTHEST_START, Fit, Memory, Space, Tally, Walk, WalkFactory};
use rand::{Rng, RngExt};
use rand_chacha::ChaCha8Rng;
use surface::{KNOWN, LEVEL, POTENTIAL, Place, Surface};

/// A rejection turns the chain around, so they must be rare.
const BEST_ACCEPTANCE: f64 = 0.92;
/// The share of the momentum's variance that is renewed in a unit of time.
const FRICTION: f64 = 1.0;
/// The share of the first and of the last kick in a step, at which the leading error is least.
const OUTER_KICK: f64 = 0.193_183_3;
/// How far the filter's number moves around `[-1, 1)` in a unit of time.
const LEVEL_SPEED: f64 = 0.15;
/// The way back must end this near to the start.
const RETURNED: f64 = 1e-5;

/// The factor of the equations would not fit in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the constraints are too dense for rhmc: factoring them would take over 100,000,000 products besides a dense block of order 6,000"
)]
pub struct TooDense;

/// Riemannian HMC on one law. It is also the [`Space`] that its chains move in.
pub struct Rhmc<'a> {
    surface: Surface<'a>,
    limits: Vec<(f64, f64)>,
    /// What a cursor holds besides the columns' values.
    offsets: Lanes,
    /// Two places, of which the memory's position names the present one; the place half way; the room to work in; the
    /// present momentum and the proposed one; two vectors.
    layout: Layout<8>,
}

impl<'a> Rhmc<'a> {
    /// Registers the walk as `rhmc`, for a polyhedron that has been made dense.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "rhmc",
        fit: |target| Fit::able_if(target.pieces().is_empty() && target.has_gradient() && !target.is_singular()),
        bind: |target| Ok(Box::new(Rhmc::on_target(target)?)),
    };

    /// Analyses the equations.
    pub fn new(law: &ConstrainedLaw, control: &Control<'_>) -> Result<Result<Self, TooDense>, Halt> {
        let surface = Surface::new(law, (None, &[]), || control.check())?;
        Ok(surface.map(|surface| Self::on(surface, law, Lanes::filled(law.factors.len(), 0.0))))
    }

    /// The walk whose columns are the rows of a target that has no bodies.
    pub fn on_target(target: &'a Target) -> Result<Self, OracleError> {
        let (law, function) = (rows::constrained(target), target.has_function().then_some(target));
        // Nothing else may hold a target that has a function, and it is round.
        let curvatures: Vec<_> =
            (0..target.length()).map(|row| f64::from(function.is_some() && target.frame().contains(&row))).collect();
        let surface =
            Surface::new(&law, (function, &curvatures), || Ok(())).map_err(|halt| OracleError(halt.into()))?;
        Ok(Self::on(
            surface.map_err(|error| OracleError(error.into()))?,
            &law,
            Lanes::from_slice(target.offsets(), 0.0),
        ))
    }

    fn on(surface: Surface<'a>, law: &ConstrainedLaw, offsets: Lanes) -> Self {
        let ([place, room], n) = (surface.lengths(), law.factors.len());
        let layout = Layout::new([place, place, place, room, n, n, n, n.next_multiple_of(2 * Lanes::BLOCK)]);
        Self { surface, limits: law.factors.iter().map(|factor| factor.limits).collect(), offsets, layout }
    }

    /// The counted work of a typical step.
    pub fn step_work(&self) -> u64 {
        2 * self.surface.work().0 + 24 * self.surface.work().1
    }

    /// Moves straight for some `time`, returns to the surface, and leaves the `velocity` at the new place. False if that
    /// cannot be solved, or does not lead back.
    fn drift(
        &self,
        (from, to): (&Place<'_>, &mut Place<'_>),
        (velocity, time): (&mut [f64], f64),
        [back, spare, room]: [&mut [f64]; 3],
        iterations: &mut u64,
    ) -> Result<bool, OracleError> {
        let aim = |out: &mut [f64], start: &[f64], velocity: &[f64], time: f64| {
            out.iter_mut().zip(start.iter().zip(velocity)).for_each(|(out, (q, v))| *out = q + time * v);
        };
        let surface = &self.surface;
        aim(to.coordinates, from.coordinates, velocity, time);
        if !(surface.land(from, [to.coordinates, spare], room, iterations)? && surface.survey(to, room)?) {
            return Ok(false);
        }
        if surface.is_flat() {
            return Ok(true);
        }
        let moves = from.coordinates.iter().zip(&*to.coordinates);
        velocity.iter_mut().zip(moves).for_each(|(v, (start, end))| *v = (end - start) * (1.0 / time));
        surface.project(to, velocity, room);
        aim(back, to.coordinates, velocity, -time);
        let solved = surface.land(to, [back, spare], room, iterations)?;
        add_scaled(back, -1.0, from.coordinates);
        Ok(solved && dot(back, back) <= RETURNED * RETURNED)
    }

    /// Finds the place of a cursor, which may miss the equations a little.
    fn settle(
        &self,
        values: &[f64],
        here: &mut Place<'_>,
        [vector, spare, room]: [&mut [f64]; 3],
    ) -> Result<(), OracleError> {
        let intervals = self.surface.intervals();
        (0..self.surface.columns())
            .for_each(|j| here.coordinates[j] = intervals.argument(j, values[j] - self.offsets[j]));
        vector.copy_from_slice(here.coordinates);
        if self.surface.survey(here, room)? && self.surface.land(here, [vector, spare], room, &mut 0)? {
            here.coordinates.copy_from_slice(vector);
            if self.surface.survey(here, room)? {
                return Ok(());
            }
        }
        Err(OracleError("rhmc cannot solve its equations at a chain's start; the set may be too skewed there".into()))
    }
}

impl Space for Rhmc<'_> {
    fn dimension(&self) -> usize {
        self.limits.len()
    }

    fn readout<'c>(&self, cursor: &'c Cursor) -> &'c [f64] {
        &cursor.0[..self.limits.len()]
    }

    /// By default chains start at the centre, which is as untypical as a corner.
    fn start(&self, given: Option<&[f64]>, _: &mut ChaCha8Rng) -> Result<Cursor, OracleError> {
        let (mut values, given) = (self.offsets.clone(), given.unwrap_or_default());
        let nearness = given.iter().zip(&self.limits).map(|(value, (lower, upper))| (value / lower).max(value / upper));
        let share = FARTHEST_START / nearness.fold(FARTHEST_START, f64::max);
        values.iter_mut().zip(given).for_each(|(value, given)| *value += share * given);
        Ok(Cursor(values))
    }
}

impl Walk for Rhmc<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    /// The error of the energy in one step grows as `√n h³`.
    fn first_step_size(&self) -> Option<f64> {
        Some((self.limits.len() as f64).powf(-1.0 / 6.0).min(0.5) * 1.5)
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        seen.toward_acceptance(step_size * step_size, BEST_ACCEPTANCE).sqrt().min(1.0)
    }

    fn sweep(&self) -> u64 {
        2
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [first, second, middle, room, momentum, proposed, vector, noise] = self.layout.split(&mut memory.numbers);
        let (surface, n) = (&self.surface, self.limits.len());
        let [mut here, mut middle, mut there] =
            if memory.position == 0 { [first, middle, second] } else { [second, middle, first] }
                .map(|numbers| surface.place(numbers));
        let mut renewed = (FRICTION * step_size).min(1.0);
        if here.scalars[KNOWN] == 0.0 {
            self.settle(&cursor.0, &mut here, [vector, proposed, room])?;
            renewed = 1.0;
            here.scalars[LEVEL] = rng.random_range(-1.0..1.0);
        }
        gaussians(noise, |bytes| rng.fill_bytes(bytes));
        let (kept, fresh, spare) = ((1.0 - renewed).sqrt(), renewed.sqrt(), &mut noise[..momentum.len()]);
        // The momentum is stored reversed, so that a rejection has nothing to do but leave it as it is here.
        momentum[..n].iter_mut().zip(&*spare).for_each(|(p, noise)| *p = fresh * noise - kept * *p);
        surface.project(&here, momentum, room);

        let (mut iterations, kick) = (0, OUTER_KICK * step_size);
        let mut drift = |from: &Place<'_>, to: &mut Place<'_>, velocity: &mut [f64]| {
            self.drift((from, to), (velocity, step_size / 2.0), [vector, spare, room], &mut iterations)
        };
        proposed.copy_from_slice(momentum);
        add_scaled(proposed, -kick, here.gradient);
        let solved = drift(&here, &mut middle, proposed)? && {
            add_scaled(proposed, 2.0 * kick - step_size, middle.gradient);
            drift(&middle, &mut there, proposed)?
        };
        let work = 2 * surface.work().0 + iterations * surface.work().1;
        here.scalars[LEVEL] =
            (here.scalars[LEVEL] + 1.0 + LEVEL_SPEED * step_size * (0.5 + rng.random::<f64>())) % 2.0 - 1.0;
        if !solved {
            return Ok(Tally::failure(work));
        }
        add_scaled(proposed, -kick, there.gradient);
        let rise = there.scalars[POTENTIAL] - here.scalars[POTENTIAL]
            + (dot(proposed, proposed) - dot(momentum, momentum)) / 2.0;
        there.scalars[LEVEL] = here.scalars[LEVEL] * rise.exp();
        let accepted = there.scalars[LEVEL].abs() < 1.0;
        if accepted {
            momentum.iter_mut().zip(&*proposed).for_each(|(p, proposed)| *p = -proposed);
            cursor.0.copy_from_slice(there.values);
            add_scaled(&mut cursor.0, 1.0, &self.offsets);
            memory.position = 1 - memory.position;
        }
        Ok(Tally::step(accepted, work))
    }
}
