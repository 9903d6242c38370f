//! Sorting and normal scores: most of the cost of the diagnostics.

use isotrope_linalg_kernels::passes::range;
use rayon::prelude::*;
use statrs::function::erf::erfc_inv;

/// Values in rising order, with the place that each came from.
#[derive(Default)]
pub(crate) struct Sorted {
    pub values: Vec<f64>,
    pub places: Vec<u32>,
    keys: [Vec<u64>; 2],
    counts: Vec<u32>,
}

impl Sorted {
    /// Sorts finite values. A radix sort on their position in the range does nearly all of it, since draws of a
    /// log-concave law spread evenly enough; an insertion pass finishes.
    pub fn sort(&mut self, values: &[f64]) {
        let count = values.len();
        // Far more keys than values make equal keys rare, even where the draws crowd at one end.
        let passes = if count < 1 << 20 { 2 } else { 3 };
        let digit_bits = (count.ilog2() + 8).div_ceil(passes).min(if passes == 2 { 12 } else { 10 });
        let (least, greatest) = range(values);
        let scale = f64::from((1u32 << (passes * digit_bits)) - 1) / (greatest - least);
        let [keys, spare] = &mut self.keys;
        keys.clear();
        // Adding 2^52 leaves the nearest whole number in the low bits, and vectorizes where a cast does not.
        let key = |value: f64| ((value - least) * scale + (1u64 << 52) as f64).to_bits() << 32;
        keys.extend(values.iter().enumerate().map(|(place, &value)| key(value) | place as u64));
        spare.resize(count, 0);
        for pass in 0..passes {
            radix_pass(keys, spare, &mut self.counts, 32 + pass * digit_bits, digit_bits);
            std::mem::swap(keys, spare);
        }
        self.places.clear();
        self.places.extend(keys.iter().map(|&key| key as u32));
        self.gather(values);
        if !self.insertion_sort(4 * count) {
            self.places.sort_unstable_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
            self.gather(values);
        }
    }

    fn gather(&mut self, values: &[f64]) {
        self.values.clear();
        self.values.extend(self.places.iter().map(|&place| values[place as usize]));
    }

    /// Gives up after `budget` moves, as happens when an outlier squeezes all other values into a few keys.
    fn insertion_sort(&mut self, mut budget: usize) -> bool {
        let (values, places) = (self.values.as_mut_slice(), self.places.as_mut_slice());
        for next in 1..values.len() {
            let mut at = next;
            while at > 0 && values[at] < values[at - 1] {
                values.swap(at, at - 1);
                places.swap(at, at - 1);
                at -= 1;
                let Some(left) = budget.checked_sub(1) else { return false };
                budget = left;
            }
        }
        true
    }

    /// Becomes the distances of an even number of sorted values from their median, by merging the two halves.
    pub fn fold(&mut self, sorted: &mut Self) {
        let count = sorted.values.len();
        let half = count / 2;
        let median = (sorted.values[half - 1] + sorted.values[half]) / 2.0;
        // Distances are not negative, so their bits compare as they do, and in a third of the time.
        let distances = &mut sorted.keys[0];
        distances.clear();
        distances.extend(sorted.values.iter().map(|value| (value - median).abs().to_bits()));
        self.values.resize(count, 0.0);
        self.places.resize(count, 0);
        let (distances, origins) = (&distances[..count], &sorted.places[..count]);
        let ((near_values, far_values), (near_places, far_places)) =
            (self.values.split_at_mut(half), self.places.split_at_mut(half));
        let (near, far) = (near_values.iter_mut().zip(near_places), far_values.iter_mut().zip(far_places).rev());
        // One merge runs outwards from the middle and one inwards from the ends, so neither waits for the other.
        let (mut down, mut up, mut bottom, mut top) = (half - 1, half, 0, count - 1);
        let pick = std::hint::select_unpredictable::<usize>;
        for (near, far) in near.zip(far) {
            let (inner, outer) = ((distances[down], distances[up]), (distances[bottom], distances[top]));
            let (nearer_below, farther_below) = (inner.0 <= inner.1, outer.0 > outer.1);
            (*near.0, *near.1) = (f64::from_bits(inner.0.min(inner.1)), origins[pick(nearer_below, down, up)]);
            (*far.0, *far.1) = (f64::from_bits(outer.0.max(outer.1)), origins[pick(farther_below, bottom, top)]);
            (down, up) = (down.wrapping_sub(usize::from(nearer_below)), up + usize::from(!nearer_below));
            (bottom, top) = (bottom + usize::from(farther_below), top - usize::from(!farther_below));
        }
    }

    /// The first rank from `start` on whose value equals the next.
    fn next_tie(&self, start: usize) -> Option<usize> {
        const BLOCK: usize = 64;
        let (left, right) = (&self.values[start..], self.values.get(start + 1..)?);
        // Ties are rare, and a test with no early exit vectorizes.
        let has_tie =
            |(left, right): (&[f64], &[f64])| left.iter().zip(right).fold(false, |tie, (a, b)| tie | (a == b));
        let skipped = BLOCK * left.chunks(BLOCK).zip(right.chunks(BLOCK)).position(has_tie)?;
        left[skipped..].iter().zip(&right[skipped..]).position(|(a, b)| a == b).map(|offset| start + skipped + offset)
    }
}

fn radix_pass(keys: &[u64], sorted: &mut [u64], counts: &mut Vec<u32>, shift: u32, bits: u32) {
    counts.clear();
    counts.resize(1 << bits, 0);
    let mask = counts.len() - 1;
    let digit = |key: u64| (key >> shift) as usize & mask;
    keys.iter().for_each(|&key| counts[digit(key)] += 1);
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &key in keys {
        let next = &mut counts[digit(key)];
        sorted[*next as usize] = key;
        *next += 1;
    }
}

/// The normal score of each rank, computed once for all variables.
pub(crate) struct NormalScores(Vec<f64>);

impl NormalScores {
    /// For an even `count` of draws.
    pub fn new(count: usize) -> Self {
        let lower_half = (0..count / 2).into_par_iter().with_min_len(1024).map(|rank| score(rank as f64, count));
        let mut scores: Vec<_> = lower_half.collect();
        (0..count / 2).rev().for_each(|rank| scores.push(-scores[rank]));
        Self(scores)
    }

    /// Writes each value's score to its place in `out`. Equal values share their mean rank.
    pub fn assign(&self, sorted: &Sorted, out: &mut [f64]) {
        sorted.places.iter().zip(&self.0).for_each(|(&place, &score)| out[place as usize] = score);
        let mut done = 0;
        while let Some(first) = sorted.next_tie(done) {
            let tied = sorted.values[first..].iter().take_while(|&&value| value == sorted.values[first]).count();
            let shared = score(first as f64 + (tied - 1) as f64 / 2.0, self.0.len());
            sorted.places[first..first + tied].iter().for_each(|&place| out[place as usize] = shared);
            done = first + tied;
        }
    }
}

/// Blom's score of a rank that counts from 0.
fn score(rank: f64, count: usize) -> f64 {
    -std::f64::consts::SQRT_2 * erfc_inv(2.0 * (rank + 0.625) / (count as f64 + 0.25))
}
