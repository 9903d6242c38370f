//! Storage that SIMD passes can read without a remainder loop or a split cache line.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C, align(64))]
struct Block([f64; Lanes::BLOCK]);

/// Aligned numbers, padded to a whole number of blocks. The padding is part of the slice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lanes(Vec<Block>);

impl Lanes {
    /// The numbers in a block: one vector of the widest instruction set.
    pub const BLOCK: usize = 8;

    /// The length that `count` numbers take with their padding.
    pub fn padded(count: usize) -> usize {
        count.next_multiple_of(Self::BLOCK)
    }

    /// At least `count` copies of `value`.
    pub fn filled(count: usize, value: f64) -> Self {
        Self(vec![Block([value; Self::BLOCK]); count.div_ceil(Self::BLOCK)])
    }

    /// `values`, followed by as many copies of `padding` as fill the last block.
    pub fn from_slice(values: &[f64], padding: f64) -> Self {
        let mut lanes = Self::filled(values.len(), padding);
        lanes[..values.len()].copy_from_slice(values);
        lanes
    }
}

impl Deref for Lanes {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Lanes {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
