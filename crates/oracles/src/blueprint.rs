//! Problems as plain data, to be stored or sent. These types are part of the stored formats: add variants at the end,
//! and change nothing else without a migration.

use std::sync::Arc;

use faer::Mat;
use serde::{Deserialize, Serialize};

use crate::bodies::{Ball, LpBall, PsdCone, Union};
use crate::{
    Affine, Body, Density, FunctionOracle, Gaussian, Objective, Origin, Piece, Polytope, Problem, ProblemError, Pull,
    Region,
};

/// A body as plain data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Blueprint {
    /// Code, which has to be given again.
    Closure,
    /// A Euclidean ball.
    Ball {
        /// The number of coordinates.
        dimension: usize,
        /// Its radius.
        radius: f64,
    },
    /// The unit ball of a norm.
    LpBall {
        /// The number of coordinates.
        dimension: usize,
        /// The norm.
        p: f64,
    },
    /// The positive semidefinite matrices of this order.
    PsdCone(usize),
    /// The points of any member.
    Union(Vec<RegionBlueprint>),
    /// A V-polytope or a zonotope.
    Hull(HullBlueprint),
}

/// A hull around the origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HullBlueprint {
    /// One in each row.
    #[serde(with = "isotrope_linalg_kernels::stored_matrix")]
    pub generators: Mat<f64>,
    /// So many of the first are points, and the others rays. `None` if all are half-edges.
    pub points: Option<usize>,
    /// As in its [`Outline`](crate::Outline).
    pub spread: f64,
    /// Likewise.
    pub radius: f64,
}

/// A [`Region`] as plain data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegionBlueprint {
    polytope: Polytope,
    pieces: Vec<(Affine, Blueprint)>,
    pulls: Vec<Pull>,
    enclosed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum DensityBlueprint {
    Uniform,
    Exponential(Vec<f64>),
    Gaussian(Gaussian),
    Dirichlet(Vec<f64>),
    Function,
}

/// A [`Problem`] as plain data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProblemBlueprint {
    region: RegionBlueprint,
    density: DensityBlueprint,
    objective: Option<Objective>,
    origin: Origin,
    notices: Vec<String>,
}

/// The parts of a problem that are code.
#[derive(Clone, Debug, Default)]
pub struct Closures {
    /// In the order in which they were intersected or united.
    pub bodies: Vec<Arc<dyn Body>>,
    /// That of the density.
    pub function: Option<Arc<FunctionOracle>>,
}

/// Builds the hulls, which a later crate implements.
type HullMaker = fn(HullBlueprint) -> Arc<dyn Body>;

fn missing_closure() -> ProblemError {
    ProblemError::invalid("the problem has an oracle, whose code cannot be stored")
}

impl From<&Region> for RegionBlueprint {
    fn from(Region { polytope, pieces, pulls, enclosed }: &Region) -> Self {
        let pieces = pieces.iter().map(|piece| (piece.map.clone(), piece.body.blueprint())).collect();
        Self { polytope: polytope.clone(), pieces, pulls: pulls.clone(), enclosed: *enclosed }
    }
}

impl RegionBlueprint {
    fn build(self, hull: HullMaker, closures: &mut std::vec::IntoIter<Arc<dyn Body>>) -> Result<Region, ProblemError> {
        let mut pieces = Vec::new();
        for (map, blueprint) in self.pieces {
            let body: Arc<dyn Body> = match blueprint {
                Blueprint::Closure => closures.next().ok_or_else(missing_closure)?,
                Blueprint::Ball { dimension, radius } => Arc::new(Ball { dimension, radius }),
                Blueprint::LpBall { dimension, p } => Arc::new(LpBall { dimension, p }),
                Blueprint::PsdCone(order) => Arc::new(PsdCone(order)),
                Blueprint::Union(members) => {
                    let members = members.into_iter().map(|member| member.build(hull, closures));
                    Arc::new(Union::new(members.collect::<Result<_, _>>()?))
                }
                Blueprint::Hull(blueprint) => hull(blueprint),
            };
            ProblemError::check_count("the dimension of a stored body", body.dimension(), map.offset.len())?;
            pieces.push(Piece { map, body });
        }
        Ok(Region { polytope: self.polytope, pieces, pulls: self.pulls, enclosed: self.enclosed })
    }

    fn has_closures(&self) -> bool {
        self.pieces.iter().any(|piece| match &piece.1 {
            Blueprint::Union(members) => members.iter().any(Self::has_closures),
            blueprint => *blueprint == Blueprint::Closure,
        })
    }
}

impl From<&Problem> for ProblemBlueprint {
    fn from(Problem { region, density, objective, origin, notices }: &Problem) -> Self {
        let density = match density {
            Density::Uniform => DensityBlueprint::Uniform,
            Density::Exponential(rate) => DensityBlueprint::Exponential(rate.clone()),
            Density::Gaussian(gaussian) => DensityBlueprint::Gaussian(gaussian.clone()),
            Density::Dirichlet(alpha) => DensityBlueprint::Dirichlet(alpha.clone()),
            Density::Function(_) => DensityBlueprint::Function,
        };
        Self { region: region.into(), density, objective: objective.clone(), origin: *origin, notices: notices.clone() }
    }
}

impl ProblemBlueprint {
    /// The problem again.
    pub fn build(self, hull: HullMaker, closures: Closures) -> Result<Problem, ProblemError> {
        let Self { region, density, objective, origin, notices } = self;
        let density = match density {
            DensityBlueprint::Uniform => Density::Uniform,
            DensityBlueprint::Exponential(rate) => Density::Exponential(rate),
            DensityBlueprint::Gaussian(gaussian) => Density::Gaussian(gaussian),
            DensityBlueprint::Dirichlet(alpha) => Density::Dirichlet(alpha),
            DensityBlueprint::Function => Density::Function(closures.function.ok_or_else(missing_closure)?),
        };
        let region = region.build(hull, &mut closures.bodies.into_iter())?;
        Ok(Problem { region, density, objective, origin, notices })
    }

    /// Fails if it cannot be built without [`Closures`].
    pub fn check_whole(&self) -> Result<(), ProblemError> {
        let whole = !self.region.has_closures() && self.density != DensityBlueprint::Function;
        whole.then_some(()).ok_or_else(missing_closure)
    }

    /// Whether both have the same variables, set and density. Oracles are taken on trust.
    pub fn has_the_law_of(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.region.polytope, &other.region.polytope);
        (own.names(), own.bounds(), own.matrix(), own.row_limits())
            == (theirs.names(), theirs.bounds(), theirs.matrix(), theirs.row_limits())
            && (&self.region.pieces, &self.density) == (&other.region.pieces, &other.density)
    }
}
