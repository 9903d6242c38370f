//! Flight with mirror reflections: the one kernel under the billiard, the bouncy particle, reflective HMC and cooling.

use faer::MatMut;
use isotrope_linalg_kernels::passes::{self, Normals, Path, add_scaled, dot};
use isotrope_linalg_kernels::{Lanes, dense};

use super::map::{DenseMap, Map};
use super::{Scratch, Target};
use crate::OracleError;

/// With more rows their products would take over 2 GB, and each reflection computes those that it needs.
pub const MOST_GRAM_ROWS: usize = 16_000;

/// A target that is ready for paths. A path's `values` are the numbers of a cursor, and its `rates` an encoded
/// velocity. One that would turn more than `cap` times is left unfinished, with its count above the cap.
#[derive(Clone, Copy, Debug)]
pub struct Flight<'a> {
    target: &'a Target,
    /// The products of all rows with the rows that can have walls.
    gram: Option<&'a [f64]>,
}

/// What ends a leg.
#[derive(Clone, Copy)]
enum Turn {
    Wall(usize),
    Body(usize),
    Bounce,
}

impl Target {
    /// Prepares for flight. The target must have [reflections](Self::has_reflections).
    pub fn flight(&self) -> Flight<'_> {
        Flight { target: self, gram: self.gram() }
    }

    /// The encoded force of an exponential density on a polytope, which paths can [fall](Flight::fall) under.
    pub fn gravity(&self) -> Option<Lanes> {
        let exponential = !self.is_uniform() && self.is_quadratic() && self.precisions.iter().all(|&p| p == 0.0);
        (exponential && self.pieces.is_empty() && matches!(*self.map, Map::Dense(_))).then(|| {
            let mut gravity = Lanes::filled(self.length(), 0.0);
            self.map.lift(self.weighted.clone(), &self.slopes, &mut vec![0.0; self.dimension()], &mut gravity);
            gravity.iter_mut().for_each(|rise| *rise = -*rise);
            gravity
        })
    }

    fn gram(&self) -> Option<&[f64]> {
        let (length, walls) = (self.length(), Lanes::padded(self.lengths.len()));
        // In few dimensions, computing a column of products is about as quick as fetching it from a large matrix.
        let (Map::Dense(map), true) = (&*self.map, length <= (200 * self.dimension()).clamp(4000, MOST_GRAM_ROWS))
        else {
            return None;
        };
        // Not `get_or_init`: a thread that waits for the parallel product may take up a task that asks for it again.
        if self.gram.get().is_none() {
            let mut gram = Lanes::filled(length * walls, 0.0);
            let (top, bottom) = MatMut::from_column_major_slice_mut(&mut gram, length, walls).split_at_row_mut(walls);
            let (wall_rows, other_rows) = map.matrix().split_at_row(walls);
            dense::gram(top, wall_rows);
            dense::multiply(bottom, other_rows, wall_rows.transpose());
            self.gram.get_or_init(|| gram);
        }
        self.gram.get().map(|gram| &**gram)
    }
}

impl Flight<'_> {
    /// Flies each path to its end, with the scratch memory of its chain. Returns the work.
    #[inline]
    pub fn fly<const N: usize>(
        &self,
        paths: &mut [Path<'_>; N],
        cap: u64,
        scratch: [&mut [f64]; N],
    ) -> Result<u64, OracleError> {
        let (Map::Dense(map), []) = (&*self.target.map, self.target.pieces()) else {
            let alone = |(path, scratch)| self.fly_bouncing(path, cap, scratch, |_, _, _| Ok(None));
            return paths.iter_mut().zip(scratch).map(alone).sum();
        };
        let (normals, pass) = self.normals(map, scratch.into_iter().next().unwrap_or_default());
        passes::fly(normals, paths, cap);
        Ok(paths.iter().map(|path| (path.reflections + 2) * pass).sum())
    }

    /// The same on arcs, as [`passes::swing`] flies them, with the scratch memory of any one chain.
    ///
    /// # Panics
    /// Unless the target is a polytope in the coordinates of a dense transform.
    #[inline]
    pub fn swing(&self, paths: &mut [Path<'_>], stiffness: f64, cap: u64, scratch: &mut [f64]) -> u64 {
        self.curve(paths, scratch, |normals, paths| passes::swing(normals, paths, stiffness, cap))
    }

    /// The same on parabolas, under the target's [`gravity`](Target::gravity).
    #[inline]
    pub fn fall(&self, paths: &mut [Path<'_>], gravity: &[f64], cap: u64, scratch: &mut [f64]) -> u64 {
        self.curve(paths, scratch, |normals, paths| passes::fall(normals, paths, gravity, cap))
    }

    #[inline]
    fn curve(&self, paths: &mut [Path<'_>], scratch: &mut [f64], fly: impl Fn(Normals<'_>, &mut [Path<'_>])) -> u64 {
        let (Map::Dense(map), []) = (&*self.target.map, self.target.pieces()) else {
            panic!("curves need dense walls")
        };
        let (normals, pass) = self.normals(map, scratch);
        fly(normals, paths);
        paths.iter().map(|path| (path.reflections + 2) * (pass + self.target.pass_work())).sum()
    }

    /// Where reflections get their normals, and the work of one.
    #[inline]
    fn normals<'n>(&'n self, map: &'n DenseMap, scratch: &'n mut [f64]) -> (Normals<'n>, u64) {
        let pass = self.target.pass_work();
        match self.gram {
            Some(gram) => (Normals::Gram(gram), pass),
            None => {
                let scratch = self.target.split(scratch).row;
                (Normals::Rows { columns: &map.columns, scratch }, pass + map.columns.len() as u64)
            }
        }
    }

    /// Flies one path that also reflects in the gradient of the energy. Before each leg, `bounce(values, rates,
    /// horizon)` says when that happens, if before the leg would end anyway. Returns the work.
    pub fn fly_bouncing(
        &self,
        path: &mut Path<'_>,
        cap: u64,
        scratch: &mut [f64],
        mut bounce: impl FnMut(&[f64], &[f64], f64) -> Result<Option<f64>, OracleError>,
    ) -> Result<u64, OracleError> {
        let (target, length) = (self.target, self.target.length());
        let Scratch { row: normal, weights, point, bodies } = target.split(scratch);
        let (leg_work, mut work) = (target.pass_work() + target.bodies_work(), 0);
        let mut next = passes::fly_leg(path, 0.0, 0.0, &target.offsets);
        while path.reflections <= cap {
            let (mut time, mut turn) =
                if next.1 < path.remaining { (next.1, Some(Turn::Wall(next.0))) } else { (path.remaining, None) };
            for (index, piece) in target.pieces.iter().enumerate() {
                let (rows, scratch) = (piece.rows.clone(), &mut bodies[piece.scratch.clone()]);
                let (x, velocity) = (&path.values[rows.clone()], &path.rates[rows.clone()]);
                let mirror =
                    piece.body.as_reflection().ok_or_else(|| OracleError("a body has no reflections".into()))?;
                if let Some(hit) = mirror.hit(x, velocity, time, &mut weights[rows], scratch)? {
                    (time, turn) = (hit, Some(Turn::Body(index)));
                }
            }
            if let Some(rise) = bounce(path.values, path.rates, time)? {
                (time, turn) = (rise, Some(Turn::Bounce));
            }
            (path.remaining, work) = (path.remaining - time, work + leg_work);
            let Some(turn) = turn else {
                add_scaled(path.values, time, path.rates);
                // A chain that rounding had left outside a body might never get back in.
                if !target.bodies_hold(path.values, bodies, |_| true)? {
                    path.reflections = cap + 1;
                }
                break;
            };
            path.reflections += 1;
            let rows = match (turn, self.gram) {
                (Turn::Wall(wall), Some(gram)) => {
                    next = passes::fly_leg(path, time, -2.0 * path.rates[wall], &gram[wall * length..][..length]);
                    continue;
                }
                (Turn::Wall(wall), None) => {
                    weights[wall] = 1.0;
                    wall..wall + 1
                }
                (Turn::Body(index), _) => target.pieces[index].rows.clone(),
                (Turn::Bounce, _) => {
                    add_scaled(path.values, std::mem::take(&mut time), path.rates);
                    target.row_gradient(path.values, weights)?
                }
            };
            let outward = dot(&weights[rows.clone()], &path.rates[rows.clone()]);
            let kick = -2.0 * outward / target.map.lift(rows, weights, point, normal);
            work += 6 * target.map.work();
            if kick.is_finite() {
                next = passes::fly_leg(path, time, kick, normal);
            } else {
                path.reflections = cap + 1;
            }
        }
        Ok(work)
    }
}
