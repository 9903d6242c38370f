//! Finds variables by the names that users type.

use std::collections::HashMap;

use crate::Fault;
use crate::error::{excerpt, suggestion};

/// The variables of a problem, by name.
pub struct Names<'a> {
    all: &'a [String],
    exact: HashMap<&'a str, usize>,
    /// By the name in lower case; `None` if several share that.
    loose: HashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    /// Indexes the names.
    pub fn new(all: &'a [String]) -> Self {
        let mut loose = HashMap::new();
        for (j, name) in all.iter().enumerate() {
            loose.entry(name.trim().to_lowercase()).and_modify(|found| *found = None).or_insert(Some(j));
        }
        Self { all, exact: all.iter().map(String::as_str).zip(0..).collect(), loose }
    }

    pub(super) fn longest(&self) -> usize {
        self.all.iter().map(String::len).max().unwrap_or(0) + "R_".len()
    }

    pub(crate) fn get(&self, name: &str) -> Option<usize> {
        let spelt = |name: &str| self.exact.get(name).copied().or_else(|| *self.loose.get(&name.to_lowercase())?);
        spelt(name).or_else(|| spelt(name.strip_prefix("R_")?))
    }

    /// The variable with this name. Letter case matters only where it tells two apart, and SBML's `R_` may be there.
    pub fn find(&self, name: &str) -> Result<usize, Fault> {
        self.get(name).or_else(|| self.get(name.trim())).ok_or_else(|| {
            let hint = suggestion(name, self.all.iter().map(String::as_str));
            Fault::new(format!("there is no variable `{}`{hint}", excerpt(name)))
        })
    }

    /// The variables that the patterns name, each once and in their order. A pattern may end in `*`.
    pub fn select(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<usize>, Fault> {
        let (mut chosen, mut seen) = (Vec::new(), vec![false; self.all.len()]);
        for pattern in patterns.iter().map(AsRef::as_ref) {
            let prefix = pattern.trim().strip_suffix('*').filter(|_| self.get(pattern).is_none());
            let starts = |&j: &usize| prefix.is_some_and(|prefix| self.all[j].starts_with(prefix));
            let matching: Vec<_> = (0..prefix.map_or(0, |_| self.all.len())).filter(starts).collect();
            let found = if matching.is_empty() { vec![self.find(pattern)?] } else { matching };
            chosen.extend(found.into_iter().filter(|&j| !std::mem::replace(&mut seen[j], true)));
        }
        if chosen.is_empty() { Err(Fault::new("no variable is chosen")) } else { Ok(chosen) }
    }
}
