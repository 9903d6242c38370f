//! The format of cdd and lrs. In an H-representation each row `b a1 ... an` says `b + a · x >= 0`. In a
//! V-representation a row `1 x1 ... xn` is a point, and `0 x1 ... xn` a ray.

use std::collections::BTreeSet;

use faer::Mat;
use isotrope_oracles::{MOST_VARIABLES, Objective, Polytope, Problem, ProblemError, Region, Sense};

use crate::Fault;
use crate::error::excerpt;
use crate::source::lines;

/// A word and its line.
type Word<'a> = (usize, &'a str);

pub(crate) fn recognizes(text: &str) -> bool {
    lines(text).any(|(_, line)| line.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("begin")))
}

/// What stands before `begin` and after `end`. Titles, and options that only steer cdd or lrs, are passed over.
#[derive(Default)]
struct Options {
    /// `(row counted from 1, line)`.
    equalities: BTreeSet<(usize, usize)>,
    nonnegative: bool,
    generators: bool,
    objective: Option<(Sense, usize, Vec<f64>)>,
}

pub(crate) fn parse(text: &str) -> Result<Problem, Fault> {
    let words = words(text);
    let is = |keyword: &'static str| move |word: &Word<'_>| word.1.eq_ignore_ascii_case(keyword);
    let starts_line = |k: usize| k == 0 || words[k - 1].0 != words[k].0;
    // A title may start with the word too, so the block is the last one that does.
    let begin = (0..words.len())
        .rfind(|&k| is("begin")(&words[k]) && starts_line(k))
        .ok_or_else(|| Fault::new("there is no `begin`"))?;
    let length = words[begin..].iter().position(is("end"));
    let end = begin
        + length
            .ok_or_else(|| Fault::at(words[begin].0, "this `begin` has no `end`; the file may have been cut off"))?;
    let mut options = Options::default();
    options.read(&words[..begin])?;
    options.read(&words[end + 1..])?;

    let (declared, columns, entries) = size_line(words[begin].0, &words[begin + 1..end])?;
    let numbers: Vec<_> = entries.iter().map(|&word| number(word)).collect::<Result<_, _>>()?;
    let rows: Vec<_> = numbers.chunks(columns).collect();
    // With `nonnegative`, some files also spell out the rows that it implies, without counting them.
    let implied = |row: &&[f64]| options.nonnegative && row[0] == 0.0 && row.iter().all(|&a| a >= 0.0);
    let counted = declared.is_none_or(|count| rows.get(count..).is_some_and(|extra| extra.iter().all(implied)));
    if numbers.len() % columns != 0 || !counted {
        return Err(miscount(words[begin + 1].0, declared, columns, entries));
    }
    if let Some(&(row, line)) = options.equalities.iter().find(|equality| !(1..=rows.len()).contains(&equality.0)) {
        return Err(Fault::at(line, format!("`linearity` names row {row}, but the rows are 1 to {}", rows.len())));
    }

    let line = |row: usize| entries[(row - 1) * columns].0;
    let region = if options.generators {
        options.hull(&rows, columns - 1, line)
    } else {
        options.inequalities(&rows, columns - 1, line)
    };
    let problem = Problem::from(region?);
    let Some((sense, line, row)) = options.objective else { return Ok(problem) };
    if row.len() != columns {
        return Err(Fault::at(line, format!("the objective has {} numbers, but the rows have {columns}", row.len())));
    }
    Ok(problem.with_objective(Objective {
        terms: row[1..].iter().copied().enumerate().collect(),
        constant: row[0],
        sense,
    })?)
}

/// All words outside comments.
fn words(text: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word<'_>> = Vec::new();
    for (line, content) in lines(text) {
        // lrs writes stars for a number of rows that it does not know yet.
        let after_begin = words.last().is_some_and(|word| word.1.eq_ignore_ascii_case("begin"));
        let mut parts = content.split_whitespace().peekable();
        let stars = parts.next_if(|word| after_begin && word.len() > 2 && word.bytes().all(|byte| byte == b'*'));
        words.extend(
            stars.into_iter().chain(parts.take_while(|word| !word.starts_with(['*', '#']))).map(|word| (line, word)),
        );
    }
    words
}

/// The declared numbers of rows and columns, and the words that follow.
fn size_line<'a>(begin: usize, block: &'a [Word<'a>]) -> Result<(Option<usize>, usize, &'a [Word<'a>]), Fault> {
    let expected =
        |line| Fault::at(line, "expected the numbers of rows and columns and their type, as in `4 3 rational`");
    let [(line, rows), (_, columns), (_, kind), entries @ ..] = block else { return Err(expected(begin + 1)) };
    let rows = if rows.starts_with('*') { None } else { Some(rows.parse().map_err(|_| expected(*line))?) };
    let known_kind = ["integer", "rational", "real"].iter().any(|known| known.eq_ignore_ascii_case(kind));
    let columns = columns.parse().ok().filter(|&columns| columns >= 2 && known_kind).ok_or_else(|| expected(*line))?;
    if rows.unwrap_or(0).max(columns) > MOST_VARIABLES {
        return Err(Fault::at(*line, ProblemError::TooLarge));
    }
    Ok((rows, columns, entries))
}

fn miscount(size_line: usize, rows: Option<usize>, columns: usize, entries: &[Word<'_>]) -> Fault {
    let odd_line = entries.chunk_by(|a, b| a.0 == b.0).find(|line| line.len() != columns);
    match (odd_line, rows) {
        (Some(line), _) => Fault::at(
            line[0].0,
            format!(
                "expected {columns} numbers as line {size_line} declares (the constant and {} coefficients), found {}",
                columns - 1,
                line.len()
            ),
        ),
        (None, rows) => {
            Fault::at(size_line, format!("expected {} rows, found {}", rows.unwrap_or(0), entries.len() / columns))
        }
    }
}

impl Options {
    /// Whether `linearity` names a row, counted from 1.
    fn is_linear(&self, row: usize) -> bool {
        self.equalities.range((row, 0)..(row + 1, 0)).next().is_some()
    }

    /// The set of an H-representation. `line` gives the line of a row, counted from 1.
    fn inequalities(&self, rows: &[&[f64]], variables: usize, line: impl Fn(usize) -> usize) -> Result<Region, Fault> {
        let lowest = if self.nonnegative { 0.0 } else { f64::NEG_INFINITY };
        let mut polytope = Polytope::unnamed(vec![(lowest, f64::INFINITY); variables])?;
        for (i, row) in (1..).zip(rows) {
            let (terms, upper) =
                (row[1..].iter().copied().enumerate(), if self.is_linear(i) { -row[0] } else { f64::INFINITY });
            polytope.add_row(format!("row {i}"), terms, -row[0], upper).map_err(|error| Fault::at(line(i), error))?;
        }
        Ok(polytope.into())
    }

    /// The set of a V-representation. A ray that `linearity` names is a whole line, and rays alone start at the origin.
    fn hull(&self, rows: &[&[f64]], variables: usize, line: impl Fn(usize) -> usize) -> Result<Region, Fault> {
        let (mut points, mut rays) = (Vec::new(), Vec::new());
        for (i, row) in (1..).zip(rows) {
            let over = |divisor: f64| row[1..].iter().map(|x| x / divisor).collect::<Vec<_>>();
            match (row[0], self.is_linear(i)) {
                (0.0, false) => rays.push(over(1.0)),
                (0.0, true) => rays.extend([over(1.0), over(-1.0)]),
                (1.0, false) => points.push(over(1.0)),
                (1.0, true) => {
                    return Err(Fault::at(line(i), "`linearity` names this point, but only a ray can be a line"));
                }
                _ => {
                    return Err(Fault::at(
                        line(i),
                        "a row of a V-representation starts with 1 for a point or 0 for a ray",
                    ));
                }
            }
        }
        if points.is_empty() && !rays.is_empty() {
            points.push(vec![0.0; variables]);
        }
        let [points, rays] = [points, rays].map(|rows| Mat::from_fn(rows.len(), variables, |i, j| rows[i][j]));
        Ok(isotrope_hulls::vertex_polytope(points.as_ref(), Some(rays.as_ref()))?)
    }

    fn read(&mut self, words: &[Word<'_>]) -> Result<(), Fault> {
        let mut rest = words;
        for whole_line in words.chunk_by(|a, b| a.0 == b.0) {
            let (line, keyword) = (whole_line[0].0, whole_line[0].1.to_ascii_lowercase());
            // Arguments may run on over the following lines.
            let arguments = rest[1..].iter().map_while(|&word| number(word).ok());
            rest = &rest[whole_line.len()..];
            match keyword.as_str() {
                "v-representation" => self.generators = true,
                "nonnegative" => self.nonnegative |= whole_line.len() == 1,
                "linearity" | "equality" | "partial_enum" => {
                    let arguments: Vec<_> = arguments.collect();
                    let whole = arguments.iter().all(|number| number.fract() == 0.0);
                    let listed = arguments.split_first().filter(|(count, rows)| whole && **count == rows.len() as f64);
                    let (_, rows) = listed
                        .ok_or_else(|| Fault::at(line, format!("`{keyword}` needs a count and then that many rows")))?;
                    self.equalities.extend(rows.iter().map(|&row| (row as usize, line)));
                }
                "project" | "eliminate" | "extract" if arguments.clone().next().is_some() => {
                    return Err(Fault::at(
                        line,
                        format!("`{keyword}` asks for another set than the rows state, which is not supported"),
                    ));
                }
                _ => {
                    let sense = keyword.parse::<Sense>().ok().filter(|_| arguments.clone().next().is_some());
                    if let Some(sense) = sense {
                        self.objective = Some((sense, line, arguments.collect()));
                    }
                }
            }
        }
        Ok(())
    }
}

/// A decimal number or a fraction.
fn number((line, word): Word<'_>) -> Result<f64, Fault> {
    let value = match word.split_once('/') {
        None => word.parse().ok(),
        Some((above, below)) => {
            // Exact arithmetic leaves integers of hundreds of digits, so both are first divided by a power of ten.
            let shift = below.len().saturating_sub(100);
            let scaled = |digits: &str| {
                if shift == 0 { digits.parse::<f64>() } else { format!("{digits}e-{shift}").parse() }.ok()
            };
            scaled(above).zip(scaled(below)).map(|(above, below)| above / below)
        }
    };
    let hint = if word.contains(',') { "; write decimals with a point, and part numbers by spaces" } else { "" };
    value
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| Fault::at(line, format!("`{}` is not a number{hint}", excerpt(word))))
}
