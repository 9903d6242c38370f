//! The curved and star-shaped bodies. [`Region`](crate::Region) places them among a problem's variables.

mod ball;
mod lp_ball;
mod psd_cone;
mod union;

pub use ball::Ball;
pub(crate) use lp_ball::LpBall;
pub(crate) use psd_cone::PsdCone;
pub(crate) use union::Union;
