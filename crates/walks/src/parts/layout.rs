//! Cutting a chain's memory into parts.

use isotrope_linalg_kernels::Lanes;

use crate::Memory;

/// The lengths of the parts of some memory. Each part is padded, so that all are aligned for SIMD.
#[derive(Clone, Copy, Debug)]
pub struct Layout<const N: usize>([usize; N]);

impl<const N: usize> Layout<N> {
    /// Parts of at least these lengths.
    pub fn new(lengths: [usize; N]) -> Self {
        Self(lengths.map(Lanes::padded))
    }

    /// The length of all parts together.
    pub fn length(&self) -> usize {
        self.0.iter().sum()
    }

    /// Memory for all parts, filled with zeros.
    pub fn memory(&self) -> Memory {
        Memory { numbers: Lanes::filled(self.length(), 0.0), position: 0 }
    }

    /// The parts of `numbers`.
    #[inline(always)]
    pub fn split<'a>(&self, mut numbers: &'a mut [f64]) -> [&'a mut [f64]; N] {
        std::array::from_fn(|part| numbers.split_off_mut(..self.0[part]).unwrap_or_default())
    }
}
