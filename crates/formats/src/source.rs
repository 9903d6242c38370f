//! From a path to text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::Fault;

/// The most bytes in a file, after decompression: 1 GiB, about forty times Recon3D.
pub const MOST_BYTES: u64 = 1 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, Fault> {
    let bytes = File::open(path).and_then(limited).map_err(|error| Fault::new(format!("cannot read it: {error}")))?;
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(bytes);
    }
    limited(MultiGzDecoder::new(&bytes[..])).map_err(|error| Fault::new(format!("cannot decompress it: {error}")))
}

fn limited(source: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(std::io::Error::other("it holds more than the limit of 1 GiB"));
    }
    Ok(bytes)
}

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines of a text with their numbers, whichever way they end.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

/// The number of the line that holds a byte.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.as_bytes().iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
