//! A metabolic network as a problem: `{S v = 0, lower <= v <= upper}`.

use isotrope_oracles::{Objective, Origin, Polytope, Problem, Sense};

use crate::Fault;

pub(crate) struct Reaction {
    pub name: String,
    pub bounds: (f64, f64),
    /// `(metabolite, amount made)`. A metabolite may stand twice.
    pub stoichiometry: Vec<(usize, f64)>,
    pub objective: f64,
}

/// `metabolites` names each one, or holds `None` for one that need not balance.
pub(crate) fn problem(metabolites: &[Option<String>], reactions: &[Reaction], sense: Sense) -> Result<Problem, Fault> {
    if reactions.is_empty() {
        return Err(Fault::new("the model has no reactions"));
    }
    let mut polytope = Polytope::new(reactions.iter().map(|flux| (flux.name.clone(), flux.bounds.0, flux.bounds.1)))?;
    let mut balances = vec![Vec::new(); metabolites.len()];
    for (j, reaction) in reactions.iter().enumerate() {
        reaction.stoichiometry.iter().for_each(|&(i, amount)| balances[i].push((j, amount)));
    }
    for (name, terms) in metabolites.iter().zip(balances) {
        if let Some(name) = name {
            polytope.add_row(format!("balance of {name}"), terms, 0.0, 0.0)?;
        }
    }
    let terms = reactions.iter().map(|reaction| reaction.objective).enumerate().collect();
    Ok(Problem::new(polytope, Origin::Metabolic).with_objective(Objective { terms, constant: 0.0, sense })?)
}
