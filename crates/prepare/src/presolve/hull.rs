//! The affine hull of a set: reductions and proofs until a point is interior, then the directions that remain.

use std::collections::BTreeMap;

use isotrope_interior_point::{Finding, Goal, Interior, SolverError, search};
use isotrope_linalg_kernels::{Echelon, Multiple, Pivots, SparseRows, Wide, generic_number, parallel_rows};
use isotrope_oracles::{Control, Halt, Polytope, Subject};

use super::reduction::Reduction;

/// Random directions in the hull. Two columns whose ratio agrees along all of them are taken to be multiples.
const PROBES: usize = 4;
const PROBE_TOLERANCE: f64 = 1e-11;

/// A set with all its hidden equalities made plain.
pub(super) struct Settled<'a> {
    pub reduction: Reduction<'a>,
    pub interior: Interior,
    /// What each column of the interior's system stands for.
    pub subjects: Vec<Subject>,
}

/// Gives `None` if the rows of `polytope`, with the given limits, have no common point.
pub(super) fn settle<'a>(
    polytope: &'a Polytope,
    limits: impl Fn(Subject) -> (f64, f64),
    control: &Control<'_>,
) -> Result<Option<Settled<'a>>, SolverError> {
    let Ok(mut reduction) = Reduction::new(polytope, limits) else { return Ok(None) };
    let mut reached: Option<BTreeMap<Subject, Wide>> = None;
    while reduction.simplify().is_ok() {
        let (system, subjects, _) = reduction.system();
        let start = reached.map(|reached| subjects.iter().map(|subject| reached[subject]).collect());
        match search(&system, start, Goal::AnyProof, control)? {
            Finding::Interior(interior) => return Ok(Some(Settled { reduction, interior, subjects })),
            Finding::Empty(_) => break,
            Finding::Flat { tight, point } => {
                tight.into_iter().for_each(|(column, side)| reduction.pin(subjects[column], side));
                reached = Some(subjects.into_iter().zip(point).collect());
            }
        }
    }
    Ok(None)
}

/// The directions within the hull, seen from an interior point.
#[derive(Clone, Debug)]
pub(crate) struct Hull {
    /// With stable pivots, its free columns are those with the least room, so that every other moves by a modest multiple of its scale.
    pub echelon: Echelon,
    pub scales: Vec<f64>,
    /// How each column moves along each probe.
    pub probes: SparseRows,
}

impl Hull {
    pub fn new(interior: &Interior, pivots: Pivots, control: &Control<'_>) -> Result<Self, Halt> {
        let scales = interior.scales();
        let echelon = interior.system().echelon(&scales, pivots, control)?;
        let probe = |j: usize| {
            let scale = scales[j];
            (0..PROBES).map(move |k| (k, scale * generic_number(!((j * PROBES + k) as u64))))
        };
        let probes =
            echelon.null_vectors(&SparseRows::from_rows(PROBES, echelon.free_columns().into_iter().map(probe)));
        Ok(Self { echelon, scales, probes })
    }

    pub fn moves(&self, column: usize) -> bool {
        !self.probes.row(column).is_empty()
    }

    /// For each column that moves, the first one that moves in proportion to it.
    pub fn classes(&self) -> Vec<Option<Multiple>> {
        let multiples = parallel_rows(&self.probes, PROBE_TOLERANCE).into_iter().enumerate();
        multiples.map(|(column, multiple)| self.moves(column).then_some(multiple)).collect()
    }
}
