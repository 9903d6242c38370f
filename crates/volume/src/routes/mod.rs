//! The routes from a known mass to the wanted law.

mod arcs;
mod balls;
mod cooling;
mod pace;
mod tempering;
mod tilting;

use isotrope_oracles::{Control, Law, Target, Transform};
use isotrope_walks::{Chain, Memory, WalkError};

use crate::entrance::{Entrance, Shape};
use crate::meter::Meter;
use crate::{Method, Settings};

/// Moves between two refreshes of a cursor.
const REFRESH: u64 = 256;
/// The work of `balls` grows with the square of its doublings. With up to so many it beats cooling.
const FEW_DOUBLINGS: usize = 3;

/// A sequence of laws, cut into legs. All have the rows of one target, in round coordinates `y`.
pub(crate) trait Route: Send + Sync {
    /// Starts a chain in so many steps, and gives the logarithm of an unbiased estimate of the first law's mass.
    fn enter(&self, steps: u64, chain: &mut Chain, meter: &mut Meter<'_>) -> Result<f64, WalkError>;

    /// The memory that a chain starts with.
    fn memory(&self) -> Memory;

    fn legs(&self) -> usize;

    /// Takes two chains along one leg in so many steps, and gives the logarithms of the weights that they gather.
    fn travel(
        &self,
        leg: usize,
        steps: u64,
        chains: &mut [Chain; 2],
        meter: &mut Meter<'_>,
    ) -> Result<[f64; 2], WalkError>;
}

pub(crate) fn is_uniform(law: &Law) -> bool {
    law.function.is_none() && law.powers.exponents.is_empty() && !law.factors.iter().any(|factor| factor.has_weight())
}

type Laid = (Method, Box<dyn Route>);

/// The method that serves the law, given the one that was asked for, and its route. `None` if no walk mixes on the way.
pub(crate) fn lay(
    law: Law,
    transform: Transform,
    &Settings { method, seed, .. }: &Settings,
    control: &Control<'_>,
) -> Result<Option<Laid>, WalkError> {
    if [Method::Auto, Method::Tilting].contains(&method)
        && let Some(route) = tilting::Tilting::new(&law, &transform)
    {
        return Ok(Some((Method::Tilting, Box::new(route))));
    }
    let by_balls = match method {
        Method::Balls if !is_uniform(&law) => return Err(method.refusal("the uniform density")),
        Method::Tilting => {
            return Err(method.refusal(&format!(
                "a Gaussian in up to {} dimensions, with independent constraints that do not squeeze it too hard",
                tilting::MOST_DIMENSIONS
            )));
        }
        Method::Auto if is_uniform(&law) && !law.pieces.is_empty() => {
            let (n, target) = (law.dimension(), Target::new(&law, transform.clone()));
            Entrance::fit(Shape::Ball, &target, seed, control)?.doublings(n, (n as f64).sqrt()) <= FEW_DOUBLINGS
        }
        _ => method == Method::Balls,
    };
    Ok(if by_balls {
        balls::Balls::new(law, transform, seed, control)?.map(|route| (Method::Balls, Box::new(route) as _))
    } else if is_uniform(&law) && law.pieces.is_empty() {
        Some((Method::GaussianCooling, Box::new(arcs::Arcs::new(&law, transform, seed, control)?)))
    } else {
        tempering::Tempering::new(law, transform, seed, control)?
            .map(|route| (Method::GaussianCooling, Box::new(route) as _))
    })
}
