//! A set and a density together, in coordinates on the set's affine hull.

use std::sync::Arc;

use isotrope_linalg_kernels::SparseRows;
use serde::{Deserialize, Serialize};

use crate::{Affine, FunctionOracle, Piece, Region};

/// What a law asks of one linear form with the value `t`: limits, and the weight `exp(-precision t² / 2 - slope t)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Factor {
    /// `(lower, upper)`; either may be infinite.
    pub limits: (f64, f64),
    /// Not negative.
    pub precision: f64,
    /// Any number.
    pub slope: f64,
}

impl Factor {
    /// No limit and no weight.
    pub const FREE: Self = Self::between(f64::NEG_INFINITY, f64::INFINITY);

    /// Limits alone.
    pub const fn between(lower: f64, upper: f64) -> Self {
        Self { limits: (lower, upper), precision: 0.0, slope: 0.0 }
    }

    /// A Gaussian weight alone.
    pub fn gaussian(mean: f64, sd: f64) -> Self {
        Self { precision: sd.powi(-2), slope: -mean * sd.powi(-2), ..Self::FREE }
    }

    /// Both factors.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let limits = (self.limits.0.max(other.limits.0), self.limits.1.min(other.limits.1));
        Self { limits, precision: self.precision + other.precision, slope: self.slope + other.slope }
    }

    /// The same factor on `s`, where `t = shift + scale * s` and `scale` is not zero.
    #[must_use]
    pub fn substitute(self, shift: f64, scale: f64) -> Self {
        let (from, to) = ((self.limits.0 - shift) / scale, (self.limits.1 - shift) / scale);
        let (precision, slope) = (self.precision * scale * scale, (self.slope + self.precision * shift) * scale);
        Self { limits: if scale > 0.0 { (from, to) } else { (to, from) }, precision, slope }
    }

    /// Whether either limit is finite.
    pub fn has_wall(&self) -> bool {
        self.limits.0.is_finite() || self.limits.1.is_finite()
    }

    /// Whether the weight is not constant.
    pub fn has_weight(&self) -> bool {
        self.precision != 0.0 || self.slope != 0.0
    }
}

/// The weight `∏ base[k]^exponents[k]`, where all bases are positive.
#[derive(Clone, Debug, PartialEq)]
pub struct Powers {
    /// The bases as functions of the coordinates.
    pub bases: Affine,
    /// Each is above -1.
    pub exponents: Vec<f64>,
}

impl Powers {
    /// Whether the weight grows without limit toward some face.
    pub(crate) fn are_singular(&self) -> bool {
        self.exponents.iter().any(|&exponent| exponent < 0.0)
    }
}

/// A law on a set with an interior: the product of all its parts, as a function of the coordinates `z`.
#[derive(Clone, Debug)]
pub struct Law {
    /// Linear forms of the coordinates.
    pub forms: SparseRows,
    /// One for each form, and then one for each coordinate.
    pub factors: Vec<Factor>,
    /// The Dirichlet part.
    pub powers: Powers,
    /// Bodies that hold every point.
    pub pieces: Vec<Piece>,
    /// The weight `exp(-f(map(z)))`.
    pub function: Option<(Affine, Arc<FunctionOracle>)>,
}

impl Law {
    /// The law with one factor on each coordinate, and nothing else.
    pub fn independent(factors: Vec<Factor>) -> Self {
        let none = SparseRows::new(factors.len());
        let powers = Powers { bases: Affine { matrix: none.clone(), offset: Vec::new() }, exponents: Vec::new() };
        Self { forms: none, factors, powers, pieces: Vec::new(), function: None }
    }

    /// The uniform law on a region that has an interior, in the region's own variables.
    pub fn uniform_on(region: &Region) -> Self {
        let (polytope, factor) = (region.polytope(), |&(lower, upper): &(f64, f64)| Factor::between(lower, upper));
        let factors = polytope.row_limits().iter().chain(polytope.bounds()).map(factor).collect();
        let free = Self::independent(vec![Factor::FREE; region.dimension()]);
        Self { forms: polytope.matrix().clone(), factors, pieces: region.pieces().into(), ..free }
    }

    /// Adds a factor on the form `Σ coefficient * z[column]`.
    pub fn add_form(&mut self, terms: impl IntoIterator<Item = (usize, f64)>, factor: Factor) {
        self.factors.insert(self.forms.rows(), factor);
        self.forms.push(terms);
    }

    /// Adds a factor on each value of `map`.
    pub fn add_forms(&mut self, map: &Affine, factor: impl Fn(usize) -> Factor) {
        for (i, (row, &offset)) in map.matrix.iter().zip(&map.offset).enumerate().filter(|row| !row.1.0.is_empty()) {
            self.add_form(row.iter().copied(), factor(i).substitute(offset, 1.0));
        }
    }

    /// The same law in the coordinates that `change` maps to the present ones, one to one.
    #[must_use]
    pub fn after(&self, change: &Affine) -> Self {
        let mut law = Self::independent(vec![Factor::FREE; self.dimension()]);
        let rows = self
            .linear_rows()
            .select(&(0..self.factors.len()).collect::<Vec<_>>(), &(0..self.dimension()).collect::<Vec<_>>());
        let values = Affine { matrix: rows, offset: vec![0.0; self.factors.len()] }.after(change);
        for ((row, &offset), factor) in values.matrix.iter().zip(&values.offset).zip(&self.factors) {
            if *factor != Factor::FREE && !row.is_empty() {
                law.add_form(row.iter().copied(), factor.substitute(offset, 1.0));
            }
        }
        Self {
            powers: Powers { bases: self.powers.bases.after(change), exponents: self.powers.exponents.clone() },
            pieces: self.pieces.iter().map(|piece| piece.after(change)).collect(),
            function: self.function.as_ref().map(|(map, oracle)| (map.after(change), oracle.clone())),
            ..law
        }
    }

    /// The number of coordinates.
    pub fn dimension(&self) -> usize {
        self.forms.columns()
    }

    /// Whether a body or a function is part of it, so that only sampling can tell its shape.
    pub fn is_opaque(&self) -> bool {
        !self.pieces.is_empty() || self.function.is_some()
    }

    /// The forms, the coordinates and the bases of the powers, as rows.
    pub fn linear_rows(&self) -> SparseRows {
        let mut rows = self.forms.clone();
        (0..self.dimension()).for_each(|k| rows.push([(k, 1.0)]));
        self.powers.bases.matrix.iter().for_each(|row| rows.push(row.iter().copied()));
        rows
    }
}
