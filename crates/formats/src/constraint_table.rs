//! Constraints typed in a spreadsheet: a header of variable names, then rows of coefficients, a relation and a limit.

use isotrope_oracles::{Objective, Origin, Polytope, Problem, Sense};

use crate::conditions::Relation;
use crate::error::excerpt;
use crate::sheet::{Row, Sheet, header_among, heading, is_number};
use crate::{Fault, source};

/// Headings of a column before the variables that names the rows.
const LABELS: [&str; 8] = ["", "name", "constraint", "constraints", "row", "label", "id", "description"];

const SIGNS: [char; 5] = ['<', '>', '=', '≤', '≥'];
/// What may stand between a relation's first sign and the separators around it.
const PADDING: [char; 4] = [' ', '"', '\'', '='];

/// What the cell after a row's coefficients makes of them.
#[derive(Clone, Copy)]
enum Role {
    Constraint(Relation),
    Objective(Sense),
    Lower,
    Upper,
}

fn role(cell: &str) -> Option<Role> {
    let bound = || match heading(cell).as_str() {
        "lb" | "lower" | "lowerbound" => Some(Role::Lower),
        "ub" | "upper" | "upperbound" => Some(Role::Upper),
        _ => None,
    };
    let relation = Relation::leading(cell).filter(|found| found.1.is_empty());
    relation.map(|found| Role::Constraint(found.0)).or(cell.parse::<Sense>().ok().map(Role::Objective)).or_else(bound)
}

/// The table, and the column of its relations: where most of them stand alone, with a number after them.
pub(crate) fn recognize(text: &str) -> Option<(Sheet, usize)> {
    // Other formats can be long, and have no relation between separators. An LP file may have one between tabs.
    let is_firm = |c: &char| !PADDING.contains(c);
    let is_cell = |(at, mark): (usize, &str)| {
        let sides =
            [text[..at].chars().rev().take(20).find(is_firm), text[at + mark.len()..].chars().take(20).find(is_firm)];
        sides.iter().all(|side| side.is_some_and(|side| ",;\t".contains(side)))
    };
    let opens_section =
        |word: &str| ["subject", "st", "s.t.", "such", "end"].iter().any(|own| word.eq_ignore_ascii_case(own));
    let has_sections = || source::lines(text).filter_map(|line| line.1.split_whitespace().next()).any(opens_section);
    if !text.match_indices(SIGNS).take(100_000).any(is_cell) || (has_sections() && crate::program::lp::recognizes(text))
    {
        return None;
    }
    let sheet = Sheet::new(text);
    let is_at = |row: &Row, column| {
        matches!(role(row.text(column)), Some(Role::Constraint(_))) && is_number(row.text(column + 1))
    };
    let mut columns: Vec<_> = sheet.rows.iter().filter_map(|row| (1..row.width()).find(|&k| is_at(row, k))).collect();
    columns.sort_unstable();
    let column = columns.chunk_by(|a, b| a == b).rev().max_by_key(|same| same.len())?[0];
    Some((sheet, column))
}

pub(crate) fn parse(sheet: &Sheet, relations: usize) -> Result<Problem, Fault> {
    let has_numbers = |row: &Row| (0..relations).any(|column| is_number(row.cell(column)));
    // Above the first row with a role stands the header, and above that a title. A row without a role may lie between.
    let first = sheet.rows.iter().position(|row| role(row.text(relations)).is_some() && has_numbers(row)).unwrap_or(0);
    let is_header = |row: &Row| !has_numbers(row) && (relations == 1 || !row.cell(relations - 1).is_empty());
    let Some(place) = header_among(sheet.rows[..first].iter().enumerate().filter(|row| is_header(row.1))) else {
        return Err(Fault::at(sheet.rows[first].line, "a header that names each variable must come before this row"));
    };
    let (header, rows) = (&sheet.rows[place], &sheet.rows[place + 1..]);
    // A variable with a slip in its only coefficient must not pass for a column of labels.
    let is_label = |&column: &usize| {
        let cells = || rows.iter().map(|row| row.text(column)).filter(|cell| !cell.is_empty());
        let wordy =
            cells().count() > 1 && cells().all(|cell| cell.starts_with(char::is_alphabetic) && !is_number(cell));
        LABELS.contains(&heading(header.cell(column)).as_str()) || wordy
    };
    let columns = (0..relations - 1).take_while(is_label).count()..relations;
    if let Some(column) = columns.clone().find(|&column| header.cell(column).is_empty()) {
        return Err(Fault::at(header.line, format!("column {} has no name", column + 1)));
    }
    let variables = columns.clone().map(|column| (header.text(column).into(), f64::NEG_INFINITY, f64::INFINITY));
    let polytope = Polytope::new(variables).map_err(|error| Fault::at(header.line, error))?;
    let mut problem = Problem::new(polytope, Origin::Table);
    for row in rows {
        let Some(role) = role(row.text(relations)) else {
            // A heading or a note between the rows says nothing about the set.
            if !row.cells.iter().any(|cell| is_number(cell) || cell.contains(SIGNS)) {
                continue;
            }
            let cell = excerpt(row.cell(relations));
            let cause = format!("`{cell}` in column {} must be <=, >=, =, min, max, lb or ub", relations + 1);
            return Err(Fault::at(row.line, cause));
        };
        if let Some(column) = (relations + 2..row.width()).find(|&column| is_number(row.cell(column))) {
            let cause = format!("column {} has a number, but the right-hand side must be the last one", column + 1);
            return Err(Fault::at(row.line, cause));
        }
        let cells = columns.clone().map(|column| sheet.number(row, column)).collect::<Result<Vec<_>, _>>()?;
        let mut terms = cells.into_iter().enumerate().filter_map(|(j, cell)| Some((j, cell?)));
        let limit = sheet.number(row, relations + 1)?;
        let label = (0..columns.start).map(|column| row.text(column)).rfind(|label| !label.is_empty());
        problem = match role {
            Role::Constraint(relation) => {
                let limit = limit.ok_or_else(|| Fault::at(row.line, "the right-hand side is missing"))?;
                let name = label.map_or(format!("line {}", row.line), String::from);
                problem.with_row(name, terms, relation.limits(limit))
            }
            Role::Objective(_) if problem.objective().is_some() => {
                return Err(Fault::at(row.line, "this is a second objective"));
            }
            _ if limit.is_some_and(|limit| limit != 0.0) => {
                return Err(Fault::at(row.line, "only a row with <=, >= or = takes a right-hand side"));
            }
            Role::Objective(sense) => {
                problem.with_objective(Objective { terms: terms.collect(), constant: 0.0, sense })
            }
            Role::Lower | Role::Upper => terms.try_fold(problem, |problem, (j, bound)| {
                let (lower, upper) = problem.polytope().bounds()[j];
                let is_lower = matches!(role, Role::Lower);
                let (lower, upper) = if is_lower { (lower.max(bound), upper) } else { (lower, upper.min(bound)) };
                problem.with_bounds(j, lower, upper)
            }),
        }
        .map_err(|error| Fault::at(row.line, error))?;
    }
    Ok(problem)
}
