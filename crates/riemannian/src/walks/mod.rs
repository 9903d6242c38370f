//! Two ways to take a step of Brownian motion on a manifold.

mod euler_maruyama;
mod geodesic;
mod station;

pub use euler_maruyama::EulerMaruyama;
pub use geodesic::GeodesicWalk;
