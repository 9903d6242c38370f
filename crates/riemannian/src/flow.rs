//! The geodesic flow as the walk computes it: collocation in position and momentum, on a fixed number of pieces.
//!
//! The unknowns are the velocities `V` at the nodes. They give the positions `X` and, through the forces, the momenta
//! `P` there, and must satisfy `g(X) V = P`. That needs only products with `g`. One factor of `g` for each piece, at
//! its middle, preconditions the iteration and has no say in the solution.

use faer::reborrow::{Reborrow, ReborrowMut};
use isotrope_linalg_kernels::small::{self, view};
use isotrope_linalg_kernels::{Lanes, dense};
use isotrope_oracles::OracleError;
use isotrope_walks::parts::Layout;

use crate::anderson::{self, Guess};
use crate::collocation::advance;
use crate::{Collocation, Metric, factor_view};

const NODES: usize = 3;
/// The error of the velocities in the local norm, for each dimension.
const TOLERANCE: f64 = 1e-9;

pub(crate) struct Flow {
    method: Collocation,
    /// For each node, the weights that continue the velocities of one piece to that node of the next.
    continuations: Vec<Vec<f64>>,
    /// At the nodes: the guessed velocities, the unknown changes to them in the local norm, the velocities, positions,
    /// momenta and forces. A vector; a factor and its inverse; the iteration's workspace.
    layout: Layout<10>,
}

impl Flow {
    pub fn new(n: usize) -> Self {
        let (method, all) = (Collocation::with_nodes(NODES), NODES * n);
        let continuations = method.nodes.iter().map(|node| method.interpolation(1.0 + node)).collect();
        let layout = Layout::new([
            all,
            all,
            all,
            all,
            all,
            all,
            n,
            Lanes::padded(n).pow(2),
            n * n,
            anderson::workspace_length(all),
        ]);
        Self { method, continuations, layout }
    }

    pub fn workspace_length(&self) -> usize {
        self.layout.length()
    }

    /// Moves the `point` and its `momentum` along their geodesic for the time 1. The `velocity` is the one that they
    /// start with. False if a piece could not be solved. It adds to the counted `work`.
    pub fn follow(
        &self,
        metric: &dyn Metric,
        ([point, momentum], velocity): ([&mut [f64]; 2], &[f64]),
        pieces: usize,
        [workspace, own]: [&mut [f64]; 2],
        work: &mut u64,
    ) -> Result<bool, OracleError> {
        let [guess, unknowns, velocities, points, momenta, forces, vector, factor, inverse, history] =
            self.layout.split(workspace);
        let (n, length, integrals) = (point.len(), 1.0 / pieces as f64, &self.method.integrals);
        let [guess, velocities, points, momenta, forces] =
            [guess, velocities, points, momenta, forces].map(|all| &mut all[..NODES * n]);
        let (vector, mut inverse) = (&mut vector[..n], view(inverse, n, n));
        guess.chunks_exact_mut(n).for_each(|node| node.copy_from_slice(velocity));
        for _ in 0..pieces {
            advance(vector, point, length, &integrals[NODES / 2], guess);
            *work += metric.work().0;
            if metric.factor(vector, factor, own)?.is_none() {
                return Ok(false);
            }
            small::invert_lower(factor_view(factor, n).rb(), inverse.rb_mut());
            unknowns.fill(0.0);
            let outcome = anderson::solve(unknowns, history, |unknowns, correction| {
                let changes = faer::MatRef::from_column_major_slice(&unknowns[..NODES * n], n, NODES);
                dense::multiply(view(velocities, n, NODES), inverse.rb().transpose(), changes);
                velocities.iter_mut().zip(&*guess).for_each(|(velocity, guess)| *velocity += guess);
                points
                    .chunks_exact_mut(n)
                    .zip(integrals)
                    .for_each(|(node, integral)| advance(node, point, length, integral, velocities));
                *work += NODES as u64 * (metric.work().1 + (n * n) as u64 / 2);
                if !metric.apply([points, velocities], [momenta, forces], own)? {
                    return Ok(Guess::Outside);
                }
                for (node, integral) in momenta.chunks_exact_mut(n).zip(integrals) {
                    advance(vector, momentum, length, integral, forces);
                    node.iter_mut().zip(&*vector).for_each(|(found, wanted)| *found = wanted - *found);
                }
                dense::multiply(view(correction, n, NODES), inverse.rb(), view(momenta, n, NODES).rb());
                Ok(Guess::judged(correction, TOLERANCE * ((NODES * n) as f64).sqrt()))
            })?;
            if outcome != Guess::Solves {
                return Ok(false);
            }
            for (state, slopes) in [(&mut *point, &*velocities), (&mut *momentum, &*forces)] {
                advance(vector, state, length, &self.method.weights, slopes);
                state.copy_from_slice(vector);
            }
            vector.fill(0.0);
            guess
                .chunks_exact_mut(n)
                .zip(&self.continuations)
                .for_each(|(node, weights)| advance(node, vector, 1.0, weights, velocities));
        }
        Ok(true)
    }
}
