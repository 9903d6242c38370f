//! The Euclidean unit ball, with exact chords and reflections. Its cursor is the point itself.

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::{add_scaled, dot};

use crate::{Body, Chords, Cursor, OracleError, Path, Reflection};

/// The work of a pass that is not in its loop.
const PASS_OVERHEAD: u64 = 60;

/// `{x : |x| <= 1}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ball {
    /// The number of coordinates.
    pub dimension: usize,
}

impl Ball {
    fn pass_work(&self) -> u64 {
        self.dimension as u64 / 4 + PASS_OVERHEAD
    }
}

impl Body for Ball {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn cursor(&self, point: &[f64]) -> Cursor {
        Cursor(Lanes::from_slice(point, 0.0))
    }

    fn point(&self, cursor: &Cursor) -> Vec<f64> {
        self.readout(cursor).to_vec()
    }

    fn readout<'a>(&self, cursor: &'a Cursor) -> &'a [f64] {
        &cursor.0[..self.dimension]
    }

    fn reach(&self, direction: &[f64]) -> Result<f64, OracleError> {
        Ok(dot(direction, direction).sqrt().recip())
    }

    fn as_chords(&self) -> Option<&dyn Chords> {
        Some(self)
    }

    fn as_reflection(&self) -> Option<&dyn Reflection> {
        Some(self)
    }
}

impl Chords for Ball {
    fn axis_chord(&self, Cursor(x): &Cursor, axis: usize) -> Result<(f64, f64), OracleError> {
        let half = ((1.0 - dot(x, x)).max(0.0) + x[axis] * x[axis]).sqrt();
        Ok((-half - x[axis], half - x[axis]))
    }

    fn move_along_axis(&self, cursor: &mut Cursor, axis: usize, distance: f64) -> u64 {
        cursor.0[axis] += distance;
        2 * self.pass_work()
    }
}

impl Reflection for Ball {
    fn velocity_length(&self) -> usize {
        Lanes::padded(self.dimension)
    }

    fn encode_velocities(&self, velocities: &[f64], encoded: &mut [f64]) {
        for (velocity, padded) in velocities.chunks(self.dimension).zip(encoded.chunks_mut(self.velocity_length())) {
            padded[..self.dimension].copy_from_slice(velocity);
        }
    }

    fn scratch_length(&self) -> usize {
        0
    }

    fn fly(&self, paths: &mut [Path<'_>], cap: u64, _: &mut [f64]) -> Result<u64, OracleError> {
        let mut work = 0;
        for Path { values: x, rates: v, remaining, reflections } in paths {
            let speed = dot(v, v);
            while *reflections <= cap {
                let (outward, room) = (dot(x, v), (1.0 - dot(x, x)).max(0.0));
                let time = ((outward * outward + speed * room).sqrt() - outward) / speed;
                if time >= *remaining {
                    add_scaled(x, std::mem::take(remaining), v);
                    break;
                }
                add_scaled(x, time, v);
                add_scaled(v, -2.0 * dot(x, v) / dot(x, x), x);
                (*remaining, *reflections) = (*remaining - time, *reflections + 1);
            }
            work += 6 * (*reflections + 1) * self.pass_work() + 20 * self.dimension as u64;
        }
        Ok(work)
    }
}
