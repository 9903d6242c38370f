//! Walks by name.

use isotrope_oracles::Body;

use crate::{Billiard, Coordinate, Walk, WalkError};

/// Makes one kind of walk for any body that has what it needs.
#[derive(Clone, Copy, Debug)]
pub struct WalkFactory {
    /// The name that users choose it by.
    pub name: &'static str,
    /// Whether `auto` should try it.
    pub automatic: bool,
    /// Gives `None` if the body lacks a capability.
    pub bind: for<'a> fn(&'a dyn Body) -> Option<Box<dyn Walk + 'a>>,
}

/// A walk on one body.
pub struct BoundWalk<'a> {
    /// Its name.
    pub name: &'static str,
    /// The walk.
    pub walk: Box<dyn Walk + 'a>,
}

/// The walks that can be chosen by name. The default holds those of this crate.
#[derive(Clone, Debug)]
pub struct Registry(Vec<WalkFactory>);

impl Default for Registry {
    fn default() -> Self {
        Self(vec![Billiard::FACTORY, Coordinate::FACTORY])
    }
}

impl Registry {
    /// Adds a walk, in place of any with the same name.
    pub fn add(&mut self, factory: WalkFactory) {
        self.0.retain(|known| known.name != factory.name);
        self.0.push(factory);
    }

    /// Fails unless `name` is `auto` or registered, which can be known before any body is prepared.
    pub fn check(&self, name: &str) -> Result<(), WalkError> {
        let usable: Vec<_> = self.0.iter().map(|factory| factory.name).collect();
        let known = usable.iter().chain(&["auto"]).any(|known| known.eq_ignore_ascii_case(name));
        if known { Ok(()) } else { Err(WalkError::NoSuchWalk { name: name.into(), usable }) }
    }

    /// The walk called `name`, or for `auto` all that are worth trying, with the likeliest first.
    pub fn bind<'a>(&self, name: &str, body: &'a dyn Body) -> Result<Vec<BoundWalk<'a>>, WalkError> {
        let bind = |factory: &WalkFactory| Some(BoundWalk { name: factory.name, walk: (factory.bind)(body)? });
        let wanted = |factory: &&WalkFactory| {
            factory.name.eq_ignore_ascii_case(name) || (factory.automatic && name.eq_ignore_ascii_case("auto"))
        };
        let walks: Vec<_> = self.0.iter().filter(wanted).filter_map(bind).collect();
        if walks.is_empty() {
            let usable = self.0.iter().filter_map(bind).map(|bound| bound.name).collect();
            return Err(WalkError::NoSuchWalk { name: name.into(), usable });
        }
        Ok(walks)
    }
}
