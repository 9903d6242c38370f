//! A primal-dual point and its Newton step, which the search, the centring and the optimizer share.
//!
//! The point has 32 digits, so that a slack of 1e-12 beside a bound of 1e8 is still known in full.

use isotrope_linalg_kernels::{Inexact, SaddleSolution, SaddleSolver, Sides, Wide};
use isotrope_oracles::{Control, Pull, Side};

use crate::{SolverError, System};

/// A row is met if its residual is this share of its terms.
const MET: f64 = 1e-15;
/// A step that only removes the residual shrinks it by twelve digits or so. This many are enough for any set.
pub(crate) const MOST_CLEAN_STEPS: usize = 3;

/// The residual at which a solve is as good as rounding allows.
const FULL_PRECISION: f64 = 1e-12;

/// What is done about rows that look dependent at the present scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Care {
    /// Nothing, unless a factorization or a solve fails.
    None,
    /// They are restated if the factor fails a test.
    Tested,
    /// They are restated.
    Restated,
}

/// One finite bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wall {
    pub column: usize,
    pub side: Side,
    pub limit: Inexact,
    pub slack: f64,
    pub dual: f64,
    /// The central path has `slack * dual = weight * mu`.
    pub weight: f64,
}

impl Wall {
    /// How the slack changes when the variable rises by one.
    pub fn sign(&self) -> f64 {
        if self.side == Side::Lower { 1.0 } else { -1.0 }
    }

    fn measure(&mut self, x: &[Wide]) {
        self.slack = self.sign() * (x[self.column] - Wide::from(self.limit.value)).0;
    }
}

/// The finite bounds with their slacks at `x`, and duals that make every product `slack * dual` equal to `mu`.
pub(crate) fn walls(system: &System, x: &[Wide], mu: f64) -> Vec<Wall> {
    let sides = |(column, &(lower, upper))| [(column, Side::Lower, lower), (column, Side::Upper, upper)];
    let wall = |(column, side, limit): (usize, Side, Inexact)| {
        let mut wall = Wall { column, side, limit, slack: 0.0, dual: 0.0, weight: 1.0 };
        wall.measure(x);
        Wall { dual: mu / wall.slack, ..wall }
    };
    system.bounds.iter().enumerate().flat_map(sides).filter(|side| side.2.value.is_finite()).map(wall).collect()
}

/// The distance of each column from its nearer wall, or the spread of its pull. A column with neither gets the largest
/// move that none of its rows would notice more than a move of the others, or failing that its `fallback`.
pub(crate) fn local_scales(system: &System, walls: &[Wall], pulls: &[Pull], fallback: &[f64]) -> Vec<f64> {
    let mut scales = vec![f64::INFINITY; system.bounds.len()];
    scales.iter_mut().zip(pulls).for_each(|(scale, pull)| *scale = pull.precision.sqrt().recip());
    walls.iter().for_each(|wall| scales[wall.column] = scales[wall.column].min(wall.slack));
    let own = scales.clone();
    for row in system.matrix.iter() {
        let room = row.iter().map(|&(j, a)| a.abs() * own[j]).filter(|term| term.is_finite()).fold(0.0, f64::max);
        for &(j, a) in row.iter().filter(|entry| room > 0.0 && own[entry.0].is_infinite()) {
            scales[j] = scales[j].min(room / a.abs());
        }
    }
    scales.iter().zip(fallback).map(|(&scale, &fallback)| if scale.is_finite() { scale } else { fallback }).collect()
}

/// The Newton step toward `slack * dual = mu` is `share * affine + mu * centring`.
pub(crate) struct Directions {
    /// Removes the whole residual, and descends the cost.
    pub affine: SaddleSolution,
    pub centring: SaddleSolution,
}

pub(crate) struct Step {
    x: Vec<f64>,
    /// The relative changes of each wall's slack and dual.
    pub changes: Vec<(f64, f64)>,
}

impl Step {
    /// How far the primal and the dual step can go before something reaches zero.
    pub fn reach(&self) -> (f64, f64) {
        let fastest =
            self.changes.iter().fold((0.0, 0.0), |(s, z): (f64, f64), change| (s.max(-change.0), z.max(-change.1)));
        (1.0 / fastest.0.abs(), 1.0 / fastest.1.abs())
    }

    /// The primal and dual lengths that go at most `fraction` of the way to the boundary.
    pub fn lengths(&self, fraction: f64) -> (f64, f64) {
        let (primal, dual) = self.reach();
        ((fraction * primal).min(1.0), (fraction * dual).min(1.0))
    }
}

pub(crate) struct Iterate<'a> {
    pub system: &'a System,
    pub x: Vec<Wide>,
    pub walls: Vec<Wall>,
    magnitudes: &'a [f64],
    /// Their precisions add to the curvature. There may be none.
    pulls: &'a [Pull],
    solver: SaddleSolver<'a>,
}

impl<'a> Iterate<'a> {
    pub fn new(
        system: &'a System,
        magnitudes: &'a [f64],
        pulls: &'a [Pull],
        x: Vec<Wide>,
        mu: f64,
    ) -> Result<Self, SolverError> {
        let solver = SaddleSolver::new(&system.matrix, system.flat_columns(pulls)).ok_or(SolverError::OutOfMemory)?;
        Ok(Self { system, walls: walls(system, &x, mu), x, magnitudes, pulls, solver })
    }

    /// The [`local_scales`] at this point.
    pub fn scales(&self) -> Vec<f64> {
        local_scales(self.system, &self.walls, self.pulls, self.magnitudes)
    }

    /// The direction in which the barrier falls fastest.
    pub fn barrier_descent(&self) -> Vec<f64> {
        self.per_column(|wall| wall.weight * wall.sign() / wall.slack)
    }

    fn per_column(&self, term: impl Fn(&Wall) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.x.len()];
        self.walls.iter().for_each(|wall| sums[wall.column] += term(wall));
        sums
    }

    /// The directions for minimizing `(cost + mu * pull) · x + mu * barrier`.
    pub fn directions(&mut self, cost: &[f64], pull: &[f64], control: &Control<'_>) -> Result<Directions, SolverError> {
        let centring = self.barrier_descent().iter().zip(pull).map(|(push, pull)| push - pull).collect();
        self.factor(Care::Tested, control)?;
        let affine = self.solve(cost.iter().map(|c| -c).collect(), self.residuals(), FULL_PRECISION)?;
        Ok(Directions { affine, centring: self.solve(centring, vec![0.0; self.system.rhs.len()], FULL_PRECISION)? })
    }

    /// Factors the Newton system at this point.
    pub fn factor(&mut self, care: Care, control: &Control<'_>) -> Result<(), SolverError> {
        control.check()?;
        let mut curvature = self.per_column(|wall| wall.dual / wall.slack);
        curvature.iter_mut().zip(self.pulls).for_each(|(curvature, pull)| *curvature += pull.precision);
        if care != Care::Restated && self.solver.factor(&curvature) && (care == Care::None || self.solver.is_trusted())
        {
            return Ok(());
        }
        let scale = |(&h, fallback): (&f64, f64)| if h > 0.0 { h.sqrt().recip() } else { fallback };
        let scales: Vec<_> = curvature.iter().zip(self.scales()).map(scale).collect();
        let factored = self.solver.restate(&scales, || control.check())? && self.solver.factor(&curvature);
        factored.then_some(()).ok_or(SolverError::Undecided)
    }

    pub fn factor_length(&self) -> usize {
        self.solver.factor_length()
    }

    /// Solves the factored system, to a residual of at most `goal` if it can.
    pub fn solve(&self, gradient: Vec<f64>, gap: Vec<f64>, goal: f64) -> Result<SaddleSolution, SolverError> {
        self.solver.solve(&Sides { gradient, gap }, goal).ok_or(SolverError::Undecided)
    }

    /// The step toward `slack * dual = mu` that takes `share` of the affine direction.
    pub fn step(&self, directions: &Directions, share: f64, mu: f64) -> Step {
        let both = directions.affine.step.iter().zip(&directions.centring.step);
        let x = both.map(|(&affine, &centring)| affine * share + centring * mu).collect();
        self.step_along(x, self.walls.iter().map(|wall| wall.weight * mu))
    }

    /// The step that moves the point by `x`, and aims each wall's `slack * dual` at one of the `targets`.
    pub fn step_along(&self, x: Vec<f64>, targets: impl Iterator<Item = f64>) -> Step {
        let change = |(wall, target): (&Wall, f64)| {
            let slack = wall.sign() * x[wall.column] / wall.slack;
            (slack, target / (wall.slack * wall.dual) - 1.0 - slack)
        };
        Step { changes: self.walls.iter().zip(targets).map(change).collect(), x }
    }

    /// The products `slack * dual / weight` after a step of the given lengths.
    pub fn products_after<'s>(&'s self, step: &'s Step, (primal, dual): (f64, f64)) -> impl Iterator<Item = f64> + 's {
        let product = move |(wall, change): (&Wall, &(f64, f64))| {
            wall.slack * (1.0 + primal * change.0).max(0.0) * wall.dual * (1.0 + dual * change.1).max(0.0) / wall.weight
        };
        self.walls.iter().zip(&step.changes).map(product)
    }

    /// Whether every row holds to the rounding of its own terms. A solve is accurate beside the size of its step, so
    /// after long steps of variables with far bounds, a row of small variables needs another short one.
    pub fn meets_rows(&self) -> bool {
        let size = |row: &[(usize, f64)]| row.iter().map(|&(j, a)| (a * self.x[j].0).abs()).sum::<f64>();
        self.system.matrix.iter().zip(self.residuals()).all(|(row, residual)| residual.abs() <= MET * size(row))
    }

    pub fn residuals(&self) -> Vec<f64> {
        let residual = |(row, rhs): (&[(usize, f64)], &Inexact)| {
            row.iter().fold(Wide::from(rhs.cleaned()), |rest, &(j, a)| rest - self.x[j] * a).0
        };
        self.system.matrix.iter().zip(&self.system.rhs).map(residual).collect()
    }

    pub fn advance(&mut self, step: &Step, (primal, dual): (f64, f64)) -> Result<(), SolverError> {
        self.x.iter_mut().zip(&step.x).for_each(|(x, &change)| *x = *x + (primal * change).into());
        for (wall, change) in self.walls.iter_mut().zip(&step.changes) {
            wall.measure(&self.x);
            wall.dual *= 1.0 + dual * change.1;
        }
        let sound = |wall: &Wall| wall.slack > 0.0 && (wall.dual / wall.slack).is_normal();
        if self.walls.iter().all(sound) { Ok(()) } else { Err(SolverError::Undecided) }
    }
}
