//! The order of a series, and of its distances from the median: most of the cost of the diagnostics.
//!
//! A *key* holds a value's position in the range as a whole number, its *level*, and below that its place in the
//! series. Only values with nearly the same level are ever compared themselves.

use std::ops::Range;

/// The bits of a level, unless the places need more of the 64.
const LEVEL_BITS: u32 = 44;
/// Levels that are farther apart are in the order of their values, whatever rounding has done to them.
const NEAR: u64 = 4;

#[derive(Default)]
pub(crate) struct Order {
    keys: Vec<u64>,
    spare: Vec<u64>,
    counts: Vec<u32>,
    scale: Scale,
    /// The ranks of each group of equal values.
    ties: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Default)]
struct Scale {
    least: f64,
    factor: f64,
    place_bits: u32,
}

impl Scale {
    /// The key of a value at place 0.
    #[inline(always)]
    fn key(self, value: f64) -> u64 {
        // Adding 2^52 leaves the nearest whole number in the low bits, and vectorizes where a cast does not.
        (((value - self.least) * self.factor + (1u64 << 52) as f64).to_bits() & ((1 << 52) - 1)) << self.place_bits
    }

    #[inline(always)]
    fn places(self) -> u64 {
        (1 << self.place_bits) - 1
    }
}

impl Order {
    /// Sorts finite values that lie from `least` to `greatest`. A radix sort on the first bits of their levels does
    /// nearly all of it, since draws of a log-concave law spread evenly enough.
    pub fn sort(&mut self, values: &[f64], (least, greatest): (f64, f64)) {
        let place_bits = values.len().next_power_of_two().ilog2();
        let level_bits = LEVEL_BITS.min(63 - place_bits);
        let factor = ((1u64 << level_bits) - 1) as f64 / (greatest - least);
        // In a range that is too narrow or too wide to measure, all values share one level.
        let scale = if factor.is_normal() {
            Scale { least, factor, place_bits }
        } else {
            Scale { least: 0.0, factor: 0.0, place_bits }
        };
        self.scale = scale;
        self.keys.clear();
        self.keys.extend(values.iter().enumerate().map(|(place, &value)| scale.key(value) | place as u64));
        self.spare.resize(values.len(), 0);
        // Far more digits than values make equal ones rare, even where the draws crowd at one end.
        if place_bits <= 20 {
            self.radix_sort::<2>(place_bits + level_bits, (place_bits + 8).div_ceil(2).min(12));
        } else {
            self.radix_sort::<3>(place_bits + level_bits, 10);
        }
        if !insertion_sort(&mut self.keys) {
            self.keys.sort_unstable();
        }
        self.settle(|place| values[place]);
    }

    /// Sorts by so many digits of so many `bits`, down from the bit `top`.
    fn radix_sort<const DIGITS: usize>(&mut self, top: u32, bits: u32) {
        self.counts.clear();
        self.counts.resize(DIGITS << bits, 0);
        let digit =
            |key: u64, which: usize| (key >> (top - (DIGITS - which) as u32 * bits)) as usize & ((1 << bits) - 1);
        for &key in &self.keys {
            (0..DIGITS).for_each(|which| self.counts[(which << bits) + digit(key, which)] += 1);
        }
        for (which, counts) in self.counts.chunks_exact_mut(1 << bits).enumerate() {
            counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
            let sorted = &mut self.spare[..];
            for &key in &self.keys {
                let next = &mut counts[digit(key, which)];
                sorted[*next as usize] = key;
                *next += 1;
            }
            std::mem::swap(&mut self.keys, &mut self.spare);
        }
    }

    /// Becomes the order of the distances of the same `values`, an even number, from their median.
    pub fn fold(&mut self, values: &[f64]) {
        let (count, half, places) = (values.len(), values.len() / 2, self.scale.places());
        let median = (values[self.place(half - 1)] + values[self.place(half)]) / 2.0;
        let middle = self.scale.key(median);
        let (below, above) = self.keys.split_at_mut(half);
        below.iter_mut().for_each(|key| *key = middle.wrapping_sub(*key & !places) | (*key & places));
        above.iter_mut().for_each(|key| *key = key.wrapping_sub(middle));
        let (keys, (near, far)) = (&self.keys[..count], self.spare.split_at_mut(half));
        // One merge runs outwards from the middle and one inwards from the ends, so neither waits for the other.
        let (mut down, mut up, mut bottom, mut top) = (half - 1, half, 0, count - 1);
        let pick = std::hint::select_unpredictable::<u64>;
        for (near, far) in near.iter_mut().zip(far.iter_mut().rev()) {
            let (inner, outer) = ((keys[down], keys[up]), (keys[bottom], keys[top]));
            // Only levels count, since within one the places are in no order.
            let (nearer_below, farther_below) = (inner.0 <= inner.1 | places, outer.0 > outer.1 | places);
            (*near, *far) = (pick(nearer_below, inner.0, inner.1), pick(farther_below, outer.0, outer.1));
            (down, up) = (down.wrapping_sub(usize::from(nearer_below)), up + usize::from(!nearer_below));
            (bottom, top) = (bottom + usize::from(farther_below), top - usize::from(!farther_below));
        }
        std::mem::swap(&mut self.keys, &mut self.spare);
        self.settle(|place| (values[place] - median).abs());
    }

    /// Puts keys with nearly the same level in the order of the `value` at their places, and finds the ties.
    fn settle(&mut self, value: impl Fn(usize) -> f64) {
        let places = self.scale.places();
        let (value, reach) = (|key: &u64| value((key & places) as usize), NEAR * (places + 1));
        let are_near = |(lower, upper): (&u64, &u64)| (upper | places) - lower < reach;
        self.ties.clear();
        let mut rank = 0;
        while let Some(skipped) = first_pair(&self.keys[rank..], are_near) {
            rank += skipped;
            let run = &mut self.keys[rank..];
            let length = 1 + run.iter().zip(&run[1..]).take_while(|&pair| are_near(pair)).count();
            run[..length].sort_unstable_by(|a, b| value(a).total_cmp(&value(b)));
            for equal in run[..length].chunk_by(|a, b| value(a) == value(b)) {
                self.ties.extend((equal.len() > 1).then_some(rank..rank + equal.len()));
                rank += equal.len();
            }
        }
    }

    /// The place of the value that has this rank.
    pub fn place(&self, rank: usize) -> usize {
        (self.keys[rank] & self.scale.places()) as usize
    }

    /// The same for several.
    pub fn places(&self, ranks: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        let places = self.scale.places();
        self.keys[ranks].iter().map(move |key| (key & places) as usize)
    }

    /// How many of the sorted `values` are at most `limit`.
    pub fn count_up_to(&self, values: &[f64], limit: f64) -> usize {
        self.keys.partition_point(|key| values[(key & self.scale.places()) as usize] <= limit)
    }

    /// Puts the number `by_rank` at the place of each value, or the one that its ranks have `shared` if it is tied.
    pub fn spread(&mut self, by_rank: &[f64], shared: impl Fn(&Range<usize>) -> f64) -> &mut [f64] {
        let (out, places): (&mut [f64], _) = (bytemuck::cast_slice_mut(&mut self.spare), self.scale.places());
        self.keys.iter().zip(by_rank).for_each(|(key, &number)| out[(key & places) as usize] = number);
        for tied in &self.ties {
            let number = shared(tied);
            self.keys[tied.clone()].iter().for_each(|key| out[(key & places) as usize] = number);
        }
        out
    }
}

/// Where the first neighbours are that pass a test which few do.
fn first_pair(keys: &[u64], test: impl Fn((&u64, &u64)) -> bool) -> Option<usize> {
    const BLOCK: usize = 64;
    let later = keys.get(1..)?;
    // A search with no early exit vectorizes.
    let any = |(left, right): (&[u64], &[u64])| left.iter().zip(right).fold(false, |any, pair| any | test(pair));
    let skipped = BLOCK * keys.chunks(BLOCK).zip(later.chunks(BLOCK)).position(any)?;
    keys[skipped..].iter().zip(&later[skipped..]).position(&test).map(|offset| skipped + offset)
}

/// Gives up after four moves for each key, as happens when an outlier squeezes all other values into a few digits.
fn insertion_sort(keys: &mut [u64]) -> bool {
    let mut budget = 4 * keys.len();
    for next in 1..keys.len() {
        let mut at = next;
        while at > 0 && keys[at] < keys[at - 1] {
            keys.swap(at, at - 1);
            at -= 1;
            let Some(left) = budget.checked_sub(1) else { return false };
            budget = left;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Twice the mean rank of each value.
    fn ranks(values: &[f64]) -> Vec<f64> {
        let rank = |x: &f64| values.iter().map(|y| f64::from(y < x) + f64::from(y <= x)).sum::<f64>() - 1.0;
        values.iter().map(rank).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// Clusters whose members are equal, within a level or a few apart, with mirror images about the median.
        #[test]
        fn ranks_are_those_of_counting(
            clusters in prop::collection::vec((-4..5i32, -9..10i32), 4..200),
            (fineness, size) in (-52..0i32, prop::sample::select(&[1e-310, 1e-3, 1.0, 1e300][..])),
            offset in prop::sample::select(&[0.0, 0.1, 1e9][..]),
        ) {
            let value = |&(far, near): &(i32, i32)| offset + size * (f64::from(far) + f64::from(near) * 2f64.powi(fineness));
            let values: Vec<_> = clusters[..clusters.len() / 2 * 2].iter().map(value).collect();
            let (mut order, mut sorted) = (Order::default(), values.clone());
            sorted.sort_by(f64::total_cmp);
            let doubled: Vec<_> = (0..values.len()).map(|rank| 2.0 * rank as f64).collect();
            let shared = |tied: &Range<usize>| (tied.start + tied.end - 1) as f64;
            order.sort(&values, (sorted[0], sorted[sorted.len() - 1]));
            prop_assert_eq!(&*order.spread(&doubled, shared), ranks(&values));
            order.fold(&values);
            let median = (sorted[sorted.len() / 2 - 1] + sorted[sorted.len() / 2]) / 2.0;
            let distances: Vec<_> = values.iter().map(|value| (value - median).abs()).collect();
            prop_assert_eq!(&*order.spread(&doubled, shared), ranks(&distances));
        }
    }
}
