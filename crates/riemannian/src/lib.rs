//! Sampling along the geodesics of a barrier's metric, and the geometry under it.
//!
//! | Item | What it is |
//! | --- | --- |
//! | [`Metric`], [`BarrierMetric`] | A Riemannian metric; that of any target's barriers, plain or weighted |
//! | [`Collocation`] | An ODE solver of any even order, which can be used alone |
//! | [`Manifold`] | The exponential map, transport, curvature, Jacobi fields, the one-step density |
//! | [`GeodesicWalk`], [`EulerMaruyama`] | Two discretizations of Brownian motion on the manifold |
//! | [`Parameters`] | The seven numbers of the geodesic walk's mixing theorem |
//! | [`Rhmc`] | Constrained Riemannian HMC, which stays sparse |
//!
//! ```
//! use isotrope_oracles::{Target, families};
//! use isotrope_riemannian::{BarrierMetric, Manifold, Weighting};
//!
//! // In the triangle, around the point (0.2, 0.3).
//! let triangle = Target::around(&families::simplex(2).into(), &[0.2, 0.3]);
//! let metric = BarrierMetric::new(&triangle, Weighting::Dikin);
//! let end = Manifold::new(&metric).exponential(&[0.0, 0.0], &[0.25, -0.1])?;
//! assert!((0.2 + end.point[0] - 0.552_221_294_8).abs() < 1e-9);
//! # Ok::<(), isotrope_riemannian::OdeError>(())
//! ```

mod anderson;
mod barrier_metric;
mod collocation;
mod flow;
mod manifold;
mod metric;
mod parameters;
mod rhmc;
mod walks;

pub use barrier_metric::BarrierMetric;
pub use collocation::{Collocation, OdeError, Steps};
pub use isotrope_walks::parts::Weighting;
pub use manifold::{Manifold, Motion};
pub use metric::{Metric, factor_view};
pub use parameters::{Parameters, Spread};
pub use rhmc::{Rhmc, TooDense};
pub use walks::{EulerMaruyama, GeodesicWalk};
