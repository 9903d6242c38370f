//! The stored draws of one chain.
//!
//! Draws lie in blocks, series by series: a block is filled by one matrix product, diagnostics read long runs of one
//! series, and a whole draw still lies within a few pages.

use std::ops::Range;

use isotrope_oracles::Projection;
use serde::{Deserialize, Serialize};

const BLOCK: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Trace {
    series: usize,
    blocks: Vec<Box<[f64]>>,
    /// The draws in `blocks`.
    stored: usize,
    /// Readouts that wait for their block to fill, and how many.
    waiting: (Vec<f64>, usize),
}

impl Trace {
    /// Draws of a single point, which has no series.
    pub fn of_point(length: usize) -> Self {
        Self { stored: length, ..Self::default() }
    }

    /// Draws whose series are `value(draw, series)`.
    pub fn from_fn(length: usize, series: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let block = |first: usize| {
            let draw = move |place: usize| (first + place % BLOCK).min(length - 1);
            (0..series * BLOCK).map(|place| value(draw(place), place / BLOCK)).collect()
        };
        Self { series, blocks: (0..length).step_by(BLOCK).map(block).collect(), ..Self::of_point(length) }
    }

    pub fn len(&self) -> usize {
        self.stored + self.waiting.1
    }

    pub fn push(&mut self, readout: &[f64], projection: &Projection) {
        self.waiting.0.extend_from_slice(readout);
        self.waiting.1 += 1;
        if self.len().is_multiple_of(BLOCK) {
            self.flush(projection);
        }
    }

    /// Makes every draw so far readable.
    pub fn flush(&mut self, projection: &Projection) {
        if self.waiting.1 == 0 {
            return;
        }
        self.series = projection.series();
        self.blocks.resize_with(self.len().div_ceil(BLOCK), || vec![0.0; self.series * BLOCK].into());
        let free = &mut self.blocks[self.stored / BLOCK][self.stored % BLOCK..];
        projection.apply(&self.waiting.0, self.waiting.1, free, BLOCK);
        self.stored += std::mem::take(&mut self.waiting.1);
        self.waiting.0.clear();
    }

    #[inline]
    pub fn value(&self, draw: usize, series: usize) -> f64 {
        self.blocks[draw / BLOCK][series * BLOCK + draw % BLOCK]
    }

    /// Copies the first `out.len()` draws of one series.
    pub fn copy_series(&self, series: usize, out: &mut [f64]) {
        for (part, block) in out.chunks_mut(BLOCK).zip(&self.blocks) {
            part.copy_from_slice(&block[series * BLOCK..][..part.len()]);
        }
    }

    /// Keeps only the given draws, which must be readable and in rising order.
    pub fn keep(&mut self, draws: impl IntoIterator<Item = usize>) {
        self.stored = 0;
        for draw in draws {
            let to = self.stored;
            if to != draw {
                (0..self.series).for_each(|k| self.blocks[to / BLOCK][k * BLOCK + to % BLOCK] = self.value(draw, k));
            }
            self.stored += 1;
        }
        self.blocks.truncate(self.stored.div_ceil(BLOCK));
    }
}

/// The draws of a run, as the series of its projection.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draws {
    pub(super) traces: Vec<Trace>,
}

impl Draws {
    /// The number of draws in each chain. They differ by at most one.
    pub fn chain_lengths(&self) -> Vec<usize> {
        self.traces.iter().map(Trace::len).collect()
    }

    /// One series of one draw.
    #[inline]
    pub fn value(&self, chain: usize, draw: usize, series: usize) -> f64 {
        self.traces[chain].value(draw, series)
    }

    /// Cuts some draws into stretches in which a series lies unbroken.
    pub fn stretches(draws: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let blocks = draws.start / BLOCK..draws.end.div_ceil(BLOCK);
        blocks.map(move |block| draws.start.max(block * BLOCK)..draws.end.min((block + 1) * BLOCK))
    }

    /// One series of one of those [stretches](Self::stretches).
    #[inline]
    pub fn values(&self, chain: usize, stretch: Range<usize>, series: usize) -> &[f64] {
        let block = &self.traces[chain].blocks[stretch.start / BLOCK];
        &block[series * BLOCK..][..BLOCK][stretch.start % BLOCK..][..stretch.len()]
    }
}
