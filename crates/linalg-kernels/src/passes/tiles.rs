//! Products with a matrix that every step uses again.
//!
//! A general routine packs its operands on each call, which on matrices of a few thousand numbers costs more than the
//! product. These keep a tile of the result in registers, and read the matrix where it lies.

use pulp::{Arch, Simd, WithSimd};

use crate::Lanes;

/// The columns of a tile.
const WIDTH: usize = 4;

/// A matrix by columns, each of which is padded with zeros to a whole number of blocks.
#[derive(Clone, Copy, Debug)]
pub struct Padded<'a> {
    /// All columns, end to end.
    pub numbers: &'a [f64],
    /// The length of one, which must not be 0.
    pub rows: usize,
}

/// Adds `Σ weights[k] * column k * (column k)ᵀ` to the lower triangle of `out`, whose columns are padded like those of
/// `matrix`. It has `order` columns, and room for as many as it has rows. Entries just above the diagonal change too.
/// No weight may be negative.
#[inline]
pub fn add_weighted_gram(out: &mut [f64], order: usize, matrix: Padded<'_>, weights: &[f64], room: &mut [f64]) {
    Arch::new().dispatch(WeightedGram { out, order, matrix, weights, room });
}

/// Writes the squared length of each row of `matrix * lower⁻ᵀ`, for a lower triangular matrix with as many columns.
#[inline]
pub fn solved_lengths(out: &mut [f64], matrix: Padded<'_>, lower: Padded<'_>, room: &mut [f64]) {
    Arch::new().dispatch(SolvedLengths { out, matrix, lower, room });
}

/// The `room` that [`add_weighted_gram`] and [`solved_lengths`] need for a triangle of the given order: about as much
/// as stays in the first cache.
pub fn tile_room(order: usize) -> usize {
    (4 * Lanes::BLOCK * Lanes::padded(order)).max(4096)
}

/// Runs `$tile` on tiles that cover the vectors of `$range`, each `$height` high from `$first` on.
macro_rules! for_tiles {
    ($simd:ty, $range:expr, |$first:ident, $height:ident| $tile:block) => {
        let (mut $first, end) = ($range.start, $range.end);
        // A tile, a column of the matrix and one factor must fit in the registers.
        let tallest = if <$simd>::REGISTER_COUNT >= 32 { 4 } else { 3 };
        while $first < end {
            // A tile of one vector waits on its own sums, so a last one is avoided.
            let height = if end - $first == tallest + 1 { tallest - 1 } else { tallest.min(end - $first) };
            match height {
                1 => {
                    const $height: usize = 1;
                    $tile
                }
                2 => {
                    const $height: usize = 2;
                    $tile
                }
                3 => {
                    const $height: usize = 3;
                    $tile
                }
                _ => {
                    const $height: usize = 4;
                    $tile
                }
            }
            $first += height;
        }
    };
}

/// `tile[j] += column * factors[j]`.
#[inline(always)]
fn add_outer<S: Simd, const HEIGHT: usize>(
    simd: S,
    tile: &mut [[S::f64s; HEIGHT]; WIDTH],
    column: &[S::f64s],
    factors: &[f64],
) {
    let (column, factors) = (&column[..HEIGHT], &factors[..WIDTH]);
    for j in 0..WIDTH {
        for i in 0..HEIGHT {
            tile[j][i] = simd.mul_add_e_f64s(column[i], simd.splat_f64s(factors[j]), tile[j][i]);
        }
    }
}

pub(super) struct WeightedGram<'a> {
    pub out: &'a mut [f64],
    pub order: usize,
    pub matrix: Padded<'a>,
    pub weights: &'a [f64],
    pub room: &'a mut [f64],
}

impl WithSimd for WeightedGram<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { out, order, matrix: Padded { numbers, rows }, weights, room } = self;
        let (vectors, depth) = (rows / S::F64_LANES, tile_room(order) / rows);
        let out = S::as_mut_simd_f64s(out).0;
        for (numbers, weights) in numbers.chunks(depth * rows).zip(weights.chunks(depth)) {
            let scaled = &mut room[..numbers.len()];
            for ((scaled, column), weight) in scaled.chunks_exact_mut(rows).zip(numbers.chunks_exact(rows)).zip(weights)
            {
                let root = simd.splat_f64s(weight.sqrt());
                for (scaled, entry) in S::as_mut_simd_f64s(scaled).0.iter_mut().zip(S::as_simd_f64s(column).0) {
                    *scaled = simd.mul_f64s(root, *entry);
                }
            }
            for j in (0..order).step_by(WIDTH) {
                // Triangular rows, which a rounded polytope has many of, start with zeros.
                if scaled.chunks_exact(rows).all(|column| column[j..j + WIDTH] == [0.0; WIDTH]) {
                    continue;
                }
                for_tiles!(S, j / S::F64_LANES..order.div_ceil(S::F64_LANES), |first, HEIGHT| {
                    let mut tile = [[simd.splat_f64s(0.0); HEIGHT]; WIDTH];
                    for column in scaled.chunks_exact(rows) {
                        add_outer(simd, &mut tile, &S::as_simd_f64s(column).0[first..], &column[j..]);
                    }
                    for (k, sums) in tile.iter().enumerate() {
                        for (entry, sum) in out[(j + k) * vectors + first..][..HEIGHT].iter_mut().zip(sums) {
                            *entry = simd.add_f64s(*entry, *sum);
                        }
                    }
                });
            }
        }
    }
}

pub(super) struct SolvedLengths<'a> {
    pub out: &'a mut [f64],
    pub matrix: Padded<'a>,
    pub lower: Padded<'a>,
    pub room: &'a mut [f64],
}

impl WithSimd for SolvedLengths<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { out, matrix, lower, room } = self;
        let (vectors, order) = (matrix.rows / S::F64_LANES, matrix.numbers.len() / matrix.rows);
        let (out, given, room) =
            (S::as_mut_simd_f64s(out).0, S::as_simd_f64s(matrix.numbers).0, S::as_mut_simd_f64s(room).0);
        for_tiles!(S, 0..vectors, |first, HEIGHT| {
            let mut lengths = [simd.splat_f64s(0.0); HEIGHT];
            for j in (0..order).step_by(WIDTH) {
                // The room holds the solved columns, and the tile what they contribute to the next ones.
                let mut tile = [[simd.splat_f64s(0.0); HEIGHT]; WIDTH];
                for (solved, column) in
                    room[..j * HEIGHT].chunks_exact(HEIGHT).zip(lower.numbers.chunks_exact(lower.rows))
                {
                    add_outer(simd, &mut tile, solved, &column[j..]);
                }
                for k in (0..WIDTH).take_while(|k| j + k < order) {
                    let column = &lower.numbers[(j + k) * lower.rows + j..][..WIDTH];
                    let (pivot, given) =
                        (simd.splat_f64s(1.0 / column[k]), &given[(j + k) * vectors + first..][..HEIGHT]);
                    let solved = &mut room[(j + k) * HEIGHT..][..HEIGHT];
                    for i in 0..HEIGHT {
                        solved[i] = simd.mul_f64s(simd.sub_f64s(given[i], tile[k][i]), pivot);
                        lengths[i] = simd.mul_add_e_f64s(solved[i], solved[i], lengths[i]);
                    }
                    add_outer(simd, &mut tile, solved, column);
                }
            }
            out[first..][..HEIGHT].copy_from_slice(&lengths);
        });
    }
}
