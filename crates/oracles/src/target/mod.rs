//! A law as a walk sees it.
//!
//! Every part of a law reads linear functions of the point `y`: a wall its row, a body its own coordinates, a density
//! its arguments. A cursor holds all those values, and not `y`. A direction is *encoded* as their rates of change, so
//! a move is one pass over the cursor, whatever the law is made of.
//!
//! The rows of a cursor are the law's forms, its coordinates (the *frame*, which fixes the point) and the bases of its
//! powers, all scaled to unit length. The coordinates of each body and of the function follow in padded sections.

mod direction;
mod energy;
mod flight;
mod map;
mod variants;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub use direction::{Axes, Direction};
use faer::Mat;
pub use flight::{Flight, MOST_GRAM_ROWS};
use isotrope_linalg_kernels::passes::{Factors, Walls, add_scaled};
use isotrope_linalg_kernels::{Lanes, SparseAxes};
use map::Map;
use serde::{Deserialize, Serialize};

use crate::{Affine, Body, Factor, FunctionOracle, Law, Region, Stretch, Transform};

/// The work of a pass that is not in its loop: the reductions, and the wait for their result.
const PASS_OVERHEAD: u64 = 100;
/// Where a power is singular, its own base marks the boundary to full relative precision. The walls stand back by
/// this share, so that their rounding error does not get there first.
const WALL_RETREAT: f64 = 1e-10;
/// A base this small beside its value at the origin is known better than the frame could tell it.
const SMALL_BASE: f64 = 1e-6;

/// A point in the form that makes the next move cheap: the values of all of a [`Target`]'s rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor(pub Lanes);

/// A body with its place in a cursor.
#[derive(Clone, Debug)]
pub struct Placed {
    /// The body.
    pub body: Arc<dyn Body>,
    /// The rows that hold its coordinates.
    pub rows: Range<usize>,
    /// Its part of the bodies' scratch memory.
    scratch: Range<usize>,
}

/// The parts of a chain's scratch memory.
struct Scratch<'a> {
    /// As long as a cursor.
    row: &'a mut [f64],
    /// As long as a cursor.
    weights: &'a mut [f64],
    /// One number for each coordinate.
    point: &'a mut [f64],
    bodies: &'a mut [f64],
}

/// A [`Law`] in the coordinates of a [`Transform`], whose origin must lie inside. Clones share their matrices.
#[derive(Clone, Debug)]
pub struct Target {
    map: Arc<Map>,
    /// The cursor at the origin.
    offsets: Lanes,
    lower: Lanes,
    upper: Lanes,
    precisions: Lanes,
    slopes: Lanes,
    /// The whole blocks of rows outside which there is no Gaussian or exponential weight.
    weighted: Range<usize>,
    frame: Range<usize>,
    /// Of the rows that follow the frame.
    exponents: Vec<f64>,
    singular: bool,
    pieces: Vec<Placed>,
    function: Option<(Range<usize>, Arc<FunctionOracle>)>,
    /// What the law's density has been raised to.
    power: f64,
    /// What the forms, the coordinates and the bases have been divided by.
    lengths: Vec<f64>,
    origin: Vec<f64>,
    inverse: Arc<Stretch>,
    sparse_axes: Option<Arc<SparseAxes>>,
    gram: Arc<OnceLock<Lanes>>,
    reciprocals: Arc<OnceLock<Lanes>>,
}

impl Target {
    /// Lays out the law in the transform's coordinates.
    pub fn new(law: &Law, Transform { origin, matrix, inverse }: Transform) -> Self {
        let frame = law.forms.rows()..law.factors.len();
        let unit = frame.end + law.powers.exponents.len();
        let mut length = Lanes::padded(unit);
        let mut place = |map: &Affine| {
            let first = length;
            length += Lanes::padded(map.offset.len());
            first..first + map.offset.len()
        };
        let (mut pieces, mut affine) = (Vec::<Placed>::new(), vec![(frame.end, &law.powers.bases)]);
        for piece in &law.pieces {
            let (rows, used) = (place(&piece.map), pieces.last().map_or(0, |last| last.scratch.end));
            affine.push((rows.start, &piece.map));
            let scratch = used..used + Lanes::padded(piece.body.scratch_length());
            pieces.push(Placed { body: piece.body.clone(), rows, scratch });
        }
        let function = law.function.as_ref().map(|(map, oracle)| {
            let rows = place(map);
            affine.push((rows.start, map));
            (rows, oracle.clone())
        });

        let sections: Vec<_> =
            affine.iter().map(|&(first, map)| (first, &map.matrix)).chain([(0, &law.forms)]).collect();
        let diagonal = if let Stretch::Diagonal(scales) = &matrix {
            Map::diagonal(&sections, scales, (unit, length))
        } else {
            None
        };
        let (map, lengths) = diagonal
            .unwrap_or_else(|| Map::dense(&sections, frame.start, matrix.into_matrix().as_ref(), (unit, length)));
        let mut offsets = Lanes::filled(length, 0.0);
        for (first, map) in affine {
            map.apply_into(&origin, &mut offsets[first..]);
        }
        offsets.iter_mut().zip(&lengths).for_each(|(offset, length)| *offset /= length);

        let singular = law.powers.are_singular();
        let shifts = law.forms.apply(&origin).into_iter().chain(origin.iter().copied());
        let factors: Vec<_> = (law.factors.iter().zip(shifts.zip(&lengths)))
            .map(|(factor, (shift, &length))| factor.substitute(shift, length))
            .chain(std::iter::repeat_n(Factor::between(0.0, f64::INFINITY), unit - frame.end))
            .chain(std::iter::repeat_n(Factor::FREE, length - unit))
            .collect();
        let column = |of: &dyn Fn(&Factor) -> f64| Lanes::from_slice(&factors.iter().map(of).collect::<Vec<_>>(), 0.0);
        let retreat = if singular { 1.0 + WALL_RETREAT } else { 1.0 };
        let first_weighted = factors.iter().position(Factor::has_weight).unwrap_or(0);
        let last_weighted = factors.iter().rposition(Factor::has_weight).map_or(0, |last| last + 1);
        Self {
            lower: column(&|factor| retreat * factor.limits.0),
            upper: column(&|factor| retreat * factor.limits.1),
            precisions: column(&|factor| factor.precision),
            slopes: column(&|factor| factor.slope),
            weighted: first_weighted / Lanes::BLOCK * Lanes::BLOCK..Lanes::padded(last_weighted),
            exponents: law.powers.exponents.clone(),
            sparse_axes: None,
            gram: Arc::default(),
            reciprocals: Arc::default(),
            power: 1.0,
            map: Arc::new(map),
            offsets,
            frame,
            singular,
            pieces,
            function,
            lengths,
            origin,
            inverse: Arc::new(inverse),
        }
    }

    /// The uniform law on a region that has an interior, where `y` is the distance from a `point` inside.
    pub fn around(region: &Region, point: &[f64]) -> Self {
        Self::new(&Law::uniform_on(region), Transform::uniform(point.into(), 1.0))
    }

    /// The number of coordinates.
    #[inline]
    pub fn dimension(&self) -> usize {
        self.frame.len()
    }

    /// The length of a cursor and of an encoded direction: a multiple of [`Lanes::BLOCK`].
    #[inline]
    pub fn length(&self) -> usize {
        self.offsets.len()
    }

    /// The numbers of scratch memory that a chain needs for queries. They start as zeros, and must be left alone
    /// between queries.
    pub fn scratch_length(&self) -> usize {
        2 * self.length() + Lanes::padded(self.dimension()) + self.pieces.last().map_or(0, |last| last.scratch.end)
    }

    #[inline]
    fn split<'a>(&self, scratch: &'a mut [f64]) -> Scratch<'a> {
        let (row, rest) = scratch.split_at_mut(self.length());
        let (weights, rest) = rest.split_at_mut(self.length());
        let (point, bodies) = rest.split_at_mut(Lanes::padded(self.dimension()));
        Scratch { row, weights, point: &mut point[..self.dimension()], bodies }
    }

    /// A cursor at the point `y`.
    pub fn cursor(&self, point: &[f64]) -> Cursor {
        let mut values = Lanes::filled(self.length(), 0.0);
        self.place(point, &mut values);
        Cursor(values)
    }

    /// Writes the row values at the point `y`.
    pub fn place(&self, point: &[f64], values: &mut [f64]) {
        self.encode(point, values);
        add_scaled(values, 1.0, &self.offsets);
    }

    /// The row values at the origin.
    pub fn offsets(&self) -> &[f64] {
        &self.offsets
    }

    /// The rows that fix the point.
    pub fn frame(&self) -> Range<usize> {
        self.frame.clone()
    }

    /// Writes the point `y` that has the row `values`.
    pub fn locate(&self, values: &[f64], point: &mut [f64], scratch: &mut [f64]) {
        let (moves, lengths) = (self.split(scratch).point, &self.lengths[self.frame()]);
        moves
            .iter_mut()
            .zip(values[self.frame()].iter().zip(lengths))
            .for_each(|(moved, (value, length))| *moved = value * length);
        self.inverse.apply_into(moves, point);
    }

    /// The point `y` of a cursor.
    pub fn point(&self, cursor: &Cursor) -> Vec<f64> {
        self.point_of(self.readout(cursor))
    }

    /// The point `y` with the given readout.
    pub fn point_of(&self, readout: &[f64]) -> Vec<f64> {
        let moves = readout.iter().zip(&self.lengths[self.frame.clone()]).map(|(value, length)| value * length);
        self.inverse.apply(&moves.collect::<Vec<_>>())
    }

    /// The matrix that gives the point `y` from a readout.
    pub fn readout_matrix(&self) -> Mat<f64> {
        let (scales, inverse) = (self.readout_units().1, Stretch::clone(&self.inverse).into_matrix());
        Mat::from_fn(
            inverse.nrows(),
            scales.len(),
            |i, j| if j < inverse.ncols() { inverse[(i, j)] * scales[j] } else { 0.0 },
        )
    }

    /// Numbers that cost nothing to read and fix the point: the frame, and after it the bases if a power is singular.
    #[inline]
    pub fn readout<'a>(&self, cursor: &'a Cursor) -> &'a [f64] {
        &cursor.0[self.readout_rows()]
    }

    #[inline]
    fn readout_rows(&self) -> Range<usize> {
        self.frame.start..if self.singular { self.lengths.len() } else { self.frame.end }
    }

    /// `(origin, scales)`: the law's coordinates are `origin + scales * readout`, and its bases `scales * readout`.
    pub fn readout_units(&self) -> (&[f64], &[f64]) {
        (&self.origin, &self.lengths[self.readout_rows()])
    }

    /// Clears the rounding error that moves have left in a cursor.
    pub fn refresh(&self, cursor: &mut Cursor) {
        let mut fresh = self.cursor(&self.point(cursor));
        for row in self.powers().0.filter(|&row| cursor.0[row] < SMALL_BASE * self.offsets[row]) {
            fresh.0[row] = cursor.0[row];
        }
        *cursor = fresh;
    }

    /// Encodes directions that lie end to end. A batch is much cheaper than one at a time.
    #[inline]
    pub fn encode(&self, directions: &[f64], encoded: &mut [f64]) {
        self.map.encode(directions, encoded);
    }

    /// The work of drawing and encoding one direction of a batch.
    pub fn direction_work(&self) -> u64 {
        10 * self.dimension() as u64 + self.map.work()
    }

    /// The work of one pass over a cursor.
    #[inline]
    pub fn pass_work(&self) -> u64 {
        self.length() as u64 + PASS_OVERHEAD
    }

    /// The matrix that encodes a direction.
    pub fn to_matrix(&self) -> Mat<f64> {
        self.map.to_matrix()
    }

    /// The limits of all rows.
    #[inline]
    pub fn walls(&self) -> Walls<'_> {
        Walls { lower: &self.lower, upper: &self.upper }
    }

    /// The rows that have a finite limit.
    pub fn wall_rows(&self) -> Vec<usize> {
        (0..self.length()).filter(|&i| self.lower[i].is_finite() || self.upper[i].is_finite()).collect()
    }

    /// The walls as `{normals * y <= limits}`, with normals of unit length.
    pub fn facets(&self) -> (Mat<f64>, Vec<f64>) {
        let sides = |i: usize| {
            [(-1.0, self.lower[i]), (1.0, self.upper[i])]
                .map(|(sign, limit)| (i, sign, sign * (limit - self.offsets[i])))
        };
        let (rows, facets): (_, Vec<_>) =
            (self.to_matrix(), (0..self.length()).flat_map(sides).filter(|facet| facet.2.is_finite()).collect());
        let normals = Mat::from_fn(facets.len(), self.dimension(), |i, j| facets[i].1 * rows[(facets[i].0, j)]);
        (normals, facets.iter().map(|facet| facet.2).collect())
    }

    /// The Gaussian and exponential weights of all rows, and the whole blocks of rows outside which there are none.
    #[inline]
    pub fn factors(&self) -> (Factors<'_>, Range<usize>) {
        (Factors { precisions: &self.precisions, slopes: &self.slopes }, self.weighted.clone())
    }

    /// The rows that are the bases of powers, and their exponents.
    #[inline]
    pub fn powers(&self) -> (Range<usize>, &[f64]) {
        (self.frame.end..self.lengths.len(), &self.exponents)
    }

    /// The bodies.
    #[inline]
    pub fn pieces(&self) -> &[Placed] {
        &self.pieces
    }

    /// Whether the density is constant.
    #[inline]
    pub fn is_uniform(&self) -> bool {
        self.weighted.is_empty() && self.is_quadratic()
    }

    /// Whether walls alone make the law: it is uniform on a polytope.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.is_uniform() && self.pieces.is_empty()
    }

    /// Whether the density is constant, exponential or Gaussian.
    #[inline]
    pub fn is_quadratic(&self) -> bool {
        self.exponents.is_empty() && !self.has_function()
    }

    /// Whether a function oracle is part of the density.
    #[inline]
    pub fn has_function(&self) -> bool {
        self.function.is_some()
    }

    /// Whether the density grows without limit toward some face.
    #[inline]
    pub fn is_singular(&self) -> bool {
        self.singular
    }

    /// Whether the gradient of the density is known.
    pub fn has_gradient(&self) -> bool {
        self.function.as_ref().is_none_or(|function| function.1.has_gradient())
    }

    /// Whether the set is convex, and not only star-shaped.
    pub fn is_convex(&self) -> bool {
        self.pieces.iter().all(|piece| piece.body.is_convex())
    }

    /// Whether every body has a barrier.
    pub fn has_barriers(&self) -> bool {
        self.pieces.iter().all(|piece| piece.body.as_barrier().is_some())
    }

    /// Whether every body knows its chords.
    pub fn has_chords(&self) -> bool {
        self.pieces.iter().all(|piece| piece.body.as_chords().is_some())
    }

    /// Whether every body knows its reflections.
    pub fn has_reflections(&self) -> bool {
        self.pieces.iter().all(|piece| piece.body.as_reflection().is_some())
    }
}
