//! The mixing of every walk in the registry, against the dimension `n` and the facets `m`.

use std::sync::Arc;

use isotrope_walks::{Fit, WalkFactory};

use super::bodies::{Body, Family};
use super::chains::{NEAR, Runner};
use super::plan::{Bound, Failure, Job, Layout, Line, Readings, Scale, Series, Table, ladder};

/// The walks of the talk's table.
pub const TALK: [&str; 4] = ["ball", "hit-and-run", "dikin", "geodesic"];
/// The dimension in which the facets are varied.
const FIXED_DIMENSION: usize = 8;
const EXACT_DRAWS: usize = 2000;
/// The counted work of a cell at each level: for the steps per sample in the talk's table and its question, for the talk's walks
/// elsewhere, and for the others. A core does 2e9 to 1e10 in a second.
const BUDGETS: [[f64; 3]; 3] = [[1.5e10, 5e11, 1.5e12], [2e9, 3e10, 5e10], [2e9, 1e10, 1e10]];

/// `m^a n^b`, with its name.
type Order = (&'static str, f64, f64);

/// The proved bounds on the steps to mix and on the cost of a step. Matrices are multiplied the plain way, so ω is 3.
fn orders(walk: &str) -> (Option<Order>, Order) {
    const MN2: Order = ("mn²", 1.0, 2.0);
    match walk {
        "ball" | "hit-and-run" => (Some(("n³", 0.0, 3.0)), ("mn", 1.0, 1.0)),
        "grid" => (Some(("n^8", 0.0, 8.0)), ("mn", 1.0, 1.0)),
        "dikin" => (Some(("mn", 1.0, 1.0)), MN2),
        "geodesic" => (Some(("mn^0.75", 1.0, 0.75)), MN2),
        "vaidya" => (Some(("√m n^1.5", 0.5, 1.5)), MN2),
        "john" => (Some(("n^2.5", 0.0, 2.5)), MN2),
        "lee-sidford" => (Some(("n²", 0.0, 2.0)), MN2),
        "euler-maruyama" | "geodesic-lee-sidford" | "rhmc" => (None, MN2),
        _ => (None, ("mn", 1.0, 1.0)),
    }
}

/// A family, and which of its two sizes varies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sweep {
    Dimension(Family),
    Facets(Family),
}

impl Sweep {
    const ALL: [Self; 7] = [
        Self::Dimension(Family::Cube),
        Self::Dimension(Family::Simplex),
        Self::Dimension(Family::Random),
        Self::Dimension(Family::Skinny),
        Self::Dimension(Family::Rounded),
        Self::Facets(Family::Random),
        Self::Facets(Family::Repeated),
    ];
    const TALK: [Self; 3] =
        [Self::Dimension(Family::Cube), Self::Dimension(Family::Simplex), Self::Facets(Family::Repeated)];

    pub fn name(self) -> String {
        match self {
            Self::Dimension(family) => format!("{}, in n", family.name()),
            Self::Facets(family) => format!("{}, in m", family.name()),
        }
    }

    /// The family, `n` and `m` at a size.
    pub fn shape(self, size: f64) -> (Family, f64, f64) {
        match self {
            Self::Dimension(family) => (family, size, family.facets(size)),
            Self::Facets(family) => (family, FIXED_DIMENSION as f64, size),
        }
    }

    pub fn body(self, size: usize) -> Result<Body, Failure> {
        let (family, n, m) = self.shape(size as f64);
        Body::new(family, n as usize, m as usize)
    }

    pub fn sizes(self, scale: &Scale) -> (&'static str, Vec<usize>) {
        match self {
            Self::Dimension(_) => ("n", scale.dimensions([32, 128, 128])),
            Self::Facets(_) => ("m", ladder(4 * FIXED_DIMENSION, scale.pick([256, 1024, 1024]), 2.0)),
        }
    }

    fn bound(self, order: Option<Order>) -> Option<Bound> {
        let (formula, a, b) = order?;
        Bound::upper(formula, move |size| {
            let (_, n, m) = self.shape(size);
            m.powf(a) * n.powf(b)
        })
    }

    pub fn mixing_bound(self, walk: &str) -> Option<Bound> {
        self.bound(orders(walk).0)
    }
}

/// Where the chains start, which also decides what is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// From the exact law, for the steps per effective sample.
    Exact,
    /// From the half in which the first coordinate is larger.
    Warm,
    Corner,
    Centroid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Tuned,
    Theory,
}

pub fn factory(name: &str) -> WalkFactory {
    *isotrope::registry().factories().iter().find(|factory| factory.name == name).expect("a registered walk")
}

fn measure(walk: WalkFactory, sweep: Sweep, (start, step): (Start, Step), job: Job) -> Result<Readings, Failure> {
    let body = sweep.body(job.size)?;
    if (walk.fit)(&body.target) == Fit::Unable {
        return Ok(Readings::default());
    }
    let (bound, exact) =
        ((walk.bind)(&body.target)?, body.draws(if start == Start::Exact { 64 } else { EXACT_DRAWS }, job.seed)?);
    let starts = match start {
        Start::Exact => Vec::new(),
        Start::Warm => {
            let mut heights: Vec<_> = exact.iter().map(|point| body.statistics(point)[1]).collect();
            heights.sort_by(f64::total_cmp);
            exact.iter().filter(|point| body.statistics(point)[1] >= heights[heights.len() / 2]).cloned().collect()
        }
        Start::Corner => vec![body.corner()?],
        Start::Centroid => vec![vec![0.0; body.dimension()]],
    };
    let mut runner = Runner::new(&body, &*bound, job);
    let tuned = if step == Step::Tuned { runner.tune(&exact) } else { Ok(()) };
    let readings = tuned.and_then(|()| {
        if start == Start::Exact { runner.steps_per_sample(&exact) } else { runner.steps_to_mix(&starts, &exact) }
    });
    Ok(runner.close(readings))
}

pub fn series(scale: &Scale, walk: WalkFactory, sweep: Sweep, how: (Start, Step)) -> Arc<Series> {
    let headline = Sweep::TALK.contains(&sweep) && how == (Start::Exact, Step::Tuned);
    let weighted = sweep == Sweep::Facets(Family::Repeated) && walk.name.ends_with("lee-sidford");
    let tier = match TALK.contains(&walk.name) {
        true => usize::from(!headline),
        false if headline && weighted => scale.pick([2, 1, 0]),
        false => 2,
    };
    // With the usual budget this one would not finish its first cell.
    let costly = walk.name == "geodesic-lee-sidford" && how.1 == Step::Tuned;
    let id = format!("{} | {} | {:?} start | {:?} step", walk.name, sweep.name(), how.0, how.1).to_lowercase();
    let series = Series::new(id, sweep.sizes(scale), move |job| measure(walk, sweep, how, job));
    Arc::new(Series {
        walk: Some(walk.name),
        family: Some(sweep.shape(0.0).0),
        budget: scale.pick(BUDGETS[tier]) * if tier == 2 && costly { scale.pick([1.0, 1.0, 12.0]) } else { 1.0 },
        ..series
    })
}

pub fn tables(scale: &Scale) -> Vec<Table> {
    let walks: Vec<_> =
        if scale.every_walk { isotrope::registry().factories().into() } else { TALK.map(factory).into() };
    let sweeps: &[Sweep] = if scale.every_family { &Sweep::ALL } else { &Sweep::TALK };
    let probe = Body::usual(Family::Cube, FIXED_DIMENSION).expect("a cube");
    let has_step = |walk: &WalkFactory| {
        (walk.fit)(&probe.target) != Fit::Unable
            && (walk.bind)(&probe.target).is_ok_and(|walk| walk.first_step_size().is_some())
    };
    let lines = |walks: &[WalkFactory], sweeps: &[Sweep], how: (Start, Step), quantity: &'static str| -> Vec<_> {
        let line = |walk: WalkFactory, sweep: Sweep| {
            let (mixing, cost) = orders(walk.name);
            let bound = sweep.bound(if quantity == "steps" {
                mixing
            } else {
                Some(cost).filter(|_| !quantity.starts_with("oracle"))
            });
            Line::new([walk.name, &sweep.name()], series(scale, walk, sweep, how), quantity, bound)
        };
        let stepped = walks.iter().filter(|walk| how.1 == Step::Tuned || has_step(walk));
        stepped.flat_map(|&walk| sweeps.iter().map(move |&sweep| line(walk, sweep))).collect()
    };
    let (talk, usual) = (TALK.map(factory), (Start::Exact, Step::Tuned));
    let mut tables = vec![
        Table::new(
            "talk",
            "The talk's walks: steps per effective sample",
            Layout::List,
            lines(&talk, &Sweep::TALK, usual, "steps"),
        ),
        Table::new(
            "talk-cost",
            "The talk's walks: the time of a step",
            Layout::List,
            lines(&talk, &Sweep::TALK, usual, "nanoseconds per step"),
        ),
    ];
    for (start, slug, what) in [
        (Start::Exact, "sample", "Steps per effective sample".into()),
        (Start::Warm, "warm", format!("Steps from a warm start to the distance {NEAR}")),
        (Start::Corner, "corner", format!("Steps from a corner to the distance {NEAR}")),
    ] {
        for (step, rule) in [(Step::Tuned, "tuned"), (Step::Theory, "theory")] {
            let (slug, title) = (format!("{slug}-{rule}"), format!("{what}, {rule} step"));
            tables.push(Table::new(&slug, &title, Layout::Matrix, lines(&walks, sweeps, (start, step), "steps")));
        }
    }
    tables.push(Table::new(
        "cost",
        "The time of a step",
        Layout::Matrix,
        lines(&walks, sweeps, usual, "nanoseconds per step"),
    ));
    tables.push(Table::new(
        "work",
        "The counted work of a step",
        Layout::Matrix,
        lines(&walks, sweeps, usual, "work per step"),
    ));
    tables.push(Table::new(
        "calls",
        "Oracle calls per step",
        Layout::Values,
        lines(&walks, &Sweep::TALK[1..2], usual, "oracle calls per step"),
    ));
    tables
}
