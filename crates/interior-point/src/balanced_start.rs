//! Where minimizing starts: least-squares solutions of the primal and the dual rows, pushed well inside their bounds.

use isotrope_linalg_kernels::{Inexact, SparseRows, Wide};
use isotrope_oracles::Control;

use crate::iterate::{Care, Iterate, walls};
use crate::{SolverError, System};

const BALANCING_ROUNDS: usize = 4;

/// A unit for each column in which the matrix's entries are near 1, once each row has its unit too.
fn units(matrix: &SparseRows) -> Vec<f64> {
    let balanced = |lines: &SparseRows, across: &[f64]| -> Vec<f64> {
        let unit = |line: &[(usize, f64)]| {
            let sizes = line.iter().map(|&(k, a)| a.abs() * across[k]);
            let (least, most) =
                sizes.fold((f64::INFINITY, 0.0), |(least, most): (f64, f64), size| (least.min(size), most.max(size)));
            if line.is_empty() { 1.0 } else { 1.0 / (least.sqrt() * most.sqrt()) }
        };
        lines.iter().map(unit).collect()
    };
    let columns = matrix.transpose();
    (0..BALANCING_ROUNDS).fold(vec![1.0; matrix.columns()], |units, _| balanced(&columns, &balanced(matrix, &units)))
}

/// The point at least `margin(column)` inside each bound, or a quarter of the way across where there is less room.
fn inside(system: &System, point: &[f64], margin: impl Fn(usize) -> f64) -> Vec<Wide> {
    let place = |(j, (&x, (lower, upper))): (usize, (&f64, &(_, _)))| {
        let [lower, upper] = [lower, upper].map(|limit: &Inexact| limit.value);
        let margin = margin(j).min((upper - lower) / 4.0);
        match x {
            x if x - lower < margin => Wide::from(lower) + margin.into(),
            x if upper - x < margin => Wide::from(upper) - margin.into(),
            x => x.into(),
        }
    };
    point.iter().zip(&system.bounds).enumerate().map(place).collect()
}

/// What to add to some values so that all are well above zero.
fn shift(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    let (worst, total) =
        values.fold((0.0, 0.0), |(worst, total): (f64, f64), value| (worst.max(-value), total + value.abs()));
    Some(1.5 * worst + 0.5 * total / count).filter(|shift| *shift > 1e-8).unwrap_or(1.0)
}

/// The iterate, and the multipliers of the rows.
pub(crate) fn balanced_start<'a>(
    system: &'a System,
    sizes: &'a [f64],
    cost: &[f64],
) -> Result<(Iterate<'a>, Vec<f64>), SolverError> {
    let (units, (n, m)) = (units(&system.matrix), (cost.len(), system.rhs.len()));
    let mut iterate = Iterate::new(system, sizes, &[], inside(system, &vec![0.0; n], |j| 1e-6 * units[j]), 1.0)?;
    for wall in &mut iterate.walls {
        let (lower, upper) = system.bounds[wall.column];
        wall.dual = wall.slack / units[wall.column].min(upper.value - lower.value).powi(2);
    }
    iterate.factor(Care::None, &Control::default())?;
    let moves = iterate.solve(vec![0.0; n], iterate.residuals(), 1e-3)?.step;
    let point: Vec<_> = iterate.x.iter().zip(moves).map(|(x, moved)| x.0 + moved).collect();
    let multipliers = iterate.solve(cost.iter().map(|c| -c).collect(), vec![0.0; m], 1e-3)?.multipliers;
    let mut descent: Vec<_> = cost.iter().map(|c| -c).collect();
    system.matrix.add_combination(&multipliers, &mut descent);

    // Slacks and duals in the columns' units, where a bound may still be broken and a dual negative.
    let trial = walls(system, &point.iter().map(|&x| x.into()).collect::<Vec<_>>(), 1.0);
    let dual = |column: usize, sign: f64| -sign * descent[column] * units[column];
    // A far bound says nothing about the scale of the solution.
    let slacks = trial.iter().map(|wall| wall.slack.min(point[wall.column].abs()) / units[wall.column]);
    let (margin, lift) = (shift(slacks), shift(trial.iter().map(|wall| dual(wall.column, wall.sign()))));

    // Where the right-hand sides are 0, only the bounds tell the scale.
    let mut plausible: Vec<_> = sizes.iter().zip(&units).map(|(size, unit)| size / unit).collect();
    plausible.sort_by(f64::total_cmp);
    let margin = margin.max(0.3 * plausible.get(n / 2).copied().unwrap_or(0.0));

    iterate.x = inside(system, &point, |j| margin * units[j]);
    iterate.walls = walls(system, &iterate.x, 1.0);
    for wall in &mut iterate.walls {
        let (lower, upper) = system.bounds[wall.column];
        // Narrow bounds need larger duals and far ones smaller duals, to keep all products alike.
        let even = margin * lift / wall.slack;
        let own = dual(wall.column, wall.sign()).max(0.0) / units[wall.column];
        wall.dual = if (upper.value - lower.value).is_finite() {
            own + even
        } else {
            own + (lift / units[wall.column]).min(100.0 * even)
        };
    }
    Ok((iterate, multipliers))
}
