//! Random directions, encoded many at a time by one matrix product.

use isotrope_linalg_kernels::passes::{dot, gaussians};
use isotrope_oracles::Target;
use rand::{Rng, RngExt};
use rand_chacha::ChaCha8Rng;
use rand_distr::Exp1;

use super::Layout;

const BATCH: usize = 32;

/// A source of encoded directions. It keeps its batch in a part of a chain's memory, and its place in the batch in
/// the memory's position.
#[derive(Clone, Copy, Debug)]
pub struct Directions<'a> {
    target: &'a Target,
    /// Encoded directions, and plain ones.
    layout: Layout<2>,
}

impl<'a> Directions<'a> {
    /// A source for one target.
    pub fn new(target: &'a Target) -> Self {
        Self { target, layout: Layout::new([BATCH * target.length(), BATCH * target.dimension()]) }
    }

    /// The length of its part of the memory.
    pub fn length(&self) -> usize {
        self.layout.length()
    }

    /// The next direction, which is standard Gaussian.
    #[inline]
    pub fn gaussian<'m>(&self, part: &'m mut [f64], position: &mut usize, rng: &mut ChaCha8Rng) -> &'m mut [f64] {
        self.next(part, position, rng, |_, _| {})
    }

    /// The next direction, which `shape` has made from a standard Gaussian one.
    #[inline]
    pub fn next<'m>(
        &self,
        part: &'m mut [f64],
        position: &mut usize,
        rng: &mut ChaCha8Rng,
        mut shape: impl FnMut(&mut [f64], &mut ChaCha8Rng),
    ) -> &'m mut [f64] {
        let ([encoded, plain], length) = (self.layout.split(part), self.target.length());
        if *position == 0 {
            gaussians(plain, |bytes| rng.fill_bytes(bytes));
            plain.chunks_exact_mut(self.target.dimension()).for_each(|direction| shape(direction, rng));
            self.target.encode(plain, encoded);
        }
        let place = std::mem::replace(position, (*position + 1) % BATCH);
        &mut encoded[place * length..][..length]
    }

    /// A shape that makes a direction uniform in the unit ball: that is the shadow of a sphere with two more
    /// coordinates, whose squares add up to twice an exponential number.
    #[inline]
    pub fn into_ball(direction: &mut [f64], rng: &mut ChaCha8Rng) {
        let scale = (dot(direction, direction) + 2.0 * rng.sample::<f64, _>(Exp1)).sqrt().recip();
        direction.iter_mut().for_each(|x| *x *= scale);
    }
}
