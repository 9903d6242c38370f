//! NumPy's `.npy` arrays, and `.npz` archives with the keys of the native file.

use std::io::Cursor;

use isotrope_oracles::Problem;
use npyz::{DType, NpyFile, Order, TypeChar};

use crate::error::{excerpt, unknown};
use crate::json::{Arrays, Numbers, Rows};
use crate::{Fault, MOST_BYTES, source};

pub(crate) const NPY_MAGIC: &[u8] = b"\x93NUMPY";
pub(crate) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// NumPy's own reader takes no longer header.
const MOST_HEADER_BYTES: usize = 10_000;
const KEYS: [&str; 11] = ["A_ub", "b_ub", "A_eq", "b_eq", "lb", "ub", "c", "sense", "names", "A", "b"];

/// An array whose header asks for no more than the bytes could hold.
fn open(bytes: &[u8]) -> Result<NpyFile<&[u8]>, Fault> {
    let size = if bytes.get(6) == Some(&1) { 2 } else { 4 };
    let length = bytes
        .get(8..8 + size)
        .map_or(usize::MAX, |length| length.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte)));
    let header = bytes.get(8 + size..).and_then(|rest| rest.get(..length)).filter(|_| length <= MOST_HEADER_BYTES);
    // The parser of headers recurses, and multiplies the shape without a check.
    let is_tame = |header: &&[u8]| {
        let text = String::from_utf8_lossy(header);
        let shape = text.split("shape").nth(1).unwrap_or_default().split(|c: char| !c.is_ascii_digit());
        let entries: f64 = shape.filter_map(|digits| digits.parse::<f64>().ok()).map(|size| size.max(1.0)).product();
        text.matches(['(', '[', '{']).count() <= 2 && entries <= MOST_BYTES as f64
    };
    header.filter(is_tame).ok_or_else(|| Fault::new("it is not a plain NumPy array"))?;
    let array = NpyFile::new(bytes).map_err(|error| Fault::new(excerpt(&error.to_string())))?;
    match array.dtype() {
        DType::Plain(kind) if kind.type_char() == TypeChar::Object => Err(Fault::new(
            "it holds pickled objects; save plain arrays, with toarray() for a sparse matrix and inf for None",
        )),
        kind if kind
            .num_bytes()
            .is_none_or(|size| size == 0 || size as f64 * array.len() as f64 > bytes.len() as f64) =>
        {
            Err(Fault::new("the array is cut short"))
        }
        _ => Ok(array),
    }
}

/// The shape of an array, and its numbers row after row.
pub(crate) fn numbers(bytes: &[u8]) -> Result<(Vec<usize>, Vec<f64>), Fault> {
    fn read<T: npyz::Deserialize>(bytes: &[u8], convert: fn(T) -> f64) -> Option<std::io::Result<Vec<f64>>> {
        Some(NpyFile::new(bytes).ok()?.data().ok()?.map(|value| value.map(convert)).collect())
    }
    let array = open(bytes)?;
    let values = (read::<f64>(bytes, |x| x).or_else(|| read::<f32>(bytes, f64::from)))
        .or_else(|| read::<i64>(bytes, |x| x as f64).or_else(|| read::<u64>(bytes, |x| x as f64)))
        .or_else(|| read::<i32>(bytes, f64::from).or_else(|| read::<u32>(bytes, f64::from)))
        .or_else(|| read::<i16>(bytes, f64::from).or_else(|| read::<u16>(bytes, f64::from)))
        .or_else(|| read::<i8>(bytes, f64::from).or_else(|| read::<u8>(bytes, f64::from)))
        .or_else(|| read::<bool>(bytes, f64::from))
        .ok_or_else(|| Fault::new(format!("the array must hold real numbers, not {}", array.dtype().descr())))?
        .map_err(Fault::new)?;
    let shape: Vec<_> = array.shape().iter().map(|&size| size as usize).collect();
    if array.order() == Order::C {
        return Ok((shape, values));
    }
    let stored = |index: usize| {
        let step = |(rest, place): (usize, usize), (size, stride): (&usize, &u64)| {
            (rest / size, place + rest % size * *stride as usize)
        };
        shape.iter().zip(array.strides()).rfold((index, 0), step).1
    };
    let values = (0..values.len()).map(|index| values[stored(index)]).collect();
    Ok((shape, values))
}

fn texts(bytes: &[u8]) -> Result<Vec<String>, Fault> {
    open(bytes)?.into_vec().map_err(|_| Fault::new("the array must hold text"))
}

fn vector(bytes: &[u8]) -> Result<Numbers, Fault> {
    match numbers(bytes)? {
        (shape, values) if shape.is_empty() => Ok(Numbers::Same(values[0])),
        (shape, values) if shape.iter().filter(|&&size| size != 1).count() <= 1 => Ok(Numbers::Listed(values)),
        (shape, _) => Err(Fault::new(format!("it must be a vector, but has the shape {shape:?}"))),
    }
}

fn matrix(bytes: &[u8]) -> Result<Option<Rows>, Fault> {
    match numbers(bytes)? {
        (shape, _) if shape.first() == Some(&0) => Ok(None),
        (shape, values) if let [columns] | [_, columns] = shape[..] => Ok(Some(Rows::from_dense(columns, &values))),
        (shape, _) => Err(Fault::new(format!("it must be a matrix, but has the shape {shape:?}"))),
    }
}

/// `A` and `b` stand for `A_ub` and `b_ub`.
pub(crate) fn parse_archive(bytes: &[u8]) -> Result<Problem, Fault> {
    let damaged = |error| Fault::new(format!("cannot unpack it: {error}"));
    let (mut archive, mut arrays, mut room) =
        (zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, Arrays::default(), MOST_BYTES);
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        let Some(key) = name.strip_suffix(".npy") else {
            return Err(Fault::new("it is a zip archive, but not NumPy's; unpack it, or save a spreadsheet as CSV"));
        };
        let bytes = source::inflate(member, room)?;
        room -= bytes.len() as u64;
        let repeated = match key {
            "A_ub" | "A" => matrix(&bytes).map(|rows| std::mem::replace(&mut arrays.a_ub, rows).is_some()),
            "A_eq" => matrix(&bytes).map(|rows| std::mem::replace(&mut arrays.a_eq, rows).is_some()),
            "b_ub" | "b" => vector(&bytes).map(|vector| arrays.b_ub.replace(vector).is_some()),
            "b_eq" => vector(&bytes).map(|vector| arrays.b_eq.replace(vector).is_some()),
            "lb" => vector(&bytes).map(|vector| arrays.lb.replace(vector).is_some()),
            "ub" => vector(&bytes).map(|vector| arrays.ub.replace(vector).is_some()),
            "c" => vector(&bytes).map(|vector| arrays.c.replace(vector).is_some()),
            "sense" => texts(&bytes).map(|words| arrays.sense.replace(words.concat()).is_some()),
            "names" => texts(&bytes).map(|names| arrays.names.replace(names).is_some()),
            _ => return Err(Fault::new(format!("the archive has {}", unknown("key", key, KEYS)))),
        };
        if repeated.map_err(|fault| Fault::new(format!("`{key}`: {fault}")))? {
            return Err(Fault::new(format!("`{key}` is given twice, under two names")));
        }
    }
    arrays.into_problem()
}
