//! What is wrong with a file, and where.

use std::path::{Path, PathBuf};

use isotrope_oracles::ProblemError;

/// What is wrong with some input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct Fault {
    /// The line, counted from 1, where there is one to name.
    pub line: Option<usize>,
    /// The cause.
    pub cause: String,
}

impl Fault {
    /// A fault with no line.
    pub fn new(cause: impl ToString) -> Self {
        Self { line: None, cause: cause.to_string() }
    }

    pub(crate) fn at(line: usize, cause: impl ToString) -> Self {
        Self { line: Some(line), cause: cause.to_string() }
    }

    /// The fault as that of a file.
    pub fn in_file(self, path: &Path) -> FileError {
        FileError { path: path.into(), fault: self }
    }
}

impl From<ProblemError> for Fault {
    fn from(error: ProblemError) -> Self {
        Self::new(error)
    }
}

/// A file that cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: Fault,
}

/// `; did you mean ...?` for the nearest of the `known` words, if one is near.
pub(crate) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let word: String = word.to_lowercase().chars().take(100).collect();
    let scored = known.into_iter().map(|other| (strsim::jaro(&word, &other.to_lowercase()), other));
    let nearest = scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|nearest| nearest.0 > 0.6);
    nearest.map(|(_, other)| format!("; did you mean `{other}`?")).unwrap_or_default()
}

/// `the unknown NOUN`, with the nearest of the `known` words, or else all of them.
pub(crate) fn unknown<'a>(noun: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let hint = match suggestion(word, known.iter().copied()) {
        hint if hint.is_empty() && !known.is_empty() => format!("; the {noun}s are {}", known.join(", ")),
        hint => hint,
    };
    format!("the unknown {noun} `{}`{hint}", excerpt(word))
}

/// Enough of a piece of input to recognize it by.
pub(crate) fn excerpt(text: &str) -> String {
    text.char_indices().nth(40).map_or_else(|| text.into(), |(end, _)| format!("{}...", &text[..end]))
}
