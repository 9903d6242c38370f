//! The separation oracle of a law's set.

use crate::{Law, OracleError, Piece};

/// Separates a point from the walls and bodies of a law.
pub struct Separator<'a> {
    law: &'a Law,
    normal: Vec<f64>,
    scratch: Vec<Vec<f64>>,
}

impl<'a> Separator<'a> {
    /// An oracle with its own scratch memory.
    pub fn new(law: &'a Law) -> Self {
        let scratch = law.pieces.iter().map(|piece: &Piece| vec![0.0; piece.scratch_length()]).collect();
        Self { law, normal: vec![0.0; law.dimension()], scratch }
    }

    /// Whether every body holds the point, perhaps on its boundary.
    pub fn bodies_hold(&mut self, point: &[f64]) -> Result<bool, OracleError> {
        let mut pieces = self.law.pieces.iter().zip(&mut self.scratch);
        pieces.try_fold(true, |all, (piece, scratch)| Ok(all && piece.contains(point, scratch)?))
    }

    /// The normal of the last cut.
    pub fn normal(&self) -> &[f64] {
        &self.normal
    }

    /// The depth of a cut, as in [`Body::separate`](crate::Body::separate), or `None` if the point is strictly inside.
    pub fn cut(&mut self, point: &[f64]) -> Result<Option<f64>, OracleError> {
        let forms = &self.law.forms;
        let values = forms.apply(point).into_iter().chain(point.iter().copied());
        for (i, (value, factor)) in values.zip(&self.law.factors).enumerate() {
            let (lower, upper) = factor.limits;
            let (sign, depth) = if value <= lower { (-1.0, lower - value) } else { (1.0, value - upper) };
            if depth >= 0.0 {
                self.normal.fill(0.0);
                match i.checked_sub(forms.rows()) {
                    Some(k) => self.normal[k] = sign,
                    None => forms.row(i).iter().for_each(|&(k, a)| self.normal[k] = sign * a),
                }
                return Ok(Some(depth));
            }
        }
        let mut pieces = self.law.pieces.iter().zip(&mut self.scratch);
        pieces.find_map(|(piece, scratch)| piece.separate(point, &mut self.normal, scratch).transpose()).transpose()
    }
}
