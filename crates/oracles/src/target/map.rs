//! The linear map from a walk's coordinates to the rows of a cursor.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{Lanes, SparseRows, dense};

/// Rows that are multiplied together when directions are encoded. Smaller bands skip more zeros.
const BAND: usize = 96;

/// A sparse matrix, and the row of the cursor at which its rows start.
pub(super) type Section<'a> = (usize, &'a SparseRows);

#[derive(Debug)]
pub(super) enum Map {
    Dense(DenseMap),
    /// Diagonal blocks, one under another, each padded.
    Diagonal {
        scales: Lanes,
        dimension: usize,
    },
}

#[derive(Debug)]
pub(super) struct DenseMap {
    pub columns: Lanes,
    length: usize,
    /// For each column, the whole blocks of rows outside which it is zero.
    pub column_spans: Vec<Range<usize>>,
    /// For each band of rows, the columns outside which it is zero.
    band_spans: Vec<Range<usize>>,
}

impl DenseMap {
    pub fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.columns, self.length, self.column_spans.len())
    }
}

impl Map {
    /// The sections and, from row `frame` on, the identity, all times `stretch`. The first `unit` rows are scaled to
    /// length 1, and their former lengths come with the map.
    pub fn dense(
        sections: &[Section<'_>],
        frame: usize,
        stretch: MatRef<'_, f64>,
        (unit, length): (usize, usize),
    ) -> (Self, Vec<f64>) {
        let dimension = stretch.ncols();
        let mut columns = Lanes::filled(length * dimension, 0.0);
        let mut matrix = MatMut::from_column_major_slice_mut(&mut columns, length, dimension);
        matrix.rb_mut().subrows_mut(frame, dimension).copy_from(stretch);
        for &(first, rows) in sections {
            matrix
                .rb_mut()
                .subrows_mut(first, rows.rows())
                .copy_from(dense::product(rows.to_matrix().as_ref(), stretch));
        }
        let mut lengths = vec![0.0; unit];
        for column in columns.chunks_exact(length.max(1)) {
            lengths.iter_mut().zip(column).for_each(|(square, a)| *square += a * a);
        }
        lengths.iter_mut().for_each(|length| *length = length.sqrt().max(f64::MIN_POSITIVE));
        for column in columns.chunks_exact_mut(length.max(1)) {
            column.iter_mut().zip(&lengths).for_each(|(a, length)| *a /= length);
        }
        let matrix = MatRef::from_column_major_slice(&columns, length, dimension);
        let column_span = |j| {
            let span = dense::column_support(matrix.subcols(j, 1).transpose());
            span.start / Lanes::BLOCK * Lanes::BLOCK..Lanes::padded(span.end)
        };
        let band_span = |first| dense::column_support(matrix.subrows(first, BAND.min(length - first)));
        let column_spans = (0..dimension).map(column_span).collect();
        let band_spans = (0..length).step_by(BAND).map(band_span).collect();
        (Self::Dense(DenseMap { columns, length, column_spans, band_spans }), lengths)
    }

    /// The same for a diagonal `stretch`, if the frame comes first and every other section is empty or diagonal.
    pub fn diagonal(
        sections: &[Section<'_>],
        stretch: &[f64],
        (unit, length): (usize, usize),
    ) -> Option<(Self, Vec<f64>)> {
        let mut scales = (!stretch.is_empty()).then(|| Lanes::filled(length, 0.0))?;
        scales.iter_mut().zip(stretch).for_each(|(scale, stretch)| *scale = stretch.signum());
        for &(first, rows) in sections.iter().filter(|section| section.1.rows() > 0) {
            let own = rows.diagonal().filter(|_| unit == stretch.len())?;
            scales[first..].iter_mut().zip(own.iter().zip(stretch)).for_each(|(scale, (a, b))| *scale = a * b);
        }
        Some((Self::Diagonal { scales, dimension: stretch.len() }, stretch.iter().map(|scale| scale.abs()).collect()))
    }

    /// Maps directions that lie end to end.
    pub fn encode(&self, directions: &[f64], encoded: &mut [f64]) {
        match self {
            Self::Dense(map) => {
                let (matrix, count) = (map.matrix(), encoded.len() / map.length.max(1));
                let directions =
                    MatRef::from_column_major_slice(&directions[..matrix.ncols() * count], matrix.ncols(), count);
                let mut encoded = MatMut::from_column_major_slice_mut(encoded, map.length, count);
                for (first, span) in (0..map.length).step_by(BAND).zip(&map.band_spans) {
                    let band = first..map.length.min(first + BAND);
                    let rows = matrix.get(band.clone(), span.clone());
                    dense::multiply(encoded.rb_mut().get_mut(band, ..), rows, directions.get(span.clone(), ..));
                }
            }
            Self::Diagonal { scales, dimension } => {
                let block = Lanes::padded(*dimension);
                for (direction, encoded) in directions.chunks(*dimension).zip(encoded.chunks_mut(scales.len())) {
                    for (scales, encoded) in scales.chunks(block).zip(encoded.chunks_mut(block)) {
                        encoded.iter_mut().zip(scales.iter().zip(direction)).for_each(|(out, (a, d))| *out = a * d);
                    }
                }
            }
        }
    }

    /// Writes the gradient of `Σ weights[i] * row i` over some `rows`.
    pub fn gather(&self, rows: Range<usize>, weights: &[f64], gradient: &mut [f64]) {
        match self {
            Self::Dense(map) => {
                dense::apply_into(gradient, map.matrix().get(rows.clone(), ..).transpose(), &weights[rows])
            }
            Self::Diagonal { scales, dimension } => {
                let block = Lanes::padded(*dimension);
                gradient.fill(0.0);
                for first in (rows.start / block * block..rows.end).step_by(block) {
                    let own = first.max(rows.start)..rows.end.min(first + block);
                    let terms = scales[own.clone()].iter().zip(&weights[own.clone()]);
                    gradient
                        .iter_mut()
                        .skip(own.start - first)
                        .zip(terms)
                        .for_each(|(sum, (a, weight))| *sum += a * weight);
                }
            }
        }
    }

    /// The same, and encodes it too. Gives its squared length.
    pub fn lift(&self, rows: Range<usize>, weights: &[f64], gradient: &mut [f64], encoded: &mut [f64]) -> f64 {
        self.gather(rows, weights, gradient);
        self.encode(gradient, encoded);
        dot(gradient, gradient)
    }

    /// The work of encoding one direction of a batch.
    pub fn work(&self) -> u64 {
        match self {
            Self::Dense(map) => map.columns.len() as u64 / 6,
            Self::Diagonal { scales, .. } => 2 * scales.len() as u64,
        }
    }

    pub fn to_matrix(&self) -> Mat<f64> {
        match self {
            Self::Dense(map) => map.matrix().to_owned(),
            Self::Diagonal { scales, dimension } => {
                Mat::from_fn(scales.len(), *dimension, |i, j| f64::from(i % Lanes::padded(*dimension) == j) * scales[i])
            }
        }
    }
}
