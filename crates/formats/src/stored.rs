//! The envelope of prepared problems and checkpoints.
//!
//! | Bytes | Content |
//! | --- | --- |
//! | 8 | `\x89ISOTROP` |
//! | 1 | `P` for a prepared problem, `C` for a checkpoint |
//! | 4 | The format's version |
//! | 8 | The length of the content |
//! | 4 | Its CRC-32 |
//!
//! Numbers are little-endian. The content follows, in the wire format of postcard.

use std::io::{self, Write};

use crate::Fault;

const MAGIC: &[u8] = b"\x89ISOTROP";
const HEADER: usize = 25;
/// The version that is written. Every earlier one must stay readable.
pub const STORED_VERSION: u32 = 1;

/// What a stored file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Stored {
    /// A problem with its rounding.
    Prepared = b'P',
    /// A run.
    Checkpoint = b'C',
}

pub(crate) fn checksum(parts: &[&[u8]]) -> u32 {
    let mut crc = flate2::Crc::new();
    parts.iter().for_each(|part| crc.update(part));
    crc.sum()
}

impl Stored {
    /// Whether the bytes start as any stored file does.
    pub fn recognizes(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    fn noun(self) -> &'static str {
        if self == Self::Prepared { "prepared problem" } else { "checkpoint" }
    }

    /// Writes the envelope, with the `parts` as its content.
    pub fn seal(self, parts: &[&[u8]], sink: &mut dyn Write) -> io::Result<()> {
        let length = parts.iter().map(|part| part.len() as u64).sum::<u64>().to_le_bytes();
        let header = [MAGIC, &[self as u8], &STORED_VERSION.to_le_bytes(), &length, &checksum(parts).to_le_bytes()];
        header.iter().chain(parts).try_for_each(|part| sink.write_all(part))
    }

    /// The content, if the envelope is of this kind and unharmed.
    pub fn open(self, bytes: &[u8]) -> Result<&[u8], Fault> {
        let noun = self.noun();
        let number =
            |at: usize, size: usize| bytes[at..at + size].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
        let cause = match bytes.split_at_checked(HEADER) {
            _ if !Self::recognizes(bytes) => format!("it is not a {noun}"),
            None => format!("the {noun} is cut short"),
            Some(_) if bytes[8] != self as u8 => {
                let other = if self == Self::Prepared { Self::Checkpoint } else { Self::Prepared };
                format!("it is a {}, not a {noun}", other.noun())
            }
            Some(_) if !(1..=STORED_VERSION.into()).contains(&number(9, 4)) => {
                format!("the {noun} has format version {}, and this release reads up to {STORED_VERSION}", number(9, 4))
            }
            Some((_, content)) if (content.len() as u64) < number(13, 8) => {
                format!("the {noun} is cut short: it has {} of {} bytes", content.len(), number(13, 8))
            }
            Some((_, content)) if u64::from(checksum(&[content])) != number(21, 4) => {
                format!("the {noun} is damaged: its checksum does not match")
            }
            Some((_, content)) => return Ok(content),
        };
        Err(Fault::new(cause))
    }
}
