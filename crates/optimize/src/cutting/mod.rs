//! Cutting planes: one loop that asks a separation oracle about the centre of what is left, and cuts.
//!
//! The four methods differ in how they hold what is left. Each can bound how far that reaches along a cut's normal,
//! which gives the gap of a convex function, and proves that no ball of a given radius fits.
//!
//! ```
//! use isotrope_optimize::cutting::{Reply, Search, search};
//! use isotrope_optimize::{Method, Settings, Status};
//!
//! // A point within 0.01 of (3, 4), in a square that is 200 wide.
//! let oracle = |x: &[f64], normal: &mut [f64]| {
//!     normal.copy_from_slice(&[x[0] - 3.0, x[1] - 4.0]);
//!     Ok(if normal[0].hypot(normal[1]) <= 0.01 { Reply::Found } else { Reply::Outside { depth: 0.0 } })
//! };
//! let settings = Settings { method: Method::Vaidya, ..Settings::default() };
//! let space = Search { dimension: 2, outer_radius: 100.0, inner_radius: 0.001 };
//! let solution = search(space, oracle, &settings, &Default::default())?;
//! assert!(solution.status == Status::Optimal && (solution.point[0] - 3.0).abs() <= 0.01);
//! # Ok::<(), isotrope_optimize::OptimizeError>(())
//! ```

mod centroid;
mod ellipsoid;
mod scene_oracle;
mod volumetric;

use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Control, OracleError};
pub(crate) use scene_oracle::run;

use crate::ledger::Ledger;
use crate::{Method, OptimizeError, Settings, Solution, Status, Stop};

/// What the oracle says about a point. It also writes a normal, except for `Found`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    /// The point is not in the set, all of whose points `y` have `normal · (y - x) <= -depth`.
    Outside {
        /// Not negative; 0 will do.
        depth: f64,
    },
    /// The point is in the set, and the normal is a subgradient of the objective. For a quasi-convex one, it is any normal
    /// of the set of better points.
    Inside {
        /// The objective.
        value: f64,
    },
    /// The point is in the set, and any such point will do.
    Found,
}

/// Where to search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    /// The number of coordinates.
    pub dimension: usize,
    /// `R`: only points with no coordinate larger than this in size count.
    pub outer_radius: f64,
    /// `r`: the search ends once no ball of this radius fits among the points that are feasible and better. It may be 0
    /// for a convex function on a set that is known to have an interior.
    pub inner_radius: f64,
}

/// What is left of the search space.
trait Remainder {
    /// The point to ask about.
    fn centre(&self) -> &[f64];

    /// A bound on `direction · (centre - y)` over what is left.
    fn reach(&self, direction: &[f64]) -> f64;

    /// Keeps at least the points with `normal · (y - centre) <= -depth`. False if precision has run out.
    fn cut(&mut self, normal: &[f64], depth: f64, control: &Control<'_>) -> Result<bool, Stop>;
}

/// Minimizes, or finds a point, with the cutting-plane method of the `settings`. `auto` is Vaidya's.
pub fn search(
    space: Search,
    oracle: impl FnMut(&[f64], &mut [f64]) -> Result<Reply, OracleError>,
    settings: &Settings,
    control: &Control<'_>,
) -> Result<Solution, OptimizeError> {
    let settings = &Settings {
        method: if settings.method == Method::Auto { Method::Vaidya } else { settings.method },
        ..*settings
    };
    settings.check()?;
    let Search { dimension, outer_radius, inner_radius } = space;
    if !(settings.method.cuts()
        && dimension > 0
        && outer_radius.is_finite()
        && (0.0..outer_radius).contains(&inner_radius))
    {
        return Err(OptimizeError::Unfit(
            "a search needs a cutting-plane method, a dimension, and radii with 0 <= r < R".into(),
        ));
    }
    let mut ledger = Ledger::new(settings, control);
    let ending = close_in(space, oracle, &mut ledger, Known::default());
    ledger.close(ending)
}

/// What is known besides the oracle's answers.
#[derive(Clone, Copy, Default)]
struct Known<'a> {
    /// The value at the origin, if either of the others is given.
    first: f64,
    /// An inexact cut may lose points that are better than the best by this share of the gain over the origin.
    cut_error: f64,
    /// The gradient of a linear objective, which gives a bound at infeasible points too.
    cost: Option<&'a [f64]>,
}

fn close_in(
    Search { dimension: n, outer_radius, inner_radius }: Search,
    mut oracle: impl FnMut(&[f64], &mut [f64]) -> Result<Reply, OracleError>,
    ledger: &mut Ledger<'_>,
    Known { first, cut_error, cost }: Known<'_>,
) -> Result<Status, Stop> {
    let (settings, control) = (ledger.settings, ledger.control);
    let mut left: Box<dyn Remainder> = match settings.method {
        Method::Ellipsoid => Box::new(ellipsoid::Enclosing::new(n, outer_radius)),
        Method::CuttingPlane => Box::new(centroid::Centroid::new(n, outer_radius, settings.seed)),
        method => Box::new(volumetric::Volumetric::new(n, outer_radius, method == Method::LeeSidfordWong)?),
    };
    // Several times what it takes to shrink every direction by forty digits.
    let most_cuts = 400 * (n + 1) * if settings.method == Method::Ellipsoid { n + 1 } else { 4 };
    let (mut normal, mut lower) = (vec![0.0; n], f64::NEG_INFINITY);
    for _ in 0..most_cuts {
        let point = left.centre().to_vec();
        normal.fill(0.0);
        let reply = if let Some(axis) = point.iter().position(|x| x.abs() > outer_radius) {
            normal[axis] = point[axis].signum();
            Reply::Outside { depth: point[axis].abs() - outer_radius }
        } else {
            ledger.solution.oracle_calls += 1;
            oracle(&point, &mut normal)?
        };
        let (value, depth) = match reply {
            Reply::Outside { depth } => (f64::NAN, depth),
            Reply::Inside { value } => {
                (value, if settings.quasi_convex { 0.0 } else { (value - ledger.best()).max(0.0) })
            }
            Reply::Found => (0.0, 0.0),
        };
        let length = if reply == Reply::Found { 0.0 } else { dot(&normal, &normal).sqrt() };
        let outside = matches!(reply, Reply::Outside { .. });
        if !(length.is_finite() && depth >= 0.0 && if outside { length > 0.0 } else { value.is_finite() }) {
            return Err(OracleError("the oracle gave a value, a depth or a normal that is of no use".into()).into());
        }
        ledger.visit(&point, value);
        // All feasible points that are better than the best lie in a slab of this width along the normal.
        let width = if length > 0.0 { left.reach(&normal) - depth } else { 0.0 };
        if !settings.quasi_convex && (!outside || width <= 0.0) {
            lower = lower.max(ledger.best() - width.max(0.0));
        } else if let Some(cost) = cost {
            lower = lower.max(first + dot(cost, &point) - left.reach(cost));
        }
        let blur = if cut_error > 0.0 { cut_error * (first - ledger.best()) } else { 0.0 };
        ledger.bound(lower.min(ledger.best()) - blur);
        ledger.iterate(&point, value)?;
        let found = ledger.best().is_finite();
        let thin = width <= 2.0 * inner_radius * length && (outside || settings.quasi_convex);
        if ledger.is_met() {
            return Ok(Status::Optimal);
        } else if thin || (found && ledger.best() - lower <= blur / 100.0) {
            return Ok(if found { Status::Approximate } else { Status::Infeasible });
        }
        normal.iter_mut().for_each(|entry| *entry /= length);
        if !left.cut(&normal, depth / length, control)? {
            break;
        }
    }
    Ok(Status::NotConverged)
}
