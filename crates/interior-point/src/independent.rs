//! A system without its dependent rows, on which Newton's equations have one solution.

use isotrope_linalg_kernels::{Pivots, SparseRows, Wide};
use isotrope_oracles::{Control, Halt};

use crate::System;
use crate::start::magnitudes;

pub(crate) struct Independent {
    pub system: System,
    /// The transposed matrix of the whole system.
    pub columns: SparseRows,
    /// A plausible magnitude for each column.
    pub sizes: Vec<f64>,
    /// The row of the whole system behind each row.
    rows: Vec<usize>,
    /// One column for each line that the set holds whole.
    lines: Vec<usize>,
}

impl Independent {
    /// If the equations alone conflict, gives the multipliers of [`Finding::Empty`](crate::Finding::Empty).
    pub fn new(whole: &System, control: &Control<'_>) -> Result<Result<Self, Vec<f64>>, Halt> {
        let (columns, unbounded) = (whole.matrix.transpose(), whole.unbounded_columns());
        let sizes = magnitudes(whole, &columns);
        let echelon = whole.echelon(&sizes, &[], Pivots::Cheap, control)?;
        if let Some(broken) = echelon.leftovers().iter().find(|row| row.rhs.is_nonzero()) {
            return Ok(Err(echelon.original_weights([(broken.row, -broken.rhs.value.signum())])));
        }
        let rows = echelon.pivot_rows();
        let system = System {
            matrix: whole.matrix.select(&rows, &(0..sizes.len()).collect::<Vec<_>>()),
            rhs: rows.iter().map(|&i| whole.rhs[i]).collect(),
            bounds: whole.bounds.clone(),
        };
        let lines = echelon.free_columns().into_iter().filter(|&j| unbounded[j]).collect();
        Ok(Ok(Self { system, columns, sizes, rows, lines }))
    }

    /// The system with walls across its lines, around `x`. Along a line there is no curvature, and any walls across it
    /// change nothing else.
    pub fn fenced(&self, x: &[Wide]) -> System {
        let mut fenced = self.system.clone();
        for &j in &self.lines {
            let room = self.sizes[j] + x[j].0.abs();
            fenced.bounds[j] = ((x[j].0 - room).into(), (x[j].0 + room).into());
        }
        fenced
    }

    /// The multipliers of the whole system's rows that go with those of these rows.
    pub fn spread(&self, multipliers: &[f64]) -> Vec<f64> {
        let mut all = vec![0.0; self.columns.columns()];
        self.rows.iter().zip(multipliers).for_each(|(&i, &y)| all[i] = y);
        all
    }
}
