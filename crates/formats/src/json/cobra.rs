//! Models as `cobra.io.save_json_model` writes them.

use std::collections::{BTreeMap, HashMap};

use isotrope_oracles::{Problem, Sense};
use serde::Deserialize;

use super::values::Number;
use crate::error::suggestion;
use crate::{Fault, network};

#[derive(Debug, Deserialize)]
pub(super) struct Model {
    metabolites: Vec<Metabolite>,
    reactions: Vec<Reaction>,
}

#[derive(Debug, Deserialize)]
struct Metabolite {
    id: String,
    /// Old versions of cobrapy let a balance have another right-hand side or relation.
    #[serde(rename = "_bound")]
    bound: Option<Number>,
    #[serde(rename = "_constraint_sense")]
    relation: Option<String>,
}

#[derive(Debug, Deserialize)]
struct Reaction {
    id: String,
    metabolites: BTreeMap<String, Number>,
    #[serde(deserialize_with = "Option::deserialize")]
    lower_bound: Option<Number>,
    #[serde(deserialize_with = "Option::deserialize")]
    upper_bound: Option<Number>,
    objective_coefficient: Option<Number>,
}

impl Model {
    pub fn into_problem(self) -> Result<Problem, Fault> {
        let mut places = HashMap::new();
        for (place, Metabolite { id, bound, relation }) in self.metabolites.iter().enumerate() {
            if bound.is_some_and(|bound| bound.0 != 0.0) || relation.as_ref().is_some_and(|relation| relation != "E") {
                return Err(Fault::new(format!(
                    "metabolite `{id}` has a `_bound` or `_constraint_sense`, which is not supported"
                )));
            }
            if places.insert(id.as_str(), place).is_some() {
                return Err(Fault::new(format!("two metabolites have the id `{id}`")));
            }
        }
        let ids = || self.metabolites.iter().map(|metabolite| metabolite.id.as_str());
        let convert = |reaction: &Reaction| {
            let term = |(id, amount): (&String, &Number)| match places.get(id.as_str()) {
                Some(&place) => Ok((place, amount.0)),
                None => Err(Fault::new(format!(
                    "reaction `{}` uses the unlisted metabolite `{id}`{}",
                    reaction.id,
                    suggestion(id, ids())
                ))),
            };
            let or = |number: Option<Number>, absent| number.map_or(absent, |number| number.0);
            Ok(network::Reaction {
                name: reaction.id.clone(),
                bounds: (or(reaction.lower_bound, f64::NEG_INFINITY), or(reaction.upper_bound, f64::INFINITY)),
                stoichiometry: reaction.metabolites.iter().map(term).collect::<Result<_, _>>()?,
                objective: or(reaction.objective_coefficient, 0.0),
            })
        };
        let reactions: Vec<_> = self.reactions.iter().map(convert).collect::<Result<_, Fault>>()?;
        network::problem(&ids().map(|id| Some(id.to_owned())).collect::<Vec<_>>(), &reactions, Sense::Maximize)
    }
}
