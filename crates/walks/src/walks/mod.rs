//! The Euclidean walks and the Dikin walks, one to a file.

mod ball;
mod billiard;
mod bouncy;
mod coordinate;
mod dikin;
mod grid;
mod hit_and_run;
mod reflective_hmc;
mod sparse_coordinate;

pub use ball::BallWalk;
pub use billiard::Billiard;
pub use bouncy::Bouncy;
pub use coordinate::Coordinate;
pub use dikin::Dikin;
pub use grid::GridWalk;
pub use hit_and_run::HitAndRun;
pub use reflective_hmc::ReflectiveHmc;
pub use sparse_coordinate::SparseCoordinate;
