//! The dual simplex method for `{weights : generators * weights = point}`, with bounded weights.
//!
//! Fixed generic costs make every basis that the method visits optimal for whatever point it can represent, so the
//! last basis is a valid start for any query. For points the costs are squared lengths, and the method walks through
//! their Delaunay triangulation. Each row that it looks at gives a supporting hyperplane, computed from the generators
//! themselves, which may cut the ray short.

use faer::{Mat, MatRef};
use isotrope_linalg_kernels::passes::{add_scaled, dot, range};
use isotrope_linalg_kernels::{Lanes, dense, generic_number};

/// A point is on a hyperplane if it is this near, plus this share of its own length. The generators have unit covariance.
const ON_PLANE: (f64, f64) = (1e-10, 1e-14);
/// A generator this near to a hyperplane is no pivot.
const LEAST_PIVOT: f64 = 1e-9;
/// The inverse is rebuilt once its pivots have been this bad in sum; a good pivot counts about 1.
const MOST_WEAR: f64 = 3e4;

/// What the weights of the generators may be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Weights {
    /// None is negative, and the first `points` add up to 1.
    Convex { points: usize },
    /// Each is from -1 to 1.
    Symmetric,
}

/// `x + t * sign * direction`.
#[derive(Clone, Copy)]
pub(crate) struct Ray<'a> {
    pub x: &'a [f64],
    pub direction: &'a [f64],
    pub sign: f64,
}

#[derive(Debug)]
pub(crate) struct Program {
    /// One in each row. With convex weights, a last column tells points from rays.
    generators: Mat<f64>,
    costs: Vec<f64>,
    weights: Weights,
    dimension: usize,
}

/// A basis, as it lies in scratch memory.
struct State<'a> {
    /// The normal of the last cut.
    normal: &'a mut [f64],
    /// How worn the inverse is; 0 before the first query.
    wear: &'a mut f64,
    /// By padded rows.
    inverse: &'a mut [f64],
    /// The generator in each row, or -1 for the artificial one that it starts with.
    basic: &'a mut [f64],
    /// The sum of the generators outside the basis, at their bounds.
    resting: &'a mut [f64],
    /// The way that each weight can move from its bound, or 0 in the basis.
    ways: &'a mut [f64],
    reduced_costs: &'a mut [f64],
    /// The rest is room to work in.
    goal: &'a mut [f64],
    plane: &'a mut [f64],
    heights: &'a mut [f64],
}

impl Program {
    pub fn new(generators: MatRef<'_, f64>, weights: Weights) -> Self {
        let (count, dimension) = generators.shape();
        let (points, width) =
            if let Weights::Convex { points } = weights { (points, dimension + 1) } else { (0, dimension) };
        let cost = |j: usize| match generic_number(j as u64) {
            generic if j < points => generators.row(j).squared_norm_l2() + 1e-3 * generic,
            generic => generic * generators.row(j).norm_l2(),
        };
        let entry = |j: usize, k: usize| if k < dimension { generators[(j, k)] } else { f64::from(j < points) };
        Self {
            generators: Mat::from_fn(count, width, entry),
            costs: (0..count).map(cost).collect(),
            weights,
            dimension,
        }
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The lengths of the parts of a [`State`].
    fn layout(&self) -> [usize; 10] {
        let (rows, count) = (self.generators.ncols(), Lanes::padded(self.generators.nrows()));
        let padded = Lanes::padded(rows);
        [padded, Lanes::BLOCK, rows * padded, padded, padded, count, count, padded, padded, count]
    }

    pub fn scratch_length(&self) -> usize {
        self.layout().iter().sum()
    }

    /// The work of a typical query.
    pub fn work(&self) -> u64 {
        let (count, rows) = (self.generators.nrows() as u64, self.generators.ncols() as u64);
        (rows + 4) * (count * (rows / 3 + 12) + rows * (rows + 100) + 600)
    }

    /// The outer normal at the end of the last ray that left.
    pub fn normal<'a>(&self, scratch: &'a [f64]) -> &'a [f64] {
        &scratch[..self.dimension]
    }

    pub fn contains(&self, x: &[f64], scratch: &mut [f64]) -> bool {
        self.shoot(Ray { x, direction: x, sign: 0.0 }, 0.0, scratch).is_none()
    }

    /// The time at which the ray leaves the hull, if that is before `end`.
    pub fn shoot(&self, ray: Ray<'_>, mut end: f64, mut scratch: &mut [f64]) -> Option<f64> {
        let [normal, wear, inverse, basic, resting, ways, reduced_costs, goal, plane, heights] =
            self.layout().map(|length| scratch.split_off_mut(..length).unwrap_or_default());
        let mut state =
            State { normal, wear: &mut wear[0], inverse, basic, resting, ways, reduced_costs, goal, plane, heights };
        let (count, rows) = self.generators.shape();
        let mut exit = None;
        // Within a query a small pivot may be the only way on, and starting over would lead back to it.
        if *state.wear > MOST_WEAR {
            *state.wear = 0.0;
        }
        // Generic costs rule out cycling, so only rounding could use these up.
        for _ in 0..100 * (rows + count) {
            if *state.wear == 0.0 {
                self.restart(&mut state);
            }
            state.goal[..rows].fill(1.0);
            state
                .goal
                .iter_mut()
                .zip(ray.x.iter().zip(ray.direction))
                .for_each(|(goal, (x, d))| *goal = x + end * ray.sign * d);
            let near = ON_PLANE.0 + ON_PLANE.1 * dot(state.goal, state.goal).sqrt();
            let Some((row, side, mut excess)) = self.worst_row(&mut state, near) else { break };
            let (beyond, speed) = (self.measure(&mut state, row, side), ray.sign * dot(state.plane, ray.direction));
            if beyond > near / 2.0 {
                state.normal.copy_from_slice(state.plane);
                if beyond >= speed * end {
                    return Some(0.0);
                }
                (end, excess) = (end - beyond / speed, excess - beyond);
                exit = Some(end);
            }
            if excess > near / 2.0 && !self.pivot(&mut state, row, side, excess - near / 2.0) {
                // In exact arithmetic there is a pivot.
                *state.wear = 0.0;
            }
        }
        exit
    }

    /// The bounds of a weight.
    fn bounds(&self) -> (f64, f64) {
        if let Weights::Symmetric = self.weights { (-1.0, 1.0) } else { (0.0, f64::INFINITY) }
    }

    fn restart(&self, state: &mut State<'_>) {
        let (count, rows) = self.generators.shape();
        state.inverse.fill(0.0);
        state.inverse.iter_mut().step_by(Lanes::padded(rows) + 1).for_each(|entry| *entry = 1.0);
        state.basic.fill(-1.0);
        state.ways[..count].fill(1.0);
        state.reduced_costs[..count].copy_from_slice(&self.costs);
        state
            .resting
            .iter_mut()
            .zip(self.generators.col_iter())
            .for_each(|(sum, column)| *sum = self.bounds().0 * column.sum());
        *state.wear = 1.0;
    }

    /// The row whose weight is farthest outside its bounds, and more than `near`, the side that it is on, and that distance.
    fn worst_row(&self, state: &mut State<'_>, near: f64) -> Option<(usize, f64, f64)> {
        state.plane.copy_from_slice(state.goal);
        add_scaled(state.plane, -1.0, state.resting);
        let (mut worst, mut farthest) = (None, near);
        for (row, (inverse, &basic)) in state.inverse.chunks_exact(state.goal.len()).zip(&*state.basic).enumerate() {
            let (weight, (lower, upper)) =
                (dot(inverse, state.plane), if basic < 0.0 { (0.0, 0.0) } else { self.bounds() });
            let (side, outside) = if weight > upper { (1.0, weight - upper) } else { (-1.0, lower - weight) };
            let distance = if outside > 0.0 { outside / dot(inverse, inverse).sqrt() } else { 0.0 };
            if distance > farthest {
                (worst, farthest) = (Some((row, side, distance)), distance);
            }
        }
        worst
    }

    /// Takes the unit normal of a row and the heights of the generators along it. Gives how far the goal lies beyond
    /// the whole hull in that direction.
    fn measure(&self, state: &mut State<'_>, row: usize, side: f64) -> f64 {
        let inverse = &state.inverse[row * state.plane.len()..][..state.plane.len()];
        let scale = side / dot(inverse, inverse).sqrt();
        state.plane.iter_mut().zip(inverse).for_each(|(plane, entry)| *plane = scale * entry);
        dense::apply_into(state.heights, self.generators.as_ref(), state.plane);
        state.heights.iter_mut().for_each(|height| *height = if height.abs() < LEAST_PIVOT { 0.0 } else { *height });
        let support = match self.weights {
            Weights::Symmetric => state.heights.iter().map(|height| height.abs()).sum(),
            Weights::Convex { points } if state.heights[points..].iter().any(|&height| height > 0.0) => f64::INFINITY,
            Weights::Convex { points } => range(&state.heights[..points]).1,
        };
        dot(state.plane, state.goal) - support
    }

    /// Sends a row's weight to its bound. Other weights go to their far bounds, the cheapest first, until one can take
    /// up the rest of the `excess` and enters the basis. False if there is none.
    fn pivot(&self, state: &mut State<'_>, row: usize, side: f64, mut excess: f64) -> bool {
        let ((lower, upper), width) = (self.bounds(), state.plane.len());
        let rest = |resting: &mut [f64], j: usize, weight: f64| {
            resting.iter_mut().zip(self.generators.row(j).iter()).for_each(|(sum, entry)| *sum += weight * entry);
        };
        let entering = loop {
            let (mut best, mut cost, mut gain) = (None, 1.0, 0.0);
            for (j, ((way, height), reduced)) in
                state.ways.iter().zip(&*state.heights).zip(&*state.reduced_costs).enumerate()
            {
                if way * height > 0.0 && reduced.abs() * gain < cost * height.abs() {
                    (best, cost, gain) = (Some(j), reduced.abs(), height.abs());
                }
            }
            let Some(j) = best else { return false };
            excess -= (upper - lower) * gain;
            if excess <= 0.0 {
                break j;
            }
            rest(state.resting, j, state.ways[j] * (upper - lower));
            state.ways[j] = -state.ways[j];
        };
        add_scaled(state.reduced_costs, -state.reduced_costs[entering] / state.heights[entering], state.heights);
        rest(state.resting, entering, if state.ways[entering] > 0.0 { -lower } else { -upper });
        if state.basic[row] >= 0.0 {
            let leaving = state.basic[row] as usize;
            rest(state.resting, leaving, if side > 0.0 { upper } else { lower });
            state.ways[leaving] = -side;
        }
        (state.ways[entering], state.basic[row]) = (0.0, entering as f64);
        *state.wear += 1.0 / state.heights[entering].abs().min(1.0);

        state.goal.iter_mut().zip(self.generators.row(entering).iter()).for_each(|(goal, &entry)| *goal = entry);
        state.plane.iter_mut().for_each(|entry| *entry /= state.heights[entering]);
        for (other, inverse) in state.inverse.chunks_exact_mut(width).enumerate() {
            if other == row {
                inverse.copy_from_slice(state.plane);
            } else {
                add_scaled(inverse, -dot(inverse, state.goal), state.plane);
            }
        }
        true
    }
}
