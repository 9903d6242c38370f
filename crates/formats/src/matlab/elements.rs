//! The data elements of a MAT-file of level 5, which MATLAB calls versions 6 and 7. An array is decoded only when it is
//! asked for, so the many fields of a model that do not matter can be of any class.

use isotrope_oracles::MOST_VARIABLES;

use crate::{Fault, Rows};

pub(super) const MATRIX: u32 = 14;
pub(super) const COMPRESSED: u32 = 15;
const UTF8: u32 = 16;
/// The classes of arrays.
const CELL: u8 = 1;
const STRUCT: u8 = 2;
const CHAR: u8 = 4;
const SPARSE: u8 = 5;
const NUMERIC: std::ops::RangeInclusive<u8> = 6..=15;
const OPAQUE: u8 = 17;
const COMPLEX: u32 = 0x800;

fn damaged() -> Fault {
    Fault::new("the MAT-file is cut short or damaged")
}

/// Some elements, or the content of one.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a> {
    pub bytes: &'a [u8],
    pub big_endian: bool,
}

impl<'a> Bytes<'a> {
    fn words<const N: usize>(self) -> impl Iterator<Item = [u8; N]> {
        self.bytes.as_chunks::<N>().0.iter().map(move |&word| {
            let mut word = word;
            if self.big_endian {
                word.reverse();
            }
            word
        })
    }

    /// Takes the next element, and gives its type and content.
    pub fn element(&mut self) -> Result<(u32, Self), Fault> {
        let mut tag = self.words().map(u32::from_le_bytes);
        let (first, second) = tag.next().zip(tag.next()).ok_or_else(damaged)?;
        let small = first >> 16 != 0;
        let (kind, start, length) = if small { (first & 0xffff, 4, first >> 16) } else { (first, 8, second) };
        let end = start + length as usize;
        let content = self.bytes.get(start..end).ok_or_else(damaged)?;
        self.bytes =
            self.bytes.get(if kind == COMPRESSED { end } else { end.next_multiple_of(8) }..).unwrap_or_default();
        Ok((kind, Self { bytes: content, ..*self }))
    }

    /// Takes an element of numbers, which may be stored in a smaller type than their class.
    fn numbers(&mut self) -> Result<Vec<f64>, Fault> {
        let (kind, content) = self.element()?;
        Ok(match kind {
            1 => content.words().map(|word| i8::from_le_bytes(word).into()).collect(),
            2 => content.words().map(|word| u8::from_le_bytes(word).into()).collect(),
            3 => content.words().map(|word| i16::from_le_bytes(word).into()).collect(),
            4 | 17 => content.words().map(|word| u16::from_le_bytes(word).into()).collect(),
            5 => content.words().map(|word| i32::from_le_bytes(word).into()).collect(),
            6 | 18 => content.words().map(|word| u32::from_le_bytes(word).into()).collect(),
            7 => content.words().map(|word| f32::from_le_bytes(word).into()).collect(),
            9 => content.words().map(f64::from_le_bytes).collect(),
            12 => content.words().map(|word| i64::from_le_bytes(word) as f64).collect(),
            13 => content.words().map(|word| u64::from_le_bytes(word) as f64).collect(),
            UTF8 => String::from_utf8_lossy(content.bytes).encode_utf16().map(f64::from).collect(),
            _ => return Err(damaged()),
        })
    }

    fn indices(&mut self) -> Result<Vec<usize>, Fault> {
        Ok(self.numbers()?.into_iter().map(|index| index as usize).collect())
    }
}

/// The header of an array, and what follows that.
#[derive(Clone)]
pub(super) struct Array<'a> {
    pub name: String,
    class: u8,
    complex: bool,
    /// Later dimensions count as columns.
    pub shape: (usize, usize),
    rest: Bytes<'a>,
}

impl<'a> Array<'a> {
    /// From the content of a [`MATRIX`] element.
    pub fn new(mut rest: Bytes<'a>) -> Result<Self, Fault> {
        if rest.bytes.is_empty() {
            return Ok(Self { name: String::new(), class: 6, complex: false, shape: (0, 0), rest });
        }
        let flags = *rest.indices()?.first().ok_or_else(damaged)? as u32;
        let sizes = if flags as u8 == OPAQUE { vec![1] } else { rest.indices()? };
        let (&rows, later) = sizes.split_first().ok_or_else(damaged)?;
        let shape = (rows, later.iter().fold(1, |columns: usize, &size| columns.saturating_mul(size)));
        let name = String::from_utf8_lossy(rest.element()?.1.bytes).into();
        Ok(Self { name, class: flags as u8, complex: flags & COMPLEX != 0, shape, rest })
    }

    pub fn is_empty(&self) -> bool {
        self.shape.0 == 0 || self.shape.1 == 0
    }

    pub fn is_numeric(&self) -> bool {
        (self.class == SPARSE || NUMERIC.contains(&self.class)) && !self.complex
    }

    fn fault(&self, cause: &str) -> Fault {
        Fault::new(format!("`{}` {cause}", self.name))
    }

    /// The fields, if it is a single struct.
    pub fn fields(&self) -> Result<Vec<Self>, Fault> {
        if self.class != STRUCT || self.shape != (1, 1) {
            return Ok(Vec::new());
        }
        let mut rest = self.rest;
        let width = rest.indices()?.first().copied().filter(|&width| width > 0).ok_or_else(damaged)?;
        let names = rest.element()?.1.bytes;
        let field = |name: &[u8]| {
            let name = String::from_utf8_lossy(name.split(|&byte| byte == 0).next().unwrap_or_default()).into();
            Ok(Self { name, ..Self::new(rest.element()?.1)? })
        };
        names.chunks(width).map(field).collect()
    }

    pub fn matrix(&self) -> Result<Rows, Fault> {
        let ((count, columns), mut rest) = (self.shape, self.rest);
        if !self.is_numeric() {
            return Err(self.fault("must hold real numbers"));
        }
        if count.max(columns) > MOST_VARIABLES {
            return Err(self.fault(&format!("has more than the limit of {MOST_VARIABLES} rows or columns")));
        }
        let mut rows = vec![Vec::new(); count];
        if self.class == SPARSE {
            let (places, starts, values) = (rest.indices()?, rest.indices()?, rest.numbers()?);
            if starts.len() != columns + 1 || !starts.is_sorted() {
                return Err(damaged());
            }
            for (j, k) in (0..columns).flat_map(|j| (starts[j]..starts[j + 1]).map(move |k| (j, k))) {
                let (row, &value) =
                    places.get(k).and_then(|&i| rows.get_mut(i)).zip(values.get(k)).ok_or_else(damaged)?;
                row.push((j, value));
            }
        } else if !self.is_empty() {
            let values = Some(rest.numbers()?).filter(|values| values.len() == count * columns).ok_or_else(damaged)?;
            let entries = values.into_iter().enumerate().filter(|entry| entry.1 != 0.0);
            entries.for_each(|(k, value)| rows[k % count].push((k / count, value)));
        }
        Ok(Rows { columns, rows })
    }

    pub fn vector(&self) -> Result<Vec<f64>, Fault> {
        if self.shape.0.min(self.shape.1) > 1 {
            return Err(self.fault("must be a vector, not a matrix"));
        }
        let Rows { columns, rows } = self.matrix()?;
        let mut vector = vec![0.0; rows.len() * columns];
        rows.iter().enumerate().for_each(|(i, row)| row.iter().for_each(|&(j, value)| vector[i + j] = value));
        Ok(vector)
    }

    /// The rows of a character matrix, without their padding.
    fn lines(&self) -> Result<Vec<String>, Fault> {
        let ((count, columns), mut rest) = (self.shape, self.rest);
        if self.is_empty() {
            return Ok(Vec::new());
        }
        if self.class != CHAR {
            return Err(self.fault("must hold characters; convert a string array with cellstr"));
        }
        let units =
            Some(rest.numbers()?).filter(|units| units.len() >= count.saturating_mul(columns)).ok_or_else(damaged)?;
        let line = |i: usize| Vec::from_iter(units[i..].iter().step_by(count).map(|&unit| unit as u16));
        Ok((0..count).map(|i| String::from_utf16_lossy(&line(i)).trim_end().into()).collect())
    }

    /// The texts in a cell array or a character matrix.
    pub fn texts(&self) -> Result<Vec<String>, Fault> {
        if self.class != CELL {
            return self.lines();
        }
        let mut rest = self.rest;
        let mut text = || Ok(Self { name: self.name.clone(), ..Self::new(rest.element()?.1)? }.lines()?.concat());
        (0..self.shape.0.saturating_mul(self.shape.1)).map(|_| text()).collect()
    }
}
