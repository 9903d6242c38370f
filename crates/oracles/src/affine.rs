//! Affine maps, and a body that is reached through one.

use std::sync::Arc;

use isotrope_linalg_kernels::SparseRows;
use serde::{Deserialize, Serialize};

use crate::{Body, OracleError};

/// `x ↦ matrix * x + offset`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Affine {
    /// The linear part.
    pub matrix: SparseRows,
    /// The image of the origin.
    pub offset: Vec<f64>,
}

impl Affine {
    /// `x ↦ x`.
    pub fn identity(dimension: usize) -> Self {
        Self { matrix: SparseRows::from_diagonal(&vec![1.0; dimension]), offset: vec![0.0; dimension] }
    }

    /// The image of `x`.
    pub fn apply(&self, x: &[f64]) -> Vec<f64> {
        let mut image = vec![0.0; self.offset.len()];
        self.apply_into(x, &mut image);
        image
    }

    pub(crate) fn apply_into(&self, x: &[f64], image: &mut [f64]) {
        image.iter_mut().zip(&self.offset).enumerate().for_each(|(i, (u, offset))| *u = offset + self.matrix.dot(i, x));
    }

    /// The map that applies `first`, and then this one.
    #[must_use]
    pub fn after(&self, first: &Self) -> Self {
        Self { matrix: self.matrix.times(&first.matrix), offset: self.apply(&first.offset) }
    }
}

/// The points that `map` sends into `body`.
#[derive(Clone, Debug)]
pub struct Piece {
    /// To the body's own coordinates.
    pub map: Affine,
    /// The body.
    pub body: Arc<dyn Body>,
}

/// Two pieces are equal if they share one body.
impl PartialEq for Piece {
    fn eq(&self, other: &Self) -> bool {
        self.map == other.map && Arc::ptr_eq(&self.body, &other.body)
    }
}

impl Piece {
    /// The piece in the coordinates that `change` maps to the present ones.
    #[must_use]
    pub fn after(&self, change: &Affine) -> Self {
        Self { map: self.map.after(change), body: self.body.clone() }
    }

    /// The numbers of scratch memory that a query needs.
    pub fn scratch_length(&self) -> usize {
        2 * self.body.dimension() + self.body.scratch_length()
    }

    /// As [`Body::contains`].
    pub fn contains(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError> {
        let [image, _, own] = self.enter(x, scratch);
        self.body.contains(image, own)
    }

    /// As [`Body::separate`].
    pub fn separate(&self, x: &[f64], normal: &mut [f64], scratch: &mut [f64]) -> Result<Option<f64>, OracleError> {
        let [image, own_normal, own] = self.enter(x, scratch);
        let Some(depth) = self.body.separate(image, own_normal, own)? else { return Ok(None) };
        normal.fill(0.0);
        self.map.matrix.add_combination(own_normal, normal);
        Ok(Some(depth))
    }

    /// The image of `x`, room for a normal, and the body's own scratch memory.
    fn enter<'a>(&self, x: &[f64], scratch: &'a mut [f64]) -> [&'a mut [f64]; 3] {
        let (image, rest) = scratch.split_at_mut(self.body.dimension());
        let (normal, own) = rest.split_at_mut(image.len());
        self.map.apply_into(x, image);
        [image, normal, own]
    }
}
