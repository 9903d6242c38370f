//! A law that keeps its equations, and so stays as sparse as the problem that it came from.

use isotrope_linalg_kernels::SparseRows;

use crate::Factor;

/// The law `∏ factors[j](v[j])` on the solutions of `equations * v = 0`. The origin is strictly inside and central, and
/// every column can move by about 1 from there.
#[derive(Clone, Debug)]
pub struct ConstrainedLaw {
    /// They are independent.
    pub equations: SparseRows,
    /// One for each column.
    pub factors: Vec<Factor>,
    /// Further factors.
    pub powers: Vec<ColumnPower>,
}

/// The weight `(base + v[column])^exponent`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnPower {
    /// The column.
    pub column: usize,
    /// The base at the origin.
    pub base: f64,
    /// Positive.
    pub exponent: f64,
}
