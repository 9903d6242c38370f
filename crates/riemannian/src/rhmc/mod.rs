//! Constrained Riemannian Hamiltonian Monte Carlo on `{A v = 0, lower < v < upper}`, with no dense matrix of the size
//! of the dimension.
//!
//! **Step.** Refresh part of the momentum, and take one RATTLE step on the surface: half a kick, a straight move
//! for the time that is the step size, a return to the surface along its normals, and half a kick. The Metropolis
//! filter judges the change of the total energy, and a rejection reverses the momentum. A return that cannot be
//! solved, or not be solved back to the start, is a rejection, which keeps the law exact.
//! **Cost.** One sparse factorization with its leverage scores, and about a dozen solves. No allocation.
//! **Mixing.** Independent of how skewed the set is. On a simplex or a cube, tens of steps make an effective sample.
//! **References.** Kook, Lee, Shen and Vempala, "Sampling with Riemannian Hamiltonian Monte Carlo in a constrained
//! space", NeurIPS 2022. Lelièvre, Rousset and Stoltz, "Hybrid Monte Carlo methods for sampling probability measures
//! on submanifolds", Numer. Math. 143, 2019.

mod rows;
mod surface;

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::{add_scaled, dot, gaussians};
use isotrope_oracles::{ConstrainedLaw, Control, Cursor, Halt, OracleError, Target};
use isotrope_walks::parts::{Layout, accepts};
use isotrope_walks::{Chain, Experience, FARTHEST_START, Fit, Memory, Space, Tally, Walk, WalkFactory};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use surface::{Place, Surface};

/// A rejection turns the chain around, so they must be rare.
const BEST_ACCEPTANCE: f64 = 0.9;
/// The share of the momentum's variance that is renewed in a unit of time.
const FRICTION: f64 = 1.0;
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
    /// Two places, of which the memory's position names the present one; the room to work in; the momentum there and
    /// at the proposal; two vectors.
    layout: Layout<7>,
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
        let layout = Layout::new([place, place, room, n, n, n, n.next_multiple_of(2 * Lanes::BLOCK)]);
        Self { surface, limits: law.factors.iter().map(|factor| factor.limits).collect(), offsets, layout }
    }

    /// The counted work of a typical step.
    pub fn step_work(&self) -> u64 {
        self.surface.work().0 + 14 * self.surface.work().1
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
        Some((self.limits.len() as f64).powf(-1.0 / 6.0).min(0.4))
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        seen.toward_acceptance(step_size * step_size, BEST_ACCEPTANCE).sqrt().min(1.0)
    }

    fn sweep(&self) -> u64 {
        4
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [first, second, room, momentum, proposed, vector, noise] = self.layout.split(&mut memory.numbers);
        let (surface, n) = (&self.surface, self.limits.len());
        let [mut here, mut there] =
            if memory.position == 0 { [first, second] } else { [second, first] }.map(|numbers| surface.place(numbers));
        let mut renewed = (FRICTION * step_size).min(1.0);
        if here.scalars[1] == 0.0 {
            self.settle(&cursor.0, &mut here, [vector, proposed, room])?;
            renewed = 1.0;
        }
        gaussians(noise, |bytes| rng.fill_bytes(bytes));
        let (kept, fresh, spare) = ((1.0 - renewed).sqrt(), renewed.sqrt(), &mut noise[..momentum.len()]);
        // The momentum is stored reversed, so that a rejection has nothing to do but leave it as it is here.
        momentum[..n].iter_mut().zip(&*spare).for_each(|(p, noise)| *p = fresh * noise - kept * *p);
        surface.project(&here, momentum, room);

        // Half a kick and a straight move from one place, and the return to the surface.
        let mut iterations = 0;
        let mut leap = |from: &Place<'_>, momentum: &[f64], to: &mut [f64], room: &mut [f64]| {
            let starts = from.coordinates.iter().zip(momentum.iter().zip(&*from.gradient));
            to.iter_mut()
                .zip(starts)
                .for_each(|(to, (q, (p, slope)))| *to = q + step_size * (p - step_size / 2.0 * slope));
            surface.land(from, [to, spare], room, &mut iterations)
        };
        let mut attempt = || {
            if !(leap(&here, momentum, there.coordinates, room)? && surface.survey(&mut there, room)?) {
                return Ok(None);
            }
            let moves = here.coordinates.iter().zip(&*there.coordinates);
            proposed.iter_mut().zip(moves).for_each(|(p, (start, end))| *p = (start - end) * (1.0 / step_size));
            surface.project(&there, proposed, room);
            add_scaled(proposed, step_size / 2.0, there.gradient);
            if !accepts(
                there.scalars[0] - here.scalars[0] + (dot(proposed, proposed) - dot(momentum, momentum)) / 2.0,
                rng,
            ) {
                return Ok(Some(false));
            }
            let solved = leap(&there, proposed, vector, room)?;
            add_scaled(vector, -1.0, here.coordinates);
            Ok::<_, OracleError>((solved && dot(vector, vector) <= RETURNED * RETURNED).then_some(true))
        };
        let outcome = attempt()?;
        if outcome == Some(true) {
            momentum.copy_from_slice(proposed);
            cursor.0.copy_from_slice(there.values);
            add_scaled(&mut cursor.0, 1.0, &self.offsets);
            memory.position = 1 - memory.position;
        }
        let work = surface.work().0 + iterations * surface.work().1;
        Ok(outcome.map_or(Tally::failure(work), |accepted| Tally::step(accepted, work)))
    }
}
