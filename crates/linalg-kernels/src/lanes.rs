//! Storage that SIMD passes can read without a remainder loop or a split cache line.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C, align(64))]
#[serde(from = "Bits", into = "Bits")]
struct Block([f64; Lanes::BLOCK]);

/// Numbers are stored as their bits, because not every format has infinities.
type Bits = [u64; Lanes::BLOCK];

impl From<Bits> for Block {
    fn from(bits: Bits) -> Self {
        Self(bits.map(f64::from_bits))
    }
}

impl From<Block> for Bits {
    fn from(block: Block) -> Self {
        block.0.map(f64::to_bits)
    }
}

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
        let mut blocks = Vec::with_capacity(count.div_ceil(Self::BLOCK));
        advise_huge_pages(blocks.spare_capacity_mut());
        blocks.resize(count.div_ceil(Self::BLOCK), Block([value; Self::BLOCK]));
        Self(blocks)
    }

    /// `values`, followed by as many copies of `padding` as fill the last block.
    pub fn from_slice(values: &[f64], padding: f64) -> Self {
        let mut lanes = Self::filled(values.len(), padding);
        lanes[..values.len()].copy_from_slice(values);
        lanes
    }
}

/// Reflections read columns of a large matrix in random order. With small pages, each read misses the address cache
/// and stops the prefetcher every 4 kB.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise_huge_pages(memory: &mut [MaybeUninit<Block>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
    let length = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within `memory`, and this advice changes no content. Refusing it is harmless.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: &mut [MaybeUninit<Block>]) {}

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
