//! The `body` of the native file.

use isotrope_hulls::{vertex_polytope, zonotope};
use isotrope_oracles::{MOST_VARIABLES, ProblemError, Region, families};
use serde::Deserialize;
use serde_json::Value;

use super::constraints::Constraints;
use super::object::{Kind, Object, dense};
use super::values::{Matrix, Number};
use crate::Fault;

const KINDS: [Kind; 12] = [
    (&["ball"], &["center", "radius", "dimension"]),
    (&["ellipsoid"], &["center", "matrix", "radii"]),
    (&["lp-ball"], &["p", "center", "radius", "dimension"]),
    (&["box"], &["lb", "ub", "dimension"]),
    (&["simplex"], &["dimension"]),
    (&["polytope", "h-polytope"], &["A_ub", "b_ub", "A_eq", "b_eq", "lb", "ub"]),
    (&["v-polytope", "hull"], &["vertices", "rays"]),
    (&["zonotope"], &["generators", "center"]),
    (&["spectrahedron"], &["constant", "matrices"]),
    (&["affine-image", "affine"], &["body", "matrix", "shift"]),
    (&["intersection"], &["bodies"]),
    (&["union"], &["bodies"]),
];

/// A body whose dimension may still depend on the rest of the file.
pub(super) struct StatedBody {
    object: Object,
    members: Vec<Self>,
}

impl StatedBody {
    pub fn new(path: String, value: Value) -> Result<Self, Fault> {
        let mut object = Object::new(path, value, &KINDS)?;
        let members = match (object.keys.remove("body"), object.keys.remove("bodies")) {
            (Some(body), _) => vec![Self::new(format!("{}.body", object.path), body)?],
            (_, Some(Value::Array(bodies))) => {
                let member = |(k, body)| Self::new(format!("{}.bodies[{k}]", object.path), body);
                bodies.into_iter().enumerate().map(member).collect::<Result<_, _>>()?
            }
            _ => Vec::new(),
        };
        match object.kind {
            "affine-image" if members.is_empty() => Err(object.fault("kind affine-image needs `body`")),
            "intersection" | "union" if members.is_empty() => Err(object.fault("`bodies` must list at least one body")),
            _ => Ok(Self { object, members }),
        }
    }

    /// The number of variables, if it tells.
    pub fn variables(&self) -> Result<Option<usize>, Fault> {
        let object = &self.object;
        let width =
            ["vertices", "generators", "A_ub", "A_eq"].iter().find_map(|key| object.shape(key)).map(|shape| shape[1]);
        let height = object.shape("matrix").map(|shape| shape[0]);
        let listed = object.length(&["center", "radii", "shift", "lb", "ub", "matrices"]);
        let mut found = object.optional("dimension")?.or(width).or(height).or(listed);
        for member in &self.members {
            found = found.or(member.variables()?);
        }
        if found.is_some_and(|n| n > MOST_VARIABLES) { Err(ProblemError::TooLarge.into()) } else { Ok(found) }
    }

    /// The body in `n` variables.
    pub fn build(&self, n: usize) -> Result<Region, Fault> {
        let object = &self.object;
        if let Some(own) = self.variables()?.filter(|&own| own != n) {
            return Err(object.fault(format!("it has {own} variables, where {n} are needed")));
        }
        let centre = || object.vector("center", n, Some(0.0), None);
        let around =
            |unit: Result<Region, ProblemError>, radii: &[f64]| centre().map(|centre| unit?.around(radii, &centre));
        let members = || self.members.iter().map(|member| member.build(n)).collect::<Result<Vec<_>, _>>();
        let region = match object.kind {
            "ball" | "lp-ball" => {
                let p = if object.kind == "ball" { 2.0 } else { object.required::<Number>("p")?.0 };
                let radii = vec![object.optional::<Number>("radius")?.map_or(1.0, |radius| radius.0); n];
                around(Region::lp_ball(n, p), &radii)?
            }
            "ellipsoid" if object.either("matrix", "radii")? => {
                Region::ellipsoid(&centre()?, object.matrix("matrix")?.as_ref())
            }
            "ellipsoid" => around(Region::ball(n), &object.vector("radii", n, None, None)?)?,
            "simplex" if n == 0 => Err(ProblemError::NoVariables),
            "simplex" => Ok(families::simplex(n).into()),
            "box" | "polytope" => {
                let constraints = Constraints::deserialize(&object.keys).map_err(|error| object.fault(error))?;
                Ok(constraints.into_polytope(n, None, &format!("{}.", object.path))?.into())
            }
            "v-polytope" => {
                let rays = object.optional_matrix("rays")?.filter(|rays| rays.nrows() > 0);
                vertex_polytope(object.matrix("vertices")?.as_ref(), rays.as_ref().map(|rays| rays.as_ref()))
            }
            "zonotope" => zonotope(&centre()?, object.matrix("generators")?.as_ref()),
            "spectrahedron" => {
                let matrices = object.required::<Vec<Matrix>>("matrices")?.into_iter().enumerate();
                let matrices = matrices.map(|(j, matrix)| dense(&format!("{}.matrices[{j}]", object.path), matrix));
                Region::spectrahedron(object.matrix("constant")?.as_ref(), &matrices.collect::<Result<Vec<_>, _>>()?)
            }
            "affine-image" => {
                let shift = object.vector("shift", n, Some(0.0), None)?;
                match object.optional_matrix("matrix")? {
                    Some(matrix) => self.members[0].build(matrix.ncols())?.image(matrix.as_ref(), &shift),
                    None => self.members[0].build(n)?.scaled(&vec![1.0; n], &shift),
                }
            }
            "union" => Region::union(members()?),
            _ => {
                let mut members = members()?;
                let first = members.remove(0);
                members.into_iter().try_fold(first, Region::intersection)
            }
        };
        region.map_err(|error| object.fault(error))
    }
}
