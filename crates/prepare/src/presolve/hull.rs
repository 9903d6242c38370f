//! The affine hull of a set: reductions and proofs until a point is interior, then the directions that remain.

use std::borrow::Cow;
use std::collections::BTreeMap;

use isotrope_interior_point::{Finding, Goal, Interior, SolverError, search};
use isotrope_linalg_kernels::{Echelon, Multiple, Pivots, SparseRows, Wide, generic_number, parallel_rows};
use isotrope_oracles::{Control, Halt, Polytope, Subject};

use super::reduction::Reduction;

/// A basis with more entries is too dense for presolve to hold, and a few generic directions stand in for it.
const MOST_BASIS_ENTRIES: usize = 10_000_000;
const PROBES: usize = 4;
/// Columns move in proportion if their ratio agrees this well along every direction.
const PROPORTIONAL: f64 = 1e-11;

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
    /// With stable pivots, its free columns are those with the least room, so that every other moves by a modest
    /// multiple of its scale.
    pub echelon: Echelon,
    pub scales: Vec<f64>,
    /// How each column moves along directions that span the hull, or that are generic in it.
    motions: SparseRows,
    /// Whether those directions are the basis.
    holds_basis: bool,
}

impl Hull {
    pub fn new(interior: &Interior, pivots: Pivots, control: &Control<'_>) -> Result<Self, Halt> {
        let scales = interior.scales();
        let echelon = interior.echelon(&scales, pivots, control)?;
        // The basis is the surer of the two: along a generic direction, a motion 1e-11 times another is lost in it.
        let basis = echelon.null_vectors(&unit_moves(&echelon, &scales), MOST_BASIS_ENTRIES);
        let holds_basis = basis.is_some();
        let motions = basis.unwrap_or_else(|| whole(&echelon, &generic_moves(&echelon, &scales)));
        Ok(Self { echelon, scales, motions, holds_basis })
    }

    /// How each column moves when one free column moves by its scale.
    pub fn basis(&self) -> Cow<'_, SparseRows> {
        if self.holds_basis {
            Cow::Borrowed(&self.motions)
        } else {
            Cow::Owned(whole(&self.echelon, &unit_moves(&self.echelon, &self.scales)))
        }
    }

    /// The entries of that basis, if it is at hand.
    pub fn basis_entries(&self) -> Option<usize> {
        self.holds_basis.then(|| self.motions.nonzeros())
    }

    pub fn moves(&self, column: usize) -> bool {
        !self.motions.row(column).is_empty()
    }

    /// How far a column moves along one direction that is generic within the hull.
    pub fn motion(&self, column: usize) -> f64 {
        self.motions.row(column).iter().map(|&(k, motion)| motion * generic_number(k as u64)).sum()
    }

    /// For each column that moves, the first one that moves in proportion to it.
    pub fn classes(&self) -> Vec<Option<Multiple>> {
        let multiples = parallel_rows(&self.motions, PROPORTIONAL).into_iter().enumerate();
        multiples.map(|(column, multiple)| self.moves(column).then_some(multiple)).collect()
    }
}

/// Each free column moves alone, by its scale.
fn unit_moves(echelon: &Echelon, scales: &[f64]) -> SparseRows {
    let free = echelon.free_columns();
    SparseRows::from_rows(free.len(), free.iter().enumerate().map(|(k, &j)| [(k, scales[j])]))
}

/// All free columns move at once, in a few unrelated ways.
fn generic_moves(echelon: &Echelon, scales: &[f64]) -> SparseRows {
    let probe = |j: usize| (0..PROBES).map(move |k| (k, scales[j] * generic_number(!((j * PROBES + k) as u64))));
    SparseRows::from_rows(PROBES, echelon.free_columns().into_iter().map(probe))
}

/// The moves of all columns that go with `moves` of the free ones, however many entries that takes.
fn whole(echelon: &Echelon, moves: &SparseRows) -> SparseRows {
    echelon.null_vectors(moves, usize::MAX).expect("no matrix has that many entries")
}
