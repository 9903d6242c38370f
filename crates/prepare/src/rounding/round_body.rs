//! The uniform law on an invertible image of a body that is isotropic by its symmetry, such as an ellipsoid.

use isotrope_oracles::{Affine, Density, Factor, Law, Outline, Piece, Problem, Transform};

/// The law in the body's own coordinates, measured from its centre.
pub(super) struct RoundBody<'a> {
    pub law: Law,
    pub transform: Transform,
    /// From the user's variables to the body's coordinates.
    pub map: &'a Affine,
    pub outline: Outline,
}

impl<'a> RoundBody<'a> {
    pub fn of(problem: &'a Problem) -> Option<Self> {
        let ([Piece { map, body }], Density::Uniform) = (problem.region().pieces(), problem.density()) else {
            return None;
        };
        let n = problem.polytope().variables();
        let outline = body
            .outline()
            .filter(|outline| outline.isotropic && body.dimension() == n && problem.polytope().is_free())?;
        let mut law = Law::independent(vec![Factor::FREE; n]);
        let centred = Affine { offset: outline.centre.clone(), ..Affine::identity(n) };
        law.pieces.push(Piece { map: centred, body: body.clone() });
        Some(Self { law, transform: Transform::uniform(vec![0.0; n], outline.spread), map, outline })
    }
}
