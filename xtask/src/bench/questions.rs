//! The talk's open questions as experiments.

use std::sync::Arc;

use faer::Mat;
use isotrope::riemannian::{BarrierMetric, Metric, Weighting, factor_view};
use isotrope_diagnostics::{Halfspaces, conductance, halfspace_expansion};
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{Lanes, small};
use isotrope_walks::WalkFactory;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::bodies::{Body, Family};
use super::chains::{Record, Runner, Spent, distance};
use super::mixing::{Start, Step, Sweep, TALK, factory, series};
use super::plan::{Bound, Failure, Job, Layout, Line, Readings, Scale, Series, Table, ladder};

/// The exact points that short chains start from, and the crossings of a median hyperplane that they should see.
const CROSSING: (usize, f64) = (1000, 600.0);
const EXPANSION_DRAWS: usize = 6000;
/// The runs of the stopping rule, their chains, and the effective sample size that the rule is set for.
const STOPPING: (usize, usize, f64) = (20, 8, 1000.0);
const LEARNED_DIMENSION: usize = 8;
const LEARNING_TRIALS: u64 = 4;

/// The conductance of halfspaces across the first coordinate.
fn crossing(walk: WalkFactory, job: Job) -> Result<Readings, Failure> {
    let body = Body::usual(Family::Simplex, job.size)?;
    let (walk, exact) = ((walk.bind)(&body.target)?, body.draws(CROSSING.0, job.seed)?);
    let mut runner = Runner::new(&body, &*walk, job);
    let cross = |runner: &mut Runner<'_>| {
        runner.tune(&exact)?;
        for length in ladder(2, usize::MAX / 4, 2.0) {
            let mut heights = Vec::new();
            for point in &exact {
                let (mut chain, mut own) = (runner.chains([point]), vec![body.statistics(point)[1]]);
                for _ in 0..length {
                    runner.advance(&mut chain, 1)?;
                    own.push(runner.statistics(&chain[0])[1]);
                }
                heights.push(own);
            }
            let found = conductance(&heights);
            if found * (length * exact.len()) as f64 >= CROSSING.1 {
                return Ok(Readings::of([("conductance", found, 0.1)]));
            }
        }
        Err(Spent)
    };
    let readings = cross(&mut runner);
    Ok(runner.close(readings))
}

/// The least expansion of a halfspace, among facet normals, axes, the diagonal and random directions. One half of the
/// draws chooses the direction, and the other measures it.
fn expansion(family: Family, job: Job) -> Result<Readings, Failure> {
    let (body, mut rng) = (Body::usual(family, job.size)?, ChaCha8Rng::seed_from_u64(job.seed));
    let (n, points, facets) = (job.size, body.draws(2 * EXPANSION_DRAWS, job.seed)?, body.target.facets().0);
    let mut normals = Mat::from_fn(n, 12, |j, k| match k {
        0..4 => facets[(k * (facets.nrows() - 1) / 3, j)],
        4 => f64::from(j == 0),
        5 => 1.0,
        6 => f64::from(j == 0) - f64::from(j == 1),
        _ => rng.sample(StandardNormal),
    });
    normals.col_iter_mut().for_each(|mut normal| normal /= normal.norm_l2());
    let metric = BarrierMetric::new(&body.target, Weighting::Dikin);
    let [mut factor, mut workspace] =
        [Lanes::padded(n).pow(2), metric.workspace_length()].map(|length| Lanes::filled(length, 0.0));
    let mut draws = vec![Vec::new(); normals.ncols()];
    for point in &points {
        metric.factor(point, &mut factor, &mut workspace)?.ok_or("a draw lies outside")?;
        let mut duals = normals.clone();
        small::solve_lower(factor_view(&mut factor, n).as_ref(), duals.as_mut());
        draws
            .iter_mut()
            .enumerate()
            .for_each(|(k, draws)| draws.push((dot(normals.col_as_slice(k), point), duals.col(k).norm_l2())));
    }
    let least = |euclidean: bool| {
        let of = |draws: &[(f64, f64)]| {
            halfspace_expansion(
                &draws.iter().map(|draw| (draw.0, if euclidean { 1.0 } else { draw.1 })).collect::<Vec<_>>(),
            )
        };
        let halves = draws.iter().map(|draws| (of(&draws[..EXPANSION_DRAWS]), of(&draws[EXPANSION_DRAWS..])));
        halves.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(f64::NAN, |halves| halves.1)
    };
    let error = (10.0 / EXPANSION_DRAWS as f64).sqrt();
    Ok(Readings::of([("ψ √λ₁", least(true) * Body::widest_spread(&points), error), ("ψ", least(false), error)]))
}

/// Runs hit-and-run until the halfspace test alone passes, and then asks how far the draws really are from the law.
fn stopping(family: Family, start: Start, job: Job) -> Result<Readings, Failure> {
    let (body, (runs, chains, ess)) = (Body::usual(family, job.size)?, STOPPING);
    let (walk, points) = ((factory("hit-and-run").bind)(&body.target)?, body.draws(4000, job.seed)?);
    let (exact, limit): (Vec<_>, _) =
        (points.iter().map(|point| body.statistics(point)).collect(), Halfspaces::limit(ess));
    let starts = if start == Start::Corner { vec![body.corner()?] } else { points };
    let mut runner = Runner::new(&body, &*walk, job);
    let mut stop = |run: usize| {
        let (mut chains, mut record) =
            (runner.chains(starts.iter().cycle().skip(run * chains).take(chains)), Record::new(chains));
        runner.extend(&mut chains, &mut record)?;
        loop {
            let halfspaces =
                Halfspaces::from_pilot(exact[0].len(), chains.len() * record.length(), job.seed, |k, out| {
                    record.fill(k, out)
                });
            runner.extend(&mut chains, &mut record)?;
            if halfspaces.distance(chains.len(), record.length(), |chain, draw, k| record.draws[chain][draw][k])
                <= limit
            {
                return Ok(distance(&record.draws.concat(), &exact) / limit);
            }
        }
    };
    let misses: Result<Vec<_>, Spent> = (0..runs).map(&mut stop).collect();
    let readings = misses.map(|misses| {
        let (mean, early) =
            (misses.iter().sum::<f64>() / runs as f64, misses.iter().filter(|&&miss| miss > 1.0).count());
        Readings::of([
            ("true distance over the limit", mean, 0.0),
            ("share of early stops", early as f64 / runs as f64, 0.0),
        ])
    });
    Ok(runner.close(readings))
}

/// How far each true vertex or half-edge is from the nearest one that was learned, as a share of its length.
fn learning(family: Family, job: Job) -> Result<Readings, Failure> {
    let (n, mut errors) = (LEARNED_DIMENSION, Vec::new());
    let body = Body::usual(family, n)?;
    let scale = n as f64 + (n as f64).sqrt();
    let truth = match family {
        Family::Simplex => Mat::from_fn(n + 1, n, |k, j| scale * (f64::from(k == j) - 1.0 / (n + 1) as f64)),
        _ => Mat::identity(n, n),
    };
    for seed in (0..LEARNING_TRIALS).map(|trial| job.seed ^ (job.size as u64 + trial) << 20) {
        // Both methods whiten first, so a skewed image would be learned exactly as well.
        let draws = body.draws(job.size, seed)?;
        let points = Mat::from_fn(job.size, n, |t, j| draws[t][j]);
        let found = match family {
            Family::Simplex => isotrope_learn::simplex(points.as_ref(), seed),
            _ => isotrope_learn::parallelepiped(points.as_ref(), seed).map(|found| found.half_edges),
        };
        let Some(found) = found else { return Ok(Readings::default()) };
        for row in truth.row_iter() {
            let misses = found.row_iter().flat_map(|own| [(own - row).norm_l2(), (own + row).norm_l2()]);
            errors.push(misses.fold(f64::INFINITY, f64::min) / row.norm_l2());
        }
    }
    Ok(Readings::of([("relative error", (dot(&errors, &errors) / errors.len() as f64).sqrt(), 0.1)]))
}

pub fn tables(scale: &Scale) -> Vec<Table> {
    let budget = scale.pick([4e9, 5e10, 2e11]);
    let crossings = TALK.map(|name| {
        let (walk, sweep) = (factory(name), Sweep::Dimension(Family::Simplex));
        let own = Series::new(format!("{name} | conductance"), sweep.sizes(scale), move |job| crossing(walk, job));
        let bound =
            sweep.mixing_bound(name).and_then(|steps| Bound::lower("1/√steps", move |n| (steps.at)(n).powf(-0.5)));
        Line::new(
            [name, "simplex"],
            Series { walk: Some(name), family: Some(Family::Simplex), budget, ..own },
            "conductance",
            bound,
        )
    });
    let expansions = [Family::Cube, Family::Simplex, Family::Random].into_iter().flat_map(|family| {
        let own =
            Series::new(format!("expansion | {}", family.name()), ("n", scale.dimensions([23, 64, 128])), move |job| {
                expansion(family, job)
            });
        let own = Arc::new(Series { family: Some(family), ..own });
        [
            Line::new([family.name(), "Euclidean"], own.clone(), "ψ √λ₁", Bound::lower("1, if KLS holds", |_| 1.0)),
            Line::new(
                [family.name(), "Hessian metric"],
                own,
                "ψ",
                Bound::lower("1/√m", move |n| family.facets(n).powf(-0.5)),
            ),
        ]
    });
    let mixing = |row: &str, walk: &str, sweep: Sweep, how| {
        Line::new([row, &sweep.name()], series(scale, factory(walk), sweep, how), "steps", sweep.mixing_bound(walk))
    };
    let centroid = [Family::Cube, Family::Simplex].into_iter().flat_map(|family| {
        let starts = [("centroid", Start::Centroid), ("warm start", Start::Warm), ("corner", Start::Corner)];
        starts.map(|(row, start)| mixing(row, "ball", Sweep::Dimension(family), (start, Step::Tuned)))
    });
    let repeated = ["geodesic", "geodesic-lee-sidford", "dikin", "lee-sidford"]
        .map(|walk| mixing(walk, walk, Sweep::Facets(Family::Repeated), (Start::Exact, Step::Tuned)));
    let mut stops = Vec::new();
    for family in [Family::Simplex, Family::Skinny] {
        for (start, words) in [(Start::Exact, "spread starts"), (Start::Corner, "one corner")] {
            let (column, sizes) =
                (format!("{}, {words}", family.name()), ("n", ladder(8, scale.pick([8, 32, 64]), 2.0)));
            let own = Series::new(format!("stopping | {column}"), sizes, move |job| stopping(family, start, job));
            let own = Arc::new(Series { walk: Some("hit-and-run"), family: Some(family), budget: 2.0 * budget, ..own });
            stops.extend(
                ["true distance over the limit", "share of early stops"]
                    .map(|quantity| Line::new([quantity, &column], own.clone(), quantity, None)),
            );
        }
    }
    let learned = [(Family::Simplex, "simplex"), (Family::Cube, "parallelepiped")].map(|(family, name)| {
        let sizes = ("points", ladder(2000, scale.pick([16_000, 256_000, 512_000]), 2.0));
        let own = Series {
            family: Some(family),
            ..Series::new(format!("learning | {name}"), sizes, move |job| learning(family, job))
        };
        Line::new([name, "n = 8"], own, "relative error", Bound::upper("1/√points", |points| points.powf(-0.5)))
    });
    vec![
        Table::new("conductance", "The conductance of halfspaces", Layout::List, crossings),
        Table::new("kls", "The least expansion of a halfspace", Layout::List, expansions),
        Table::new("centroid", "The ball walk from the centroid", Layout::List, centroid),
        Table::new("stopping", "When the halfspace test alone stops hit-and-run", Layout::Values, stops),
        Table::new("weighted", "Lee and Sidford's metric: steps per effective sample", Layout::List, repeated),
        Table::new("learning", "Learning a polytope from uniform points", Layout::List, learned),
    ]
}
