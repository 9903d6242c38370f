//! MPS files, free or fixed. Fields are parted by spaces if that makes sense of the whole file, and else by their places.

use std::collections::HashMap;

use isotrope_oracles::{Problem, Sense};

use super::{Draft, Row, unsupported};
use crate::error::{excerpt, unknown};
use crate::source::lines;
use crate::{Fault, Integers};

const INFINITY: f64 = f64::INFINITY;
/// Where the six fields of the fixed format start, and where the last ends.
const PLACES: [usize; 7] = [0, 4, 14, 24, 39, 49, 72];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Section {
    Name,
    Sense,
    ObjectiveName,
    Rows,
    Columns,
    Sides,
    Ranges,
    Bounds,
    End,
    Refused(&'static str),
}

const SECTIONS: [(&str, Section); 20] = [
    ("NAME", Section::Name),
    ("OBJSENSE", Section::Sense),
    ("OBJSENS", Section::Sense),
    ("OBJNAME", Section::ObjectiveName),
    ("ROWS", Section::Rows),
    ("COLUMNS", Section::Columns),
    ("RHS", Section::Sides),
    ("RANGES", Section::Ranges),
    ("BOUNDS", Section::Bounds),
    ("ENDATA", Section::End),
    ("QUADOBJ", Section::Refused("quadratic")),
    ("QMATRIX", Section::Refused("quadratic")),
    ("QSECTION", Section::Refused("quadratic")),
    ("QCMATRIX", Section::Refused("quadratic")),
    ("CSECTION", Section::Refused("conic")),
    ("SOS", Section::Refused("special ordered set")),
    ("INDICATORS", Section::Refused("indicator")),
    ("GENCONS", Section::Refused("general constraint")),
    ("PWLOBJ", Section::Refused("piecewise linear")),
    ("LAZYCONS", Section::Refused("lazy constraint")),
];

pub(crate) fn recognizes(text: &str) -> bool {
    let mut headers = lines(text).map(|(_, line)| line.trim());
    ["ROWS", "COLUMNS"].iter().all(|wanted| headers.any(|line| line.eq_ignore_ascii_case(wanted)))
}

pub(crate) fn parse(text: &str, integers: Integers) -> Result<Problem, Fault> {
    let read = |fixed| Reader { draft: Draft::new(integers), fixed, own: Progress::default() }.read(text);
    // The reading that got farther knows the file better.
    read(false).or_else(|free| read(true).map_err(|fixed| if fixed.line > free.line { fixed } else { free }))
}

/// What the file has said about a row.
#[derive(Default)]
struct StatedRow {
    kind: u8,
    side: Option<f64>,
    range: Option<f64>,
}

#[derive(Default)]
struct Progress<'a> {
    rows: Vec<StatedRow>,
    places: HashMap<&'a str, usize>,
    objective: Option<&'a str>,
    /// The columns between integer markers, and whether one is open.
    marked: Vec<usize>,
    in_marker: bool,
    /// The first set of right-hand sides, of ranges and of bounds, and whether another has been passed over.
    sets: [Option<(&'a str, bool)>; 3],
}

struct Reader<'a> {
    draft: Draft<'a>,
    fixed: bool,
    own: Progress<'a>,
}

impl<'a> Reader<'a> {
    fn read(mut self, text: &'a str) -> Result<Problem, Fault> {
        let (mut section, mut fields, mut last) = (Section::Name, Vec::new(), 0);
        for (line, content) in lines(text).filter(|line| !line.1.trim_start().is_empty()) {
            last = line;
            if let Some(comment) = content.strip_prefix('*') {
                // PuLP states the sense only so.
                comment
                    .strip_prefix("SENSE:")
                    .and_then(|word| word.trim().parse::<Sense>().ok())
                    .inspect(|&sense| self.draft.objective.sense = sense);
                continue;
            }
            fields.clear();
            fields.extend(content.split_whitespace());
            if let Some(next) = header(section, content, &fields).map_err(|cause| Fault::at(line, cause))? {
                (section, _) = (next, fields.remove(0));
                match section {
                    Section::End => return self.finish(),
                    Section::Refused(kind) => {
                        return Err(unsupported(line, &format!("the {kind} section `{}`", content.trim())));
                    }
                    _ if fields.is_empty() => continue,
                    _ => {}
                }
            } else if self.fixed && !matches!(section, Section::Name | Section::Sense | Section::ObjectiveName) {
                fields = fixed_fields(content).ok_or_else(|| Fault::at(line, "the fields are not in their columns"))?;
            }
            // A dollar sign opens a comment where a row's name could stand.
            fields.truncate(
                (2..fields.len())
                    .find(|&k| fields[k].starts_with('$') && !self.knows(fields[k]))
                    .unwrap_or(fields.len()),
            );
            self.take(section, line, &fields)?;
        }
        Err(Fault::at(last, "there is no ENDATA; the file may have been cut off"))
    }

    fn knows(&self, name: &str) -> bool {
        self.own.places.contains_key(name) || self.draft.places.contains_key(name)
    }

    fn take(&mut self, section: Section, line: usize, fields: &[&'a str]) -> Result<(), Fault> {
        let expected = |what: &str| Err(Fault::at(line, format!("expected {what}")));
        match (section, fields) {
            (Section::Sense, _) => {
                let sense: Option<Sense> = fields[0].parse::<Sense>().ok();
                sense.map_or_else(
                    || expected("MIN or MAX"),
                    |sense| {
                        self.draft.objective.sense = sense;
                        Ok(())
                    },
                )
            }
            (Section::ObjectiveName, _) => {
                self.own.objective = Some(fields[0]);
                Ok(())
            }
            (Section::Rows, &[kind, name]) => self.row(line, kind, name),
            (Section::Rows, _) => expected("the type of a row and its name"),
            (Section::Columns, [_, marker, kind])
                if marker.trim_matches('\'').eq_ignore_ascii_case("MARKER") && kind.parse::<f64>().is_err() =>
            {
                self.own.in_marker = kind.trim_matches('\'').eq_ignore_ascii_case("INTORG");
                let closes = kind.trim_matches('\'').eq_ignore_ascii_case("INTEND");
                if self.own.in_marker || closes {
                    Ok(())
                } else {
                    Err(unsupported(line, &format!("the marker {}", excerpt(kind))))
                }
            }
            (Section::Columns, [name, pairs @ ..]) if matches!(pairs.len(), 2 | 4) => self.entries(line, name, pairs),
            (Section::Columns, _) => expected("a column's name, and one or two pairs of a row's name and a number"),
            (Section::Sides | Section::Ranges, _) if (2..=5).contains(&fields.len()) => {
                self.sides(line, section, fields)
            }
            (Section::Sides | Section::Ranges, _) => {
                expected("a set's name, and one or two pairs of a row's name and a number")
            }
            (Section::Bounds, [kind, rest @ ..]) => self.bound(line, &kind.to_ascii_uppercase(), rest),
            _ => Ok(()),
        }
    }

    fn row(&mut self, line: usize, kind: &str, name: &'a str) -> Result<(), Fault> {
        let &[kind @ (b'N' | b'L' | b'G' | b'E')] = kind.to_ascii_uppercase().as_bytes() else {
            return Err(Fault::at(line, format!("the row has {}", unknown("type", kind, ["N", "L", "G", "E"]))));
        };
        if self.own.places.insert(name, self.own.rows.len()).is_some() {
            return Err(Fault::at(line, format!("two rows are named `{}`", excerpt(name))));
        }
        self.own.objective = self.own.objective.or((kind == b'N').then_some(name));
        self.own.rows.push(StatedRow { kind, ..StatedRow::default() });
        self.draft.rows.push(Row { name: name.into(), terms: Vec::new(), limits: (-INFINITY, INFINITY) });
        Ok(())
    }

    /// The row and the number of a pair of fields.
    fn pair(&self, line: usize, pair: &[&str]) -> Result<(usize, f64), Fault> {
        let row = self
            .own
            .places
            .get(pair[0])
            .ok_or_else(|| Fault::at(line, format!("ROWS has no row `{}`", excerpt(pair[0]))))?;
        Ok((*row, number(line, pair[1])?))
    }

    fn entries(&mut self, line: usize, name: &'a str, pairs: &[&str]) -> Result<(), Fault> {
        let column = self.draft.column(name);
        if self.own.in_marker {
            self.draft.integer(line, name, "the marker INTORG")?;
            self.own.marked.push(column);
        }
        for pair in pairs.chunks(2) {
            let (row, value) = self.pair(line, pair)?;
            let terms = &mut self.draft.rows[row].terms;
            if terms.last().is_some_and(|last| last.0 == column) {
                return Err(Fault::at(
                    line,
                    format!("`{}` has two entries in the row `{}`", excerpt(name), excerpt(pair[0])),
                ));
            }
            terms.push((column, value));
        }
        Ok(())
    }

    /// Whether a set is the first of its `kind`, which is the one that counts.
    fn counts(&mut self, kind: usize, set: Option<&'a str>) -> bool {
        let Some(set) = set else { return true };
        let (first, noticed) = self.own.sets[kind].get_or_insert((set, false));
        if *first != set && !std::mem::replace(noticed, true) {
            let kind = ["RHS", "RANGES", "BOUNDS"][kind];
            self.draft
                .notices
                .push(format!("{kind} has several sets, and only the first, `{}`, is used", excerpt(first)));
        }
        *first == set
    }

    fn sides(&mut self, line: usize, section: Section, fields: &[&'a str]) -> Result<(), Fault> {
        let ((set, pairs), ranges) = (fields.split_at(fields.len() % 2), section == Section::Ranges);
        let counts = self.counts(ranges.into(), set.first().copied());
        for pair in pairs.chunks(2) {
            let (row, value) = self.pair(line, pair)?;
            let StatedRow { side, range, .. } = &mut self.own.rows[row];
            if counts && if ranges { range } else { side }.replace(value).is_some_and(|before| before != value) {
                return Err(Fault::at(line, format!("the row `{}` already has another value here", excerpt(pair[0]))));
            }
        }
        Ok(())
    }

    fn bound(&mut self, line: usize, kind: &str, fields: &[&'a str]) -> Result<(), Fault> {
        let bare = matches!(kind, "FR" | "MI" | "PL" | "BV");
        let (set, name, value) = match *fields {
            [name] if bare => (None, name, "0"),
            [set, name] if bare && self.draft.places.contains_key(name) => (Some(set), name, "0"),
            [name, value] => (None, name, value),
            [set, name, value] => (Some(set), name, value),
            _ => {
                return Err(Fault::at(
                    line,
                    "expected the type of a bound, a set's name, a column's name and a number",
                ));
            }
        };
        let column = self.draft.places.get(name);
        let column = *column.ok_or_else(|| Fault::at(line, format!("COLUMNS has no column `{}`", excerpt(name))))?;
        let value = Some(number(line, value)?);
        let (lower, upper) = match kind {
            "LO" | "LI" => (value, None),
            "UP" | "UI" => (None, value),
            "FX" => (value, value),
            "FR" => (Some(-INFINITY), Some(INFINITY)),
            "MI" => (Some(-INFINITY), None),
            "PL" => (None, Some(INFINITY)),
            "BV" => (Some(0.0), Some(1.0)),
            "SC" | "SI" => return Err(unsupported(line, &format!("the semi-continuous bound `{kind}`"))),
            _ => {
                let known = ["LO", "UP", "FX", "FR", "MI", "PL", "BV", "LI", "UI"];
                return Err(Fault::at(line, format!("the bound has {}", unknown("type", kind, known))));
            }
        };
        if self.counts(2, set) {
            if matches!(kind, "LI" | "UI" | "BV") {
                self.draft.integer(line, name, &format!("the bound `{kind}`"))?;
            }
            let column = &mut self.draft.columns[column];
            (column.lower, column.upper) = (lower.or(column.lower), upper.or(column.upper));
        }
        Ok(())
    }

    fn finish(self) -> Result<Problem, Fault> {
        let Self { mut draft, own, .. } = self;
        if let Some(name) = own.objective {
            let row = own.places.get(name).filter(|&&row| own.rows[row].kind == b'N');
            let row = *row.ok_or_else(|| Fault::new(format!("OBJNAME `{}` is no row of type N", excerpt(name))))?;
            draft.objective.terms = std::mem::take(&mut draft.rows[row].terms);
            draft.objective.constant = 0.0 - own.rows[row].side.unwrap_or(0.0);
        }
        for (row, StatedRow { kind, side, range }) in draft.rows.iter_mut().zip(&own.rows) {
            let (side, width) = (side.unwrap_or(0.0), range.map_or(INFINITY, f64::abs));
            let beyond = |width: f64| if width.is_finite() { side + width } else { width };
            row.limits = match (kind, range.unwrap_or(0.0)) {
                (b'L', _) | (b'E', ..0.0) => (beyond(-width), side),
                (b'E', 0.0) => (side, side),
                _ => (side, beyond(width)),
            };
        }
        let mut kinds = own.rows.iter().map(|row| row.kind);
        draft.rows.retain(|_| kinds.next() != Some(b'N'));
        for column in own.marked {
            let column = &mut draft.columns[column];
            column.upper = column.upper.or(column.lower.is_none().then_some(1.0));
        }
        let mut freed = Vec::new();
        for column in draft
            .columns
            .iter_mut()
            .filter(|column| column.lower.is_none() && column.upper.is_some_and(|upper| upper < 0.0))
        {
            column.lower = Some(-INFINITY);
            freed.push(column.name);
        }
        if let Some(first) = freed.first() {
            let more = if freed.len() > 1 { format!(", and so are {} more", freed.len() - 1) } else { String::new() };
            draft.notices.push(format!(
                "`{}` has a negative upper bound and no lower one, so it is free below{more}",
                excerpt(first)
            ));
        }
        draft.finish()
    }
}

/// The section that a line opens, if it does. Free files need not indent their data, so a header also stands alone.
fn header(present: Section, content: &str, fields: &[&str]) -> Result<Option<Section>, String> {
    let named = SECTIONS.iter().find(|section| section.0.eq_ignore_ascii_case(fields[0])).map(|section| section.1);
    let (at_margin, in_head) = (
        !content.starts_with(char::is_whitespace),
        matches!(present, Section::Name | Section::Sense | Section::ObjectiveName),
    );
    match named {
        Some(_) if fields.len() == 1 => Ok(named),
        Some(Section::Name) if in_head => Ok(named),
        Some(Section::Sense | Section::ObjectiveName | Section::Refused(_))
            if fields.len() == 2 && (at_margin || in_head) =>
        {
            Ok(named)
        }
        None if fields.len() == 1 && at_margin && !in_head => {
            Err(format!("this is {}", unknown("section", fields[0], SECTIONS.map(|section| section.0))))
        }
        _ => Ok(None),
    }
}

/// The fields that are not blank.
fn fixed_fields(content: &str) -> Option<Vec<&str>> {
    let field = |range: &[usize]| content.get(range[0].min(content.len())..range[1].min(content.len())).map(str::trim);
    PLACES
        .windows(2)
        .map(field)
        .filter(|field| *field != Some(""))
        .collect::<Option<Vec<_>>>()
        .filter(|fields| !fields.is_empty())
}

/// Fortran writes an exponent with a `D`.
fn number(line: usize, word: &str) -> Result<f64, Fault> {
    let value =
        word.parse().or_else(|_| word.replace(['d', 'D'], "e").parse()).ok().filter(|value: &f64| !value.is_nan());
    let hint = if word.contains(',') { "; write decimals with a point" } else { "" };
    value.ok_or_else(|| Fault::at(line, format!("`{}` is not a number{hint}", excerpt(word))))
}
