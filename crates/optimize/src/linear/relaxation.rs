//! Linear programs with far more inequalities than variables, solved on the few rows that matter.

use isotrope_oracles::{Polytope, ProblemError};

use crate::{Certificate, Solution, Status, Stop};

/// The rows for each variable that a round adds, and the fewest.
const BATCH: (usize, usize) = (10, 100);
/// All rounds together may solve for this share of the rows.
const BUDGET: f64 = 0.7;

/// Lets `solve` work on a spread of the rows, and adds those that its optimum breaks most until it breaks none.
/// `None` if the rows are too few for that to pay, or if some round has no optimum.
pub(super) fn by_few_rows(
    polytope: &Polytope,
    solve: impl Fn(&Polytope) -> Result<Solution, Stop>,
) -> Result<Option<Solution>, Stop> {
    let (m, limits, batch) = (polytope.rows(), polytope.row_limits(), (BATCH.0 * polytope.variables()).max(BATCH.1));
    if m < 10 * batch {
        return Ok(None);
    }
    let mut is_kept: Vec<_> = (0..m).map(|i| i % (m / batch) == 0 || limits[i].0 == limits[i].1).collect();
    let (mut iterations, mut spent) = (0, 0);
    loop {
        let kept: Vec<_> = (0..m).filter(|&i| is_kept[i]).collect();
        spent += kept.len();
        if spent as f64 > BUDGET * m as f64 {
            return Ok(None);
        }
        let mut found = solve(&with_rows(polytope, &kept)?)?;
        if found.status != Status::Optimal {
            return Ok(None);
        }
        iterations += found.iterations;
        let depth = |i: usize| {
            let value = polytope.matrix().dot(i, &found.point);
            let size = || polytope.matrix().row(i).iter().map(|entry| entry.1.abs()).sum::<f64>();
            let excess = (limits[i].0 - value).max(value - limits[i].1);
            (excess > 0.0).then(|| (i, excess / size()))
        };
        let mut broken: Vec<_> = (0..m).filter(|&i| !is_kept[i]).filter_map(depth).collect();
        if broken.is_empty() {
            if let Some(Certificate::Duals { rows, .. }) = &mut found.certificate {
                let own = std::mem::replace(rows, vec![0.0; m]);
                kept.iter().zip(own).for_each(|(&i, dual)| rows[i] = dual);
            }
            return Ok(Some(Solution { iterations, ..found }));
        }
        broken.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        broken.iter().take(batch).for_each(|row| is_kept[row.0] = true);
    }
}

fn with_rows(polytope: &Polytope, rows: &[usize]) -> Result<Polytope, ProblemError> {
    let mut relaxed = Polytope::unnamed(polytope.bounds().iter().copied())?;
    for &i in rows {
        let (lower, upper) = polytope.row_limits()[i];
        relaxed.add_row("", polytope.matrix().row(i).iter().copied(), lower, upper)?;
    }
    Ok(relaxed)
}
