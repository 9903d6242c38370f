//! The values of parameters and stoichiometries, which initial assignments and rules may override.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use super::tree::Element;
use crate::Fault;

/// The deepest formula, counting those that it refers to. It also ends circular definitions.
const MOST_DEPTH: usize = 200;

pub(super) struct Values<'a> {
    /// The element that decides each symbol, and its value once that is known.
    symbols: HashMap<Cow<'a, str>, (&'a Element<'a>, OnceCell<f64>)>,
}

impl<'a> Values<'a> {
    pub fn new(model: &'a Element<'a>) -> Self {
        let parameters = model.list("listOfParameters").map(|parameter| (parameter, "id"));
        let assignments = model.list("listOfInitialAssignments").map(|assignment| (assignment, "symbol"));
        let events = model.list("listOfEvents").flat_map(|event| event.list("listOfEventAssignments"));
        let rules = model.list("listOfRules").chain(events).map(|rule| (rule, "variable"));
        // An assignment or rule with no formula has no effect.
        let effective = assignments.chain(rules).filter(|(element, _)| element.child("math").is_some());
        let named =
            |(element, key): (&'a Element<'a>, &str)| Some((element.attribute(key)?, (element, OnceCell::new())));
        Self { symbols: parameters.chain(effective).filter_map(named).collect() }
    }

    /// The value of `symbol`, which `user` refers to.
    pub fn of(&self, symbol: &str, user: &Element<'_>) -> Result<f64, Fault> {
        self.lookup(symbol, user, 0)
    }

    pub fn stoichiometry(&self, reference: &Element<'_>) -> Result<f64, Fault> {
        if let Some(id) = reference.attribute("id").filter(|id| self.symbols.contains_key(id.as_ref())) {
            self.of(&id, reference)
        } else if let Some(formula) = reference.child("stoichiometryMath").and_then(|holder| holder.child("math")) {
            self.evaluate(formula, 0)
        } else {
            let part = |name| reference.attribute(name).map_or(Ok(1.0), |text| reference.number(&text));
            Ok(part("stoichiometry")? / part("denominator")?)
        }
    }

    fn lookup(&self, symbol: &str, user: &Element<'_>, depth: usize) -> Result<f64, Fault> {
        let (element, known) =
            self.symbols.get(symbol).ok_or_else(|| user.fault(format!("there is no parameter `{symbol}`")))?;
        if let Some(&value) = known.get() {
            return Ok(value);
        }
        let value = match (element.name(), element.child("math")) {
            ("initialAssignment" | "assignmentRule", Some(formula)) => self.evaluate(formula, depth + 1)?,
            ("parameter", _) => element.number(&element.required("value")?)?,
            (name, _) => {
                return Err(element.fault(format!("<{name}> changes `{symbol}` over time, which is not supported")));
            }
        };
        Ok(*known.get_or_init(|| value))
    }

    fn evaluate(&self, node: &Element<'_>, depth: usize) -> Result<f64, Fault> {
        if depth > MOST_DEPTH {
            return Err(node.fault(format!("this formula is circular, or nested more than {MOST_DEPTH} deep")));
        }
        let unsupported =
            |part: &Element<'_>| part.fault(format!("<{}> is not supported in a bound or stoichiometry", part.name()));
        match (node.name(), &node.children[..], &node.text[..]) {
            ("math", [only], _) => self.evaluate(only, depth + 1),
            ("infinity", ..) => Ok(f64::INFINITY),
            ("ci", _, [symbol]) => self.lookup(symbol, node, depth),
            ("cn", _, [number]) => node.number(number),
            ("cn", _, [above, below]) if node.attribute("type").is_some_and(|kind| kind == "rational") => {
                Ok(node.number(above)? / node.number(below)?)
            }
            ("cn", _, [mantissa, exponent]) => node.number(&format!("{mantissa}e{exponent}")),
            ("apply", [operator, operands @ ..], _) => {
                let values: Vec<_> =
                    operands.iter().map(|operand| self.evaluate(operand, depth + 1)).collect::<Result<_, _>>()?;
                match (operator.name(), &values[..]) {
                    ("plus", all) => Ok(all.iter().sum()),
                    ("times", all) => Ok(all.iter().product()),
                    ("minus", [only]) => Ok(-only),
                    ("minus", [left, right]) => Ok(left - right),
                    ("divide", [left, right]) => Ok(left / right),
                    ("power", [base, exponent]) => Ok(base.powf(*exponent)),
                    _ => Err(unsupported(operator)),
                }
            }
            _ => Err(unsupported(node)),
        }
    }
}
