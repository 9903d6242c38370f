//! The largest usable step of the barrier walks, and the seven parameters of the geodesic walk's theorem.

use std::sync::Arc;

use isotrope::riemannian::{BarrierMetric, Parameters, Weighting};
use isotrope_walks::WalkFactory;

use super::bodies::{Body, Family};
use super::chains::{Runner, Spent};
use super::mixing::factory;
use super::plan::{Bound, Failure, Job, Layout, Line, Readings, Scale, Series, Table};

/// Rounds of the search for a step size, and the exact points that each takes one step from.
const SEARCH: (usize, usize) = (24, 32);
const PARAMETER_POINTS: usize = 12;

/// The step size at which half of the steps from exact points are accepted, by stochastic approximation.
fn usable_step(walk: WalkFactory, family: Family, job: Job) -> Result<Readings, Failure> {
    let body = Body::usual(family, job.size)?;
    let (walk, exact) = ((walk.bind)(&body.target)?, body.draws(SEARCH.0 * SEARCH.1, job.seed)?);
    let mut runner = Runner::new(&body, &*walk, job);
    runner.step_size = walk.first_step_size().unwrap_or(1.0);
    let search = |runner: &mut Runner<'_>| {
        for (round, points) in exact.chunks(SEARCH.1).enumerate() {
            let mut chains = runner.chains(points);
            runner.step_size *=
                ((runner.advance(&mut chains, 1)?.acceptance() - 0.5) * 8.0 / (3.0 + round as f64)).exp();
        }
        Ok::<_, Spent>(Readings::of([("step size h", runner.step_size, 0.08)]))
    };
    let readings = search(&mut runner);
    Ok(runner.close(readings))
}

fn step_lines(scale: &Scale) -> Vec<Line> {
    let mut lines = Vec::new();
    for (name, formula, power) in
        [("dikin", "1/n", -1.0), ("euler-maruyama", "1/n", -1.0), ("geodesic", "n^-0.75", -0.75)]
    {
        for family in [Family::Cube, Family::Simplex, Family::Random] {
            let (walk, id) = (factory(name), format!("{name} | {} | usable step", family.name()));
            let series =
                Series::new(id, ("n", scale.dimensions([32, 128, 128])), move |job| usable_step(walk, family, job));
            let series = Series { walk: Some(name), family: Some(family), ..series };
            lines.push(Line::new(
                [name, family.name()],
                series,
                "step size h",
                Bound::lower(formula, move |n| n.powf(power)),
            ));
        }
    }
    lines
}

fn parameters(family: Family, job: Job) -> Result<Readings, Failure> {
    let body = Body::usual(family, job.size)?;
    let (metric, step_size) = (BarrierMetric::new(&body.target, Weighting::Dikin), (job.size as f64).powf(-0.75));
    let Parameters { d0, d1, d2, g1, g2, r1, r2, .. } =
        Parameters::at_points(&metric, &body.draws(PARAMETER_POINTS, job.seed)?, step_size, job.seed)?;
    let all = [("D0", d0), ("D1", d1), ("D2", d2), ("G1", g1), ("G2", g2), ("R1", r1), ("R2", r2)];
    Ok(Readings::of(all.map(|(name, seen)| (name, seen.high, 0.0))))
}

fn parameter_lines(scale: &Scale, family: Family) -> [Line; 7] {
    let series =
        Series::new(format!("parameters | {}", family.name()), ("n", scale.dimensions([23, 45, 64])), move |job| {
            parameters(family, job)
        });
    let series = Arc::new(Series { walk: Some("geodesic"), family: Some(family), ..series });
    // The stated orders as powers of n, where h is n^-0.75 and m grows as n.
    let orders = [
        ("D0", "√n", 0.5),
        ("D1", "n√h", 0.625),
        ("D2", "√n", 0.5),
        ("G1", "√h", -0.375),
        ("G2", "√m", 0.5),
        ("R1", "1/√n", -0.5),
        ("R2", "√(nh)", 0.125),
    ];
    orders.map(|(name, formula, power)| {
        Line::new([name, family.name()], series.clone(), name, Bound::upper(formula, move |n| n.powf(power)))
    })
}

pub fn tables(scale: &Scale) -> Vec<Table> {
    let parameters = [Family::Random, Family::Simplex].into_iter().flat_map(|family| parameter_lines(scale, family));
    vec![
        Table::new("steps", "The step size at which half of the steps are accepted", Layout::List, step_lines(scale)),
        Table::new("parameters", "The seven parameters at h = n^-0.75", Layout::List, parameters),
    ]
}
