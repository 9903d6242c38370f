//! MATLAB files with a COBRA model or a PolytopeSampler problem, as one struct or as loose variables.

mod cobra;
mod elements;

use elements::{Array, Bytes, COMPRESSED, MATRIX};
use flate2::read::ZlibDecoder;
use isotrope_oracles::{Density, Problem};

use crate::{Arrays, Fault, Integers, MOST_BYTES, Numbers, source};

const HEADER: usize = 128;
/// Each matrix with the names that it may have.
const INEQUALITIES: &[&str] = &["Aineq", "A_ub", "A"];
const EQUATIONS: &[&str] = &["Aeq", "A_eq"];

pub(crate) fn recognizes(bytes: &[u8]) -> bool {
    bytes.starts_with(b"MATLAB ") && matches!(bytes.get(HEADER - 2..HEADER), Some(b"IM" | b"MI"))
}

/// The arrays of one model.
struct Fields<'a>(Vec<Array<'a>>);

impl<'a> Fields<'a> {
    /// The one that has any of the names and is not empty.
    fn get(&self, names: &[&str]) -> Result<Option<&Array<'a>>, Fault> {
        let mut found = self.0.iter().filter(|array| names.contains(&array.name.as_str()) && !array.is_empty());
        match (found.next(), found.next()) {
            (Some(one), Some(other)) => Err(Fault::new(format!("it has both `{}` and `{}`", one.name, other.name))),
            (one, _) => Ok(one),
        }
    }

    fn has(&self, names: &[&str]) -> bool {
        !matches!(self.get(names), Ok(None))
    }

    fn read<T>(&self, names: &[&str], read: fn(&Array<'a>) -> Result<T, Fault>) -> Result<Option<T>, Fault> {
        self.get(names)?.map(read).transpose()
    }

    fn is_model(&self) -> bool {
        [&["S"], INEQUALITIES, EQUATIONS, &["lb"]].iter().any(|names| self.has(names))
    }
}

pub(crate) fn parse(bytes: &[u8], integers: Integers) -> Result<Problem, Fault> {
    let big_endian = bytes[HEADER - 2] == b'M';
    if bytes[HEADER - if big_endian { 4 } else { 3 }] != 1 {
        return Err(Fault::new(
            "it is a MAT-file of version 7.3; in MATLAB, load it and save it again with save('model.mat', 'model', '-v7')",
        ));
    }
    let (mut rest, mut room, mut contents) = (Bytes { bytes: &bytes[HEADER..], big_endian }, MOST_BYTES, Vec::new());
    while !rest.bytes.is_empty() {
        let whole = rest.bytes;
        let (kind, content) = rest.element()?;
        contents.push(match kind {
            COMPRESSED => source::inflate(ZlibDecoder::new(content.bytes), room)?,
            _ => whole[..whole.len() - rest.bytes.len()].into(),
        });
        room = room.saturating_sub(contents.last().map_or(0, |content| content.len() as u64));
    }
    let (mut loose, mut models) = (Vec::new(), Vec::new());
    for bytes in &contents {
        let (MATRIX, content) = (Bytes { bytes, big_endian }).element()? else { continue };
        let array = Array::new(content)?;
        models.extend(Some((array.name.clone(), Fields(array.fields()?))).filter(|model| model.1.is_model()));
        loose.push(array);
    }
    let loose = Fields(loose);
    let fields = match &models[..] {
        [] if loose.is_model() => &loose,
        [] => return Err(Fault::new("it holds no model: no struct or variable has S, Aeq, Aineq or lb")),
        [(_, fields)] => fields,
        [(one, _), (other, _), ..] => {
            return Err(Fault::new(format!("it holds several models, such as `{one}` and `{other}`; save one alone")));
        }
    };
    if fields.has(&["S"]) { cobra::problem(fields, integers) } else { polytope(fields) }
}

/// PolytopeSampler's density is `exp(-f)`, where `df` is either the gradient of a linear `f` or a function handle.
fn polytope(fields: &Fields<'_>) -> Result<Problem, Fault> {
    let is_code = |array: &&Array<'_>| {
        ["f", "df", "ddf"].contains(&array.name.as_str())
            && !array.is_empty()
            && !(array.name == "df" && array.is_numeric())
    };
    if let Some(array) = fields.0.iter().find(is_code) {
        let cause = format!("`{}` states a function, which is not supported; only a vector `df` is", array.name);
        return Err(Fault::new(cause));
    }
    let numbers = |names| {
        let numbers =
            |values: Vec<f64>| if let [one] = values[..] { Numbers::Same(one) } else { Numbers::Listed(values) };
        fields.read(names, Array::vector).map(|values| values.map(numbers))
    };
    let lone = fields.read(&["lb"], Array::vector)?.filter(|_| !fields.has(INEQUALITIES) && !fields.has(EQUATIONS));
    let arrays = Arrays {
        a_ub: fields.read(INEQUALITIES, Array::matrix)?,
        b_ub: numbers(&["bineq", "b_ub", "b"])?,
        a_eq: fields.read(EQUATIONS, Array::matrix)?,
        b_eq: numbers(&["beq", "b_eq"])?,
        lb: lone.map(Numbers::Listed).or(numbers(&["lb"])?),
        ub: numbers(&["ub"])?,
        c: numbers(&["c"])?,
        sense: fields.read(&["sense"], Array::texts)?.map(|words| words.concat()),
        names: fields.read(&["names"], Array::texts)?,
    };
    let rate = fields.read(&["df"], Array::vector)?.filter(|rate| rate.iter().any(|&rate| rate != 0.0));
    Ok(arrays.into_problem()?.with_density(rate.map_or(Density::Uniform, Density::Exponential))?)
}
