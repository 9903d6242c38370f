//! The COBRA Toolbox's model: `[S E; C D] [v; e]` against `[b; d]`, by the senses `csense` and `dsense`.

use isotrope_oracles::{Objective, Origin, Polytope, Problem, ProblemError, Sense};

use super::Fields;
use super::elements::Array;
use crate::conditions::Relation;
use crate::{Fault, Integers};

impl Fields<'_> {
    /// So many entries, or else the `default` for each if the field is missing.
    fn entries<T>(
        &self,
        name: &str,
        found: Option<Vec<T>>,
        count: usize,
        default: impl Fn(usize) -> Option<T>,
    ) -> Result<Vec<T>, Fault> {
        let entries = found.or_else(|| (0..count).map(default).collect());
        let entries = entries.ok_or_else(|| Fault::new(format!("the model has no `{name}`")))?;
        ProblemError::check_count(&format!("the length of `{name}`"), entries.len(), count)?;
        Ok(entries)
    }

    fn numbers(&self, name: &str, count: usize, default: Option<f64>) -> Result<Vec<f64>, Fault> {
        self.entries(name, self.read(&[name], Array::vector)?, count, |_| default)
    }

    fn letters(&self, name: &str, count: usize, default: Option<char>) -> Result<Vec<char>, Fault> {
        let letters = self.read(&[name], Array::texts)?.map(|texts| texts.concat().to_uppercase().chars().collect());
        self.entries(name, letters, count, |_| default)
    }
}

pub(super) fn problem(fields: &Fields<'_>, integers: Integers) -> Result<Problem, Fault> {
    if fields.has(&["F"]) {
        return Err(Fault::new("`F` states a quadratic objective, which is not supported"));
    }
    let width = |name| fields.get(&[name]).map(|array| array.map_or(0, |array| array.shape.1));
    // Older models keep their coupling constraints below a copy of S.
    let main = if fields.has(&["A"]) && !fields.has(&["C"]) { "A" } else { "S" };
    let matrices = [main, "E", "C", "D"].map(|name| fields.read(&[name], Array::matrix).map(|matrix| (name, matrix)));
    let [balances, extra, couplings, coupled_extra] = matrices;
    let blocks = [[balances?, extra?], [couplings?, coupled_extra?]];
    let (mut variables, mut costs, widths) = (Vec::new(), Vec::new(), [width(main)?, width("E")?.max(width("D")?)]);
    for (count, [names, lower, upper, cost]) in
        widths.into_iter().zip([["rxns", "lb", "ub", "c"], ["evars", "evarlb", "evarub", "evarc"]])
    {
        let bounds = fields.numbers(lower, count, None)?.into_iter().zip(fields.numbers(upper, count, None)?);
        let names = fields.entries(names, fields.read(&[names], Array::texts)?, count, |j| {
            Some(format!("x{}", variables.len() + j))
        })?;
        variables.extend(names.into_iter().zip(bounds).map(|(name, (lower, upper))| (name, lower, upper)));
        costs.extend(fields.numbers(cost, count, Some(0.0))?);
    }
    let kinds = fields.read(&["vartype"], Array::texts)?.unwrap_or_default().concat().to_uppercase();
    if let Some((_, (name, ..))) =
        kinds.chars().zip(&variables).find(|kind| kind.0 != 'C' && integers == Integers::Refuse)
    {
        return Err(Fault::new(crate::program::integer_refusal("`vartype`", name)));
    }
    kinds
        .chars()
        .zip(&mut variables)
        .filter(|kind| kind.0 == 'B')
        .for_each(|(_, own)| (own.1, own.2) = (own.1.max(0.0), own.2.min(1.0)));
    let mut polytope = Polytope::new(variables)?;

    let kinds = [("mets", "b", "csense", Some('E'), "balance of "), ("ctrs", "d", "dsense", None, "")];
    for (block, (names, limits, senses, default, prefix)) in blocks.iter().zip(kinds) {
        let count = block.iter().filter_map(|part| Some(part.1.as_ref()?.rows.len())).max().unwrap_or(0);
        let mut rows = vec![Vec::new(); count];
        for (side, (name, matrix)) in block.iter().enumerate() {
            let Some(matrix) = matrix else { continue };
            ProblemError::check_count(&format!("the number of rows of `{name}`"), matrix.rows.len(), count)?;
            ProblemError::check_count(&format!("the number of columns of `{name}`"), matrix.columns, widths[side])?;
            let shifted = |row: &[(usize, f64)]| Vec::from_iter(row.iter().map(|&(j, a)| (side * widths[0] + j, a)));
            rows.iter_mut().zip(&matrix.rows).for_each(|(row, own)| row.extend(shifted(own)));
        }
        let names = fields.read(&[names], Array::texts)?.unwrap_or_default();
        let (numbers, letters) =
            (fields.numbers(limits, count, default.map(|_| 0.0))?, fields.letters(senses, count, default)?);
        for (i, ((row, limit), letter)) in rows.into_iter().zip(numbers).zip(letters).enumerate() {
            let relation = match letter {
                'E' | '=' => Relation::Equal,
                'L' | '<' => Relation::AtMost,
                'G' | '>' => Relation::AtLeast,
                _ => return Err(Fault::new(format!("`{senses}({})` must be E, L or G, not {letter:?}", i + 1))),
            };
            let name = names.get(i).map_or(format!("{}({},:)", block[0].0, i + 1), |name| format!("{prefix}{name}"));
            let (lower, upper) = relation.limits(limit);
            polytope.add_row(name, row, lower, upper)?;
        }
    }

    let sense = match (fields.read(&["osenseStr"], Array::texts)?, fields.numbers("osense", 1, Some(-1.0))?[0]) {
        (Some(words), _) => {
            words.concat().parse::<Sense>().ok().ok_or_else(|| Fault::new("`osenseStr` must be min or max"))?
        }
        (None, sign) => {
            if sign > 0.0 {
                Sense::Minimize
            } else {
                Sense::Maximize
            }
        }
    };
    let objective = Objective { terms: costs.into_iter().enumerate().collect(), constant: 0.0, sense };
    Ok(Problem::new(polytope, Origin::Metabolic).with_objective(objective)?)
}
