//! A set in the user's variables: a polytope, cut by any number of curved or star-shaped bodies.

mod image;
mod shapes;

use std::sync::Arc;

pub use image::independent_rows;

use crate::bodies::Union;
use crate::{Affine, Body, OracleError, Piece, Polytope, ProblemError, Pull, Subject};

/// The points of a polytope that lie in every one of some pieces.
///
/// ```
/// use isotrope_oracles::{Region, families};
///
/// // A disc of radius 2 around (3, 0), and its part in the square [-1, 1]², which is the single point (1, 0).
/// let disc = Region::ball(2)?.scaled(&[2.0, 2.0], &[3.0, 0.0])?;
/// assert!(disc.contains(&[4.0, 1.0])?);
/// assert!(!disc.intersection(families::cube(2).into())?.contains(&[4.0, 1.0])?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub(crate) polytope: Polytope,
    pub(crate) pieces: Vec<Piece>,
    /// Where the pieces lie. All are flat if there is no piece.
    pub(crate) pulls: Vec<Pull>,
    pub(crate) enclosed: bool,
}

impl From<Polytope> for Region {
    fn from(polytope: Polytope) -> Self {
        Self { pulls: vec![Pull::default(); polytope.variables()], polytope, pieces: Vec::new(), enclosed: false }
    }
}

impl Region {
    /// A body in its own coordinates, which are named `x0`, `x1`, ...
    pub fn of(body: Arc<dyn Body>) -> Result<Self, ProblemError> {
        let (n, outline) = (body.dimension(), body.outline());
        let polytope = Polytope::free(n)?;
        let pulls = match &outline {
            Some(outline) => outline.centre.iter().map(|&mean| Pull::gaussian(mean, outline.spread)).collect(),
            None => vec![Pull::gaussian(0.0, 1.0); n],
        };
        let enclosed = outline.is_some_and(|outline| outline.radius.is_finite());
        Ok(Self { polytope, pieces: vec![Piece { map: Affine::identity(n), body }], pulls, enclosed })
    }

    /// The points that are in both. The variables keep the names that they have here.
    pub fn intersection(mut self, other: Self) -> Result<Self, ProblemError> {
        other.check_dimension("a set to intersect with", self.dimension())?;
        self.polytope.intersect(&other.polytope)?;
        self.pieces.extend(other.pieces);
        self.pulls.iter_mut().zip(other.pulls).for_each(|(pull, other)| *pull = pull.and(other));
        Ok(Self { enclosed: self.enclosed || other.enclosed, ..self })
    }

    /// The points that are in any member. The members must share an interior point, which makes the union
    /// star-shaped; sampling checks that.
    pub fn union(members: Vec<Self>) -> Result<Self, ProblemError> {
        let n = members.first().ok_or_else(|| ProblemError::invalid("a union needs at least one member"))?.dimension();
        members.iter().try_for_each(|member| member.check_dimension("a member of the union", n))?;
        let mut pulls = vec![Pull::default(); n];
        for member in &members {
            for ((pull, &own), &(lower, upper)) in pulls.iter_mut().zip(&member.pulls).zip(member.polytope.bounds()) {
                let interval =
                    (upper - lower).is_normal().then(|| Pull::gaussian(lower.midpoint(upper), upper - lower));
                *pull = pull.and(own).and(interval.unwrap_or_default());
            }
        }
        pulls.iter_mut().filter(|pull| pull.precision == 0.0).for_each(|pull| *pull = Pull::gaussian(0.0, 1.0));
        let boxed = |member: &Self| member.polytope.bounds().iter().all(|(lower, upper)| (upper - lower).is_finite());
        let enclosed = members.iter().all(|member| member.enclosed || boxed(member));
        Ok(Self { pulls, enclosed, ..Self::of(Arc::new(Union::new(members)))? })
    }

    fn check_dimension(&self, role: &str, expected: usize) -> Result<(), ProblemError> {
        ProblemError::check_count(&format!("the dimension of {role}"), self.dimension(), expected)
    }

    /// The number of variables.
    pub fn dimension(&self) -> usize {
        self.polytope.variables()
    }

    /// The variables and the linear constraints.
    pub fn polytope(&self) -> &Polytope {
        &self.polytope
    }

    /// The constraints that are not linear.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// For each variable, roughly where the pieces lie.
    pub fn pulls(&self) -> &[Pull] {
        &self.pulls
    }

    /// Whether the pieces alone are known to make the set bounded.
    pub fn is_enclosed(&self) -> bool {
        self.enclosed
    }

    /// Whether `x` meets every constraint exactly.
    ///
    /// # Panics
    /// If `x` has too few coordinates.
    pub fn contains(&self, x: &[f64]) -> Result<bool, OracleError> {
        self.holds(x, &mut vec![0.0; self.scratch_length()])
    }

    /// The same, but rows need only hold to the nine digits that draws keep them to.
    pub fn nearly_contains(&self, x: &[f64]) -> Result<bool, OracleError> {
        let largest = x.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
        let sizes: Vec<_> = x.iter().map(|x| x.abs() + 1e-3 * largest).collect();
        let mut inside = self.polytope.broken_constraint(x, &sizes).is_none();
        for piece in &self.pieces {
            inside = inside && piece.contains(x, &mut vec![0.0; piece.scratch_length()])?;
        }
        Ok(inside)
    }

    pub(crate) fn scratch_length(&self) -> usize {
        self.pieces.iter().map(Piece::scratch_length).sum()
    }

    pub(crate) fn work(&self) -> u64 {
        let entries = self.pieces.iter().map(|piece| piece.map.matrix.nonzeros()).sum::<usize>();
        let linear = 7 * (self.dimension() + self.polytope.matrix().nonzeros() + entries) as u64;
        linear + self.pieces.iter().map(|piece| piece.body.work()).sum::<u64>()
    }

    /// Each variable and row with its value at `x` and its limits.
    fn linear_values<'a>(&'a self, x: &'a [f64]) -> impl Iterator<Item = (Subject, f64, (f64, f64))> {
        let (polytope, bounds) = (&self.polytope, self.polytope.bounds().iter().enumerate());
        let rows = polytope.row_limits().iter().enumerate();
        (bounds.map(|(j, &limits)| (Subject::Variable(j), x[j], limits)))
            .chain(rows.map(|(i, &limits)| (Subject::Row(i), polytope.matrix().dot(i, x), limits)))
    }

    fn pieces_with<'a>(&'a self, mut scratch: &'a mut [f64]) -> impl Iterator<Item = (&'a Piece, &'a mut [f64])> {
        self.pieces
            .iter()
            .map(move |piece| (piece, scratch.split_off_mut(..piece.scratch_length()).unwrap_or_default()))
    }

    pub(crate) fn holds(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError> {
        let mut inside = self.linear_values(x).all(|(_, value, (lower, upper))| lower <= value && value <= upper);
        for (piece, scratch) in self.pieces_with(scratch) {
            inside = inside && piece.contains(x, scratch)?;
        }
        Ok(inside)
    }

    pub(crate) fn separate(
        &self,
        x: &[f64],
        normal: &mut [f64],
        scratch: &mut [f64],
    ) -> Result<Option<f64>, OracleError> {
        let broken = self.linear_values(x).find(|&(_, value, (lower, upper))| value <= lower || upper <= value);
        let Some((subject, value, (lower, upper))) = broken else {
            let mut pieces = self.pieces_with(scratch);
            return pieces.find_map(|(piece, scratch)| piece.separate(x, normal, scratch).transpose()).transpose();
        };
        let (sign, depth) = if value <= lower { (-1.0, lower - value) } else { (1.0, value - upper) };
        normal.fill(0.0);
        match subject {
            Subject::Variable(j) => normal[j] = sign,
            Subject::Row(i) => self.polytope.matrix().row(i).iter().for_each(|&(j, a)| normal[j] = sign * a),
        }
        Ok(Some(depth))
    }
}
