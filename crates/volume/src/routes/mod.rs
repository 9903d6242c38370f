//! The routes from an [`Entrance`] to the wanted law.

mod arcs;
mod balls;
mod cooling;
mod pace;
mod tempering;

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
    fn target(&self) -> &Target;

    fn entrance(&self) -> &Entrance;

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

/// The method that serves the law, given the one that was asked for.
pub(crate) fn choose(
    law: &Law,
    transform: &Transform,
    settings: &Settings,
    control: &Control<'_>,
) -> Result<Method, WalkError> {
    match settings.method {
        Method::Balls if !is_uniform(law) => Err(WalkError::BadSetting(
            "the method `balls` needs the uniform density; choose auto or gaussian-cooling".into(),
        )),
        Method::Auto if is_uniform(law) && !law.pieces.is_empty() && law.dimension() > 0 => {
            let (n, target) = (law.dimension(), Target::new(law, transform.clone()));
            let doublings =
                Entrance::fit(Shape::Ball, &target, settings.seed, control)?.doublings(n, (n as f64).sqrt());
            Ok(if doublings <= FEW_DOUBLINGS { Method::Balls } else { Method::GaussianCooling })
        }
        Method::Auto => Ok(Method::GaussianCooling),
        asked => Ok(asked),
    }
}

/// `None` if no walk mixes on the way.
pub(crate) fn lay(
    method: Method,
    law: Law,
    transform: Transform,
    seed: u64,
    control: &Control<'_>,
) -> Result<Option<Box<dyn Route>>, WalkError> {
    Ok(if method == Method::Balls {
        balls::Balls::new(law, transform, seed, control)?.map(|route| Box::new(route) as _)
    } else if is_uniform(&law) && law.pieces.is_empty() {
        Some(Box::new(arcs::Arcs::new(&law, transform, seed, control)?))
    } else {
        tempering::Tempering::new(law, transform, seed, control)?.map(|route| Box::new(route) as _)
    })
}
