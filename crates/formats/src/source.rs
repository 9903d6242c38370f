//! From a path to text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::{Fault, Stored};

/// The most bytes in a file, after decompression: 1 GiB, about forty times Recon3D.
pub const MOST_BYTES: u64 = 1 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Whether a path stands for standard input or output.
pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// The content of a file, or of standard input for the path `-`, with gzip undone.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Fault> {
    let read = |mut source: Box<dyn Read>| {
        let mut bytes = Vec::new();
        source.by_ref().take(16).read_to_end(&mut bytes)?;
        // What isotrope has stored is as large as its job was.
        if Stored::recognizes(&bytes) {
            return source.read_to_end(&mut bytes).map(|_| bytes);
        }
        limited(bytes.chain(source), MOST_BYTES)
    };
    let source = if is_stream(path) {
        Ok(Box::new(std::io::stdin()) as _)
    } else {
        File::open(path).map(|file| Box::new(file) as _)
    };
    let bytes = source.and_then(read).map_err(|error| Fault::new(format!("cannot read it: {error}")))?;
    if bytes.starts_with(&GZIP_MAGIC) { inflate(MultiGzDecoder::new(&bytes[..]), MOST_BYTES) } else { Ok(bytes) }
}

/// All that a decompressor gives, where so much `room` is left under the limit.
pub(crate) fn inflate(source: impl Read, room: u64) -> Result<Vec<u8>, Fault> {
    limited(source, room).map_err(|error| Fault::new(format!("cannot decompress it: {error}")))
}

fn limited(source: impl Read, room: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(room + 1).read_to_end(&mut bytes)? as u64 > room {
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
