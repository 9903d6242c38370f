//! A linear program after the reductions that need no solver, and the way back for its primal and dual solutions.

use isotrope_interior_point::System;
use isotrope_oracles::{Polytope, Subject};

use super::reduction::{Reduction, Retired};

/// A polytope as a smaller system with the same points.
pub struct Simplified<'a> {
    reduction: Reduction<'a>,
    system: System,
    /// What each column and each row of the system stands for.
    subjects: Vec<Subject>,
    rows: Vec<usize>,
}

impl<'a> Simplified<'a> {
    /// `None` if the reductions show that the polytope is empty.
    pub fn new(polytope: &'a Polytope) -> Option<Self> {
        let mut reduction = Reduction::new(polytope, |subject| polytope.limits(subject)).ok()?;
        reduction.simplify().ok()?;
        let (system, subjects, rows) = reduction.system();
        Some(Self { reduction, system, subjects, rows })
    }

    /// The system.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// The cost of each of the system's columns, from that of each variable.
    pub fn cost(&self, cost: &[f64]) -> Vec<f64> {
        self.subjects.iter().map(|&subject| if let Subject::Variable(j) = subject { cost[j] } else { 0.0 }).collect()
    }

    /// The value of each variable, from that of each column. Variables that are fixed have their own.
    pub fn point(&self, columns: &[f64]) -> Vec<f64> {
        self.reduction.variables(&self.subjects, columns)
    }

    /// The dual value of each row of the polytope and the reduced `cost` of each variable, from the `multipliers` of the
    /// system's rows.
    pub fn duals(&self, cost: &[f64], multipliers: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let matrix = self.reduction.polytope.matrix();
        let (mut duals, mut reduced) = (vec![0.0; matrix.rows()], cost.to_vec());
        let add = |duals: &mut [f64], reduced: &mut [f64], row: usize, dual: f64| {
            duals[row] += dual;
            matrix.row(row).iter().for_each(|&(j, a)| reduced[j] -= dual * a);
        };
        self.rows.iter().zip(multipliers).for_each(|(&row, &dual)| add(&mut duals, &mut reduced, row, dual));
        for retired in self.reduction.retired.iter().rev() {
            match *retired {
                Retired::Merged { row, subject, factor, tightened } => {
                    let held = match subject {
                        Subject::Variable(j) => reduced[j],
                        Subject::Row(leader) => duals[leader],
                    };
                    if tightened[usize::from(held < 0.0)] {
                        if let Subject::Row(leader) = subject {
                            add(&mut duals, &mut reduced, leader, -held);
                        }
                        add(&mut duals, &mut reduced, row, held / factor);
                    }
                }
                Retired::Forcing { row, sign, ref terms } => {
                    let needed = terms.iter().map(|&(j, a)| sign * reduced[j] / a).fold(0.0, f64::max);
                    add(&mut duals, &mut reduced, row, sign * needed);
                }
            }
        }
        (duals, reduced)
    }
}
