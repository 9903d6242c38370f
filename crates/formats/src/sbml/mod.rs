//! SBML models with flux bounds in the fbc package, version 1 or 2, or in kinetic laws as older COBRA files have them.

mod tree;
mod values;

use std::borrow::Cow;
use std::collections::HashMap;

use isotrope_oracles::{Problem, Sense};
use tree::Element;
use values::Values;

use crate::Fault;
use crate::network::{self, Reaction};

/// Lists that add constraints or reactions which this reader would miss.
const UNSUPPORTED: [&str; 2] = ["listOfUserDefinedConstraints", "listOfSubmodels"];

/// The places of the elements of a list, by id.
struct Index<'a>(HashMap<Cow<'a, str>, usize>);

impl<'a> Index<'a> {
    fn new(elements: &[&'a Element<'a>]) -> Result<Self, Fault> {
        let mut places = HashMap::new();
        for (place, element) in elements.iter().enumerate() {
            if places.insert(element.required("id")?, place).is_some() {
                return Err(element.fault(format!(
                    "a second <{}> has the id `{}`",
                    element.name(),
                    element.required("id")?
                )));
            }
        }
        Ok(Self(places))
    }

    /// The place of what `user` names in its attribute `kind`.
    fn find(&self, user: &Element<'_>, kind: &str) -> Result<usize, Fault> {
        let id = user.required(kind)?;
        self.0.get(id.as_ref()).copied().ok_or_else(|| user.fault(format!("there is no {kind} `{id}`")))
    }
}

pub(crate) fn parse(text: &str) -> Result<Problem, Fault> {
    let root = Element::parse(text)?;
    let model = root.child("model").filter(|_| root.name() == "sbml");
    let model = model.ok_or_else(|| root.fault(format!("expected <sbml> with a <model>, found <{}>", root.name())))?;
    if let Some(item) = UNSUPPORTED.iter().find_map(|list| model.list(list).next()) {
        return Err(item.fault(format!("<{}> is not supported", item.name())));
    }
    let [species, elements] = ["listOfSpecies", "listOfReactions"].map(|name| model.list(name).collect::<Vec<_>>());
    let (species_index, reaction_index, values) = (Index::new(&species)?, Index::new(&elements)?, Values::new(model));

    let mut listed_bounds = vec![Vec::new(); elements.len()];
    for bound in model.list("listOfFluxBounds") {
        listed_bounds[reaction_index.find(bound, "reaction")?].push(bound);
    }
    let reaction = |(element, listed): (&&Element<'_>, &Vec<&Element<'_>>)| {
        let mut stoichiometry = Vec::new();
        for (list, sign) in [("listOfReactants", -1.0), ("listOfProducts", 1.0)] {
            for reference in element.list(list) {
                stoichiometry
                    .push((species_index.find(reference, "species")?, sign * values.stoichiometry(reference)?));
            }
        }
        Ok(Reaction {
            name: cobra_name(&element.required("id")?, "R_"),
            bounds: bounds(element, listed, &values)?,
            stoichiometry,
            objective: kinetic_parameter(element, "OBJECTIVE_COEFFICIENT")?.unwrap_or(0.0),
        })
    };
    let mut reactions: Vec<_> = elements.iter().zip(&listed_bounds).map(reaction).collect::<Result<_, Fault>>()?;
    let sense = set_objective(model, &reaction_index, &mut reactions)?;

    let balanced = |species: &&Element<'_>| {
        let boundary = species.flag("boundaryCondition")?.unwrap_or(false);
        Ok((!boundary).then_some(cobra_name(&species.required("id")?, "M_")))
    };
    network::problem(&species.iter().map(balanced).collect::<Result<Vec<_>, Fault>>()?, &reactions, sense)
}

/// Stated bounds win over `reversible`, which only supplies a missing lower one.
fn bounds(reaction: &Element<'_>, listed: &[&Element<'_>], values: &Values<'_>) -> Result<(f64, f64), Fault> {
    let stated = |attribute, legacy| match reaction.attribute(attribute) {
        Some(parameter) => values.of(&parameter, reaction).map(Some),
        None => kinetic_parameter(reaction, legacy),
    };
    let (mut lower, mut upper) = (stated("lowerFluxBound", "LOWER_BOUND")?, stated("upperFluxBound", "UPPER_BOUND")?);
    for bound in listed {
        let value = bound.number(&bound.required("value")?)?;
        let (below, above) = match bound.required("operation")?.as_ref() {
            "greaterEqual" | "greater" => (true, false),
            "lessEqual" | "less" => (false, true),
            "equal" => (true, true),
            other => return Err(bound.fault(format!("`{other}` is not greaterEqual, lessEqual or equal"))),
        };
        lower = lower.into_iter().chain(below.then_some(value)).reduce(f64::max);
        upper = upper.into_iter().chain(above.then_some(value)).reduce(f64::min);
    }
    let reversible = reaction.flag("reversible")?.unwrap_or(true);
    Ok((lower.unwrap_or(if reversible { f64::NEG_INFINITY } else { 0.0 }), upper.unwrap_or(f64::INFINITY)))
}

fn kinetic_parameter(reaction: &Element<'_>, id: &str) -> Result<Option<f64>, Fault> {
    let Some(law) = reaction.child("kineticLaw") else { return Ok(None) };
    let mut parameters = law.list("listOfParameters").chain(law.list("listOfLocalParameters"));
    let found = parameters.find(|parameter| parameter.attribute("id").is_some_and(|other| other == id));
    found.map(|parameter| parameter.number(&parameter.required("value")?)).transpose()
}

/// Puts the coefficients of the active fbc objective, if there is one, in place of any from kinetic laws.
fn set_objective(model: &Element<'_>, index: &Index<'_>, reactions: &mut [Reaction]) -> Result<Sense, Fault> {
    let active = model.child("listOfObjectives").and_then(|list| list.attribute("activeObjective"));
    let is_active = |objective: &&Element<'_>| active.is_none() || objective.attribute("id") == active;
    let Some(objective) = model.list("listOfObjectives").find(is_active) else { return Ok(Sense::Maximize) };
    reactions.iter_mut().for_each(|reaction| reaction.objective = 0.0);
    for term in objective.list("listOfFluxObjectives").chain(objective.list("listOfFluxes")) {
        if term.attribute("variableType").is_some_and(|kind| kind != "linear") {
            return Err(term.fault("a quadratic objective is not supported"));
        }
        reactions[index.find(term, "reaction")?].objective += term.number(&term.required("coefficient")?)?;
    }
    let kind = objective.required("type")?;
    kind.parse::<Sense>().ok().ok_or_else(|| objective.fault(format!("`{kind}` is not maximize or minimize")))
}

/// The name that cobrapy gives an id: `__40__` stands for the character with that code, and the prefix goes.
fn cobra_name(id: &str, prefix: &str) -> String {
    let (mut name, mut rest) = (String::new(), id);
    while let Some(first) = rest.chars().next() {
        let escape = rest.strip_prefix("__").and_then(|tail| {
            let (code, after) = tail.split_at(tail.bytes().take_while(u8::is_ascii_digit).count());
            Some((char::from_u32(code.parse().ok()?)?, after.strip_prefix("__")?))
        });
        let (character, after) = escape.unwrap_or((first, &rest[first.len_utf8()..]));
        name.push(character);
        rest = after;
    }
    name.strip_prefix(prefix).unwrap_or(&name).to_owned()
}
