//! Writers of problems with linear constraints: the native JSON file, `.ine` and free MPS.

use std::collections::HashSet;
use std::io::{self, Write};

use isotrope_linalg_kernels::{SparseRows, dense};
use isotrope_oracles::{Density, Polytope, Problem, Sense, Subject, short_number};
use serde_json::{Map, Value, json};

use super::Destination;
use crate::program::INFINITE;
use crate::{Fault, FileError};

/// An `.ine` file lists its zeros.
const MOST_INE_ENTRIES: usize = 400_000_000;

/// A format that problems can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemFormat {
    /// The native file.
    Json,
    /// That of cdd.
    Ine,
    /// Free MPS.
    Mps,
}

impl ProblemFormat {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Json, Self::Ine, Self::Mps];

    /// Its extension.
    pub fn name(self) -> &'static str {
        ["json", "ine", "mps"][self as usize]
    }
}

/// Writes a problem in the given format, or else in the one that the extension names. It fails if the format cannot
/// state the same law, and gives notices about names that it cannot keep.
pub fn write_problem(
    problem: &Problem,
    to: &Destination,
    format: Option<ProblemFormat>,
) -> Result<Vec<String>, FileError> {
    let (polytope, extension) = (problem.polytope(), to.path().extension().unwrap_or_default());
    let named = isotrope_oracles::by_name(&ProblemFormat::ALL, ProblemFormat::name, &extension.to_string_lossy());
    let refuse = |cause: &str| Fault::new(cause).in_file(to.path());
    let format = (format.or(named).or(to.is_stream().then_some(ProblemFormat::Json)))
        .ok_or_else(|| refuse("the name of the output must end in .json, .ine or .mps"))?;
    let limits = || polytope.bounds().iter().chain(polytope.row_limits()).flat_map(|limits| [limits.0, limits.1]);
    let mut notices = Vec::new();
    match format {
        _ if !problem.region().pieces().is_empty() || matches!(problem.density(), Density::Function(_)) => {
            return Err(refuse("only linear constraints can be converted; a prepared problem holds any body"));
        }
        ProblemFormat::Json => to.write(|sink| writeln!(sink, "{}", native(problem))),
        _ if *problem.density() != Density::Uniform => return Err(refuse("only the JSON file can hold a density")),
        ProblemFormat::Ine if limits().count().saturating_mul(polytope.variables()) > MOST_INE_ENTRIES => {
            return Err(refuse("the problem is too large for an .ine file, which lists every zero"));
        }
        ProblemFormat::Ine => {
            if polytope.names().iter().enumerate().any(|(j, name)| *name != format!("x{j}")) {
                notices.push("an .ine file has no names; the variables keep their order".into());
            }
            to.write(|sink| write_ine(problem, sink))
        }
        ProblemFormat::Mps if limits().any(|limit| limit.is_finite() && limit.abs() >= INFINITE) => {
            return Err(refuse("the problem has a finite limit of 1e20 or more, which MPS would take as infinite"));
        }
        ProblemFormat::Mps => {
            let names = as_words(polytope.names().iter().map(String::as_str));
            if let Some((old, new)) = polytope.names().iter().zip(&names).find(|pair| pair.0 != pair.1) {
                notices.push(format!("MPS cannot hold every name: `{old}`, for one, became `{new}`"));
            }
            to.write(|sink| write_mps(problem, &names, sink))
        }
    }?;
    Ok(notices)
}

/// `sign * subject <= sign * limit`, or an equation if the sign is 0.
struct Statement {
    subject: Subject,
    sign: i8,
    limit: f64,
}

impl Statement {
    fn all(polytope: &Polytope, subjects: impl Iterator<Item = Subject>) -> Vec<Self> {
        let of = |subject| {
            let (lower, upper) = polytope.limits(subject);
            let sides = if lower == upper { vec![(0, lower)] } else { vec![(1, upper), (-1, lower)] };
            sides.into_iter().filter(|side| side.1.is_finite()).map(move |(sign, limit)| Self { subject, sign, limit })
        };
        subjects.flat_map(of).collect()
    }

    fn rows(polytope: &Polytope) -> Vec<Self> {
        Self::all(polytope, (0..polytope.rows()).map(Subject::Row))
    }

    fn terms(&self, polytope: &Polytope) -> Vec<(usize, f64)> {
        match self.subject {
            Subject::Variable(j) => vec![(j, 1.0)],
            Subject::Row(i) => polytope.matrix().row(i).into(),
        }
    }

    /// What turns it into an upper limit.
    fn factor(&self) -> f64 {
        if self.sign < 0 { -1.0 } else { 1.0 }
    }
}

/// The objective's coefficient of each variable.
fn costs(problem: &Problem) -> Vec<f64> {
    let mut costs = vec![0.0; problem.polytope().variables()];
    problem.objective().iter().flat_map(|objective| &objective.terms).for_each(|&(j, c)| costs[j] += c);
    costs
}

/// Infinite numbers become `null`, as the file wants them.
fn native(problem: &Problem) -> Value {
    let (polytope, mut file) = (problem.polytope(), Map::new());
    let (lower, upper): (Vec<_>, Vec<_>) = polytope.bounds().iter().copied().unzip();
    let mut add = |key: &str, value| file.insert(key.into(), value);
    add("names", json!(polytope.names()));
    add("lb", json!(lower));
    add("ub", json!(upper));
    let (equations, inequalities): (Vec<_>, _) = Statement::rows(polytope).into_iter().partition(|row| row.sign == 0);
    for (kind, statements) in [("ub", inequalities), ("eq", equations)].into_iter().filter(|kind| !kind.1.is_empty()) {
        let entries = statements
            .iter()
            .enumerate()
            .flat_map(|(i, row)| row.terms(polytope).into_iter().map(move |(j, value)| (i, j, row.factor() * value)));
        let ((rows, cols, values), shape): ((Vec<_>, Vec<_>, Vec<_>), _) =
            (entries.collect(), [statements.len(), lower.len()]);
        add(&format!("A_{kind}"), json!({ "shape": shape, "rows": rows, "cols": cols, "values": values }));
        add(&format!("b_{kind}"), statements.iter().map(|row| row.factor() * row.limit + 0.0).collect());
    }
    if let Some(objective) = problem.objective() {
        add("c", json!(costs(problem)));
        add("constant", json!(objective.constant));
        add("sense", json!(if objective.sense == Sense::Minimize { "min" } else { "max" }));
    }
    let (kind, mut density) = (problem.density().kind(), Map::new());
    density.insert("kind".into(), kind.into());
    density.extend(match problem.density() {
        Density::Exponential(rate) => vec![("rate".into(), json!(rate))],
        Density::Dirichlet(alpha) => vec![("alpha".into(), json!(alpha))],
        Density::Gaussian(gaussian) => {
            let spread = gaussian.whitening().map(|whitening| {
                let factor = dense::invert_lower(whitening.to_matrix().as_ref());
                let covariance = dense::product(factor.as_ref(), factor.transpose());
                ("covariance".into(), covariance.row_iter().map(|row| Value::from_iter(row.iter().copied())).collect())
            });
            vec![("mean".into(), json!(gaussian.mean())), spread.unwrap_or(("sd".into(), json!(gaussian.sds())))]
        }
        _ => return file.into(),
    });
    file.insert("density".into(), density.into());
    file.into()
}

fn write_ine(problem: &Problem, sink: &mut dyn Write) -> io::Result<()> {
    let (polytope, n) = (problem.polytope(), problem.polytope().variables());
    let mut statements = Statement::rows(polytope);
    statements.extend(Statement::all(polytope, (0..n).map(Subject::Variable)));
    let equations: Vec<_> = (1..).zip(&statements).filter(|row| row.1.sign == 0).map(|row| row.0.to_string()).collect();
    let line = |constant: f64, rest: Vec<f64>| -> String {
        [constant].into_iter().chain(rest).map(|number| format!(" {}", short_number(number + 0.0))).collect()
    };
    writeln!(sink, "H-representation")?;
    if !equations.is_empty() {
        writeln!(sink, "linearity {} {}", equations.len(), equations.join(" "))?;
    }
    writeln!(sink, "begin\n{} {} real", statements.len(), n + 1)?;
    for statement in &statements {
        let mut row = vec![0.0; n];
        statement.terms(polytope).into_iter().for_each(|(j, value)| row[j] = -statement.factor() * value);
        writeln!(sink, "{}", line(statement.factor() * statement.limit, row))?;
    }
    writeln!(sink, "end")?;
    let Some(objective) = problem.objective() else { return Ok(()) };
    let sense = if objective.sense == Sense::Minimize { "minimize" } else { "maximize" };
    writeln!(sink, "{sense}\n{}", line(objective.constant, costs(problem)))
}

/// Distinct names with no space, quote or comment mark.
fn as_words<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let word = |(index, name): (usize, &str)| {
        let mut word = name.replace(|c: char| c.is_whitespace() || c.is_control() || "$*'".contains(c), "_");
        while word.is_empty() || !taken.insert(word.clone()) {
            word = format!("{word}_{index}");
        }
        word
    };
    names.enumerate().map(word).collect()
}

fn write_mps(problem: &Problem, names: &[String], sink: &mut dyn Write) -> io::Result<()> {
    let (polytope, objective) = (problem.polytope(), problem.objective());
    let statements = Statement::rows(polytope);
    let rows = as_words(["objective"].into_iter().chain(statements.iter().map(|row| polytope.name(row.subject))));
    let maximized = objective.is_some_and(|objective| objective.sense == Sense::Maximize);
    writeln!(sink, "NAME isotrope\n{}ROWS\n N  objective", if maximized { "OBJSENSE\n    MAX\n" } else { "" })?;
    for (statement, row) in statements.iter().zip(&rows[1..]) {
        writeln!(sink, " {}  {row}", ["G", "E", "L"][(statement.sign + 1) as usize])?;
    }
    writeln!(sink, "COLUMNS")?;
    let columns = SparseRows::from_rows(names.len(), statements.iter().map(|row| row.terms(polytope))).transpose();
    for ((name, column), cost) in names.iter().zip(columns.iter()).zip(costs(problem)) {
        let cost = (cost != 0.0 || column.is_empty()).then_some((0, cost));
        for (row, value) in cost.into_iter().chain(column.iter().map(|&(i, value)| (i + 1, value))) {
            writeln!(sink, "    {name}  {}  {}", rows[row], short_number(value))?;
        }
    }
    writeln!(sink, "RHS")?;
    let limits = [-objective.map_or(0.0, |objective| objective.constant)].into_iter();
    for (row, limit) in rows.iter().zip(limits.chain(statements.iter().map(|row| row.limit))).filter(|row| row.1 != 0.0)
    {
        writeln!(sink, "    RHS  {row}  {}", short_number(limit))?;
    }
    writeln!(sink, "BOUNDS")?;
    for (name, &(lower, upper)) in names.iter().zip(polytope.bounds()) {
        let bounds = match (lower.is_finite(), upper.is_finite()) {
            (false, false) => vec![("FR", lower)],
            (true, false) => vec![("LO", lower)],
            (bounded, true) => vec![(if bounded { "LO" } else { "MI" }, lower), ("UP", upper)],
        };
        for (kind, bound) in bounds {
            let number = if bound.is_finite() { format!("  {}", short_number(bound)) } else { String::new() };
            writeln!(sink, " {kind} BOUND  {name}{number}")?;
        }
    }
    writeln!(sink, "ENDATA")
}
