//! CPLEX LP files, through the grammar of lp_parser_rs.
//!
//! That crate's lexer takes `x-y` and `x>` for names, and `s1` or `bin` for keywords anywhere. Its model keeps only the
//! last of two rows with one name. So operators are spaced out first, and its raw result is used.

use isotrope_oracles::{Problem, Sense};
use lp_parser_rs::lexer::{Lexer, RawCoefficient, RawConstraint, Token};
use lp_parser_rs::lp::LpProblemParser;
use lp_parser_rs::model::{self, ComparisonOp};
use lp_parser_rs::{LpParseError, ParseResult};

use super::{Draft, Row, unsupported};
use crate::error::excerpt;
use crate::source::{line_at, lines};
use crate::{Fault, Integers};

const INFINITY: f64 = f64::INFINITY;

type Spanned<'a> = (usize, Token<'a>, usize);

/// The line that states the sense. Anything above it is a title.
fn first_line(text: &str) -> Option<usize> {
    let opens = |line: &str| {
        let mut words = line.split('\\').next().unwrap_or_default().split_whitespace();
        let word = words.next().unwrap_or_default().to_ascii_lowercase();
        word.trim_end_matches("imum").parse::<Sense>().ok().map(|_| words.next().is_none())
    };
    let alone = lines(text).find(|line| opens(line.1) == Some(true));
    alone.or_else(|| lines(text).find(|line| opens(line.1).is_some())).map(|line| line.0)
}

pub(crate) fn recognizes(text: &str) -> bool {
    first_line(text).is_some()
}

pub(crate) fn parse(text: &str, integers: Integers) -> Result<Problem, Fault> {
    let spaced = spaced(text)?;
    let fault = |error: LpParseError| {
        let line = line_at(&spaced, error.position().unwrap_or(0).min(spaced.trim_end().len()));
        let shown = lines(text).nth(line - 1).map(|line| excerpt(line.1.trim())).unwrap_or_default();
        let cause = if let LpParseError::ParseError { message, .. } = error { message } else { error.to_string() };
        Fault::at(line, format!("`{shown}` is not CPLEX LP: {}", cause.split(", expected").next().unwrap_or_default()))
    };
    let mut tokens = Vec::<Spanned<'_>>::new();
    for token in Lexer::new(&spaced) {
        // The lexer's errors have no place, but it has stopped at the next character.
        let stray = || spaced.len() - spaced[tokens.last().map_or(0, |last| last.2)..].trim_start().len();
        tokens.push(token.map_err(|_| fault(LpParseError::parse_error(stray(), "a character is not allowed")))?);
    }
    rename_false_keywords(&spaced, &mut tokens);
    let mut draft = Draft::new(integers);
    if !matches!(tokens.last(), Some((_, Token::End, _))) {
        draft.notices.push("the file has no `End`; check that it has not been cut off".into());
    }
    let parsed = LpProblemParser::new().parse(tokens.into_iter().map(Ok)).map_err(|error| fault(error.into()))?;
    fill(&mut draft, parsed, &spaced)?;
    draft.finish()
}

/// The same lines without comments and titles, and with spaces around the operators.
fn spaced(text: &str) -> Result<String, Fault> {
    let (mut out, first) = (String::with_capacity(text.len() * 5 / 4), first_line(text).unwrap_or(1));
    for (line, content) in lines(text) {
        let content = if line < first { "" } else { content.split('\\').next().unwrap_or_default() };
        let mut word = out.len();
        for (place, c) in content.char_indices() {
            let mantissa = out[word..].strip_suffix(['e', 'E']).is_some_and(|digits| digits.parse::<f64>().is_ok());
            match c {
                '^' | '*' => return Err(unsupported(line, "a quadratic term or a product")),
                '[' if word == out.len() => return Err(unsupported(line, "a quadratic term")),
                '-' if content[place..].starts_with("->") => return Err(unsupported(line, "an indicator constraint")),
                '+' | '-' if mantissa || out[word..].eq_ignore_ascii_case("semi") => out.push(c),
                '<' | '>' | '=' if out.ends_with(['<', '>', '=']) => out.push(c),
                '+' | '-' | '<' | '>' | '=' => out.extend([' ', c]),
                _ if out[word..].is_empty() && out.ends_with(['+', '-', '<', '>', '=']) => {
                    word = out.len() + 1;
                    out.extend([' ', c]);
                }
                _ => out.push(c),
            }
            if c.is_whitespace() || matches!(c, ':' | '<' | '>' | '=') || out.ends_with(" +") || out.ends_with(" -") {
                word = out.len();
            }
        }
        out.push('\n');
    }
    Ok(out)
}

/// A keyword is a name if it stands within a line, or before a colon or a relation.
fn rename_false_keywords<'a>(text: &'a str, tokens: &mut [Spanned<'a>]) {
    use Token::{
        Binaries, Bounds, Colon, DoubleColon, End, Eq, Free, Generals, Gt, Gte, Integers, Lt, Lte, SemiContinuous,
        SenseKw, Sos, SosType,
    };
    for k in 1..tokens.len().saturating_sub(1) {
        let ((start, _, end), next) = (tokens[k].clone(), &tokens[k + 1].1);
        let in_line = !text[tokens[k - 1].2..start].contains('\n');
        let is_name = match tokens[k].1 {
            SenseKw(_) => true,
            SosType(_) => *next != DoubleColon,
            Bounds | Generals | Integers | Binaries | SemiContinuous | Sos | End => {
                in_line || matches!(next, Colon | Lt | Lte | Gt | Gte | Eq | Free)
            }
            _ => false,
        };
        if is_name {
            tokens[k].1 = Token::Identifier(&text[start..end]);
        }
    }
}

fn fill<'a>(draft: &mut Draft<'a>, parsed: ParseResult<'a>, text: &'a str) -> Result<(), Fault> {
    let line_of = |name: &str| line_at(text, name.as_ptr().addr() - text.as_ptr().addr());
    let terms = |draft: &mut Draft<'a>, terms: &[RawCoefficient<'a>]| {
        terms.iter().map(|term| (draft.column(term.name), term.value)).collect()
    };
    if let Some(second) = parsed.objectives.get(1) {
        return Err(unsupported(line_at(text, second.byte_offset.unwrap_or(0)), "a second objective"));
    }
    if let Some(name) = parsed.semi_continuous.first() {
        return Err(unsupported(line_of(name), &format!("the semi-continuous variable `{}`", excerpt(name))));
    }
    draft.objective.sense = if parsed.sense == model::Sense::Maximize { Sense::Maximize } else { Sense::Minimize };
    for objective in &parsed.objectives {
        (draft.objective.terms, draft.objective.constant) = (terms(draft, &objective.coefficients), objective.constant);
    }
    for constraint in parsed.constraints.iter().chain(&parsed.sos) {
        let (name, coefficients, operator, &side) = match constraint {
            RawConstraint::Standard { name, coefficients, operator, rhs, .. } => (name, coefficients, operator, rhs),
            RawConstraint::SOS { byte_offset, .. } => {
                return Err(unsupported(line_at(text, byte_offset.unwrap_or(0)), "a special ordered set"));
            }
        };
        let limits = match operator {
            ComparisonOp::LT | ComparisonOp::LTE => (-INFINITY, side),
            ComparisonOp::GT | ComparisonOp::GTE => (side, INFINITY),
            ComparisonOp::EQ => (side, side),
        };
        let name = if name.starts_with("__") || name.is_empty() {
            format!("row {}", draft.rows.len() + 1)
        } else {
            name.to_string()
        };
        let terms = terms(draft, coefficients);
        draft.rows.push(Row { name, terms, limits });
    }
    for (name, bound) in parsed.bounds {
        let (column, stated) = (draft.column(name), bound.into_kind_and_bounds().1);
        let column = &mut draft.columns[column];
        (column.lower, column.upper) = (stated.lower.or(column.lower), stated.upper.or(column.upper));
    }
    for (names, section) in [(&parsed.generals, "General"), (&parsed.integers, "Integer"), (&parsed.binaries, "Binary")]
    {
        if let Some(name) = names.first() {
            draft.integer(line_of(name), name, &format!("the section `{section}`"))?;
        }
        for &name in names {
            let column = draft.column(name);
            let column = &mut draft.columns[column];
            if section == "Binary" {
                (column.lower, column.upper) =
                    (column.lower.map(|lower| lower.max(0.0)), Some(column.upper.unwrap_or(1.0).min(1.0)));
            }
        }
    }
    Ok(())
}
