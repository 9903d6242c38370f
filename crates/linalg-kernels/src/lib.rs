//! The arithmetic under isotrope: SIMD passes, and dense and sparse factorizations over faer.
//!
//! Each SIMD loop is written once and runs as AVX-512, AVX2, NEON or scalar code, whichever the processor offers.
//! Parallel routines cut their work into blocks of a fixed size, so no result depends on the number of threads.
//!
//! ```
//! use isotrope_linalg_kernels::{Elimination, Inexact, Pivots, SparseRows};
//!
//! // The third equation is the sum of the first two, in decimal although not in binary.
//! let rows = SparseRows::from_dense(3, &[[0.1, 1.0, 0.0], [0.2, 0.0, 1.0], [0.3, 1.0, 1.0]]);
//! let elimination = Elimination { matrix: &rows, rhs: &[Inexact::ZERO; 3], scales: &[1.0; 3], first: &[false; 3] };
//! let echelon = elimination.run(Pivots::Stable, || Ok::<_, ()>(())).unwrap();
//! assert_eq!(echelon.free_columns().len(), 1);
//! ```

pub mod dense;
mod echelon;
mod ellipsoid;
mod inexact;
mod lanes;
mod normal;
mod parallel_rows;
pub mod passes;
mod quadrature;
mod saddle;
pub mod small;
mod sparse;
mod sparse_axes;
pub mod stored_matrix;
mod wide;

pub use echelon::{Echelon, Elimination, Leftover, Pivots};
pub use ellipsoid::Ellipsoid;
pub use inexact::Inexact;
pub use lanes::Lanes;
pub use normal::{NormalEquations, normal_equations};
pub use parallel_rows::{Multiple, parallel_rows};
pub use quadrature::gauss_legendre;
pub use saddle::{SaddleSolution, SaddleSolver, Sides};
pub use sparse::SparseRows;
pub use sparse_axes::{SparseAxes, SparseAxis};
pub use wide::Wide;

/// A fixed number in `[0.5, 1.5)` for each key, with no arithmetic relation to those of other keys.
pub fn generic_number(key: u64) -> f64 {
    let mixed = (0..3).fold(key, |bits, _| (bits ^ (bits >> 31)).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    0.5 + (mixed >> 11) as f64 / (1u64 << 53) as f64
}

/// Whether the system would grant room for so many more numbers. It touches none of them.
pub fn fit_in_memory(numbers: usize) -> bool {
    let mut room = Vec::<f64>::new();
    let granted = numbers < 1 << 22 || room.try_reserve_exact(numbers).is_ok();
    std::hint::black_box(room);
    granted
}
