//! Walks by name.

use std::cmp::Reverse;

use isotrope_oracles::{OracleError, Target};

use crate::{BallWalk, Billiard, Bouncy, Coordinate, Dikin, GridWalk, HitAndRun, ReflectiveHmc, Walk, WalkError};

/// How well a walk suits a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The set or the density lacks something that it needs.
    Unable,
    /// It samples the right law.
    Able,
    /// It may also be the fastest, so `auto` tries it.
    Promising,
    /// It is probably the fastest. `auto` tries it first, and soon drops a walk that trails it.
    Likeliest,
}

impl Fit {
    /// [`Able`](Self::Able) or [`Unable`](Self::Unable).
    pub fn able_if(able: bool) -> Self {
        if able { Self::Able } else { Self::Unable }
    }

    /// [`Promising`](Self::Promising) or [`Unable`](Self::Unable).
    pub fn promising_if(able: bool) -> Self {
        if able { Self::Promising } else { Self::Unable }
    }
}

/// Makes one kind of walk for any target that has what it needs.
#[derive(Clone, Copy, Debug)]
pub struct WalkFactory {
    /// The name that users choose it by.
    pub name: &'static str,
    /// A quick judgement, which prepares nothing.
    pub fit: fn(&Target) -> Fit,
    /// Prepares the walk for a target that it fits.
    pub bind: for<'a> fn(&'a Target) -> Result<Box<dyn Walk + 'a>, OracleError>,
}

/// A walk on one target.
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
        let flying = [Billiard::FACTORY, ReflectiveHmc::FACTORY, Bouncy::FACTORY];
        let stepping = [Coordinate::FACTORY, HitAndRun::FACTORY, BallWalk::FACTORY, GridWalk::FACTORY];
        Self([&flying[..], &stepping, &Dikin::FACTORIES].concat())
    }
}

impl Registry {
    /// Adds a walk, in place of any with the same name.
    #[must_use]
    pub fn with(mut self, factory: WalkFactory) -> Self {
        self.0.retain(|known| known.name != factory.name);
        self.0.push(factory);
        self
    }

    /// All walks.
    pub fn factories(&self) -> &[WalkFactory] {
        &self.0
    }

    /// Fails unless `name` is `auto` or registered, which can be known before any target is prepared.
    pub fn check(&self, name: &str) -> Result<(), WalkError> {
        let known: Vec<_> = self.0.iter().map(|factory| factory.name).collect();
        let found = known.iter().chain(&["auto"]).any(|known| known.eq_ignore_ascii_case(name));
        if found { Ok(()) } else { Err(WalkError::NoSuchWalk { name: name.into(), known }) }
    }

    /// The walk called `name`, or for `auto` all that are worth trying, with the likeliest first.
    pub fn choose(&self, name: &str, target: &Target) -> Result<Vec<WalkFactory>, WalkError> {
        self.check(name)?;
        let fitting = |least: Fit| {
            self.0.iter().copied().filter(move |factory| target.dimension() == 0 || (factory.fit)(target) >= least)
        };
        let chosen: Vec<_> = if name.eq_ignore_ascii_case("auto") {
            let mut promising: Vec<_> = fitting(Fit::Promising).collect();
            promising.sort_by_key(|factory| Reverse((factory.fit)(target)));
            promising
        } else {
            fitting(Fit::Able).filter(|factory| factory.name.eq_ignore_ascii_case(name)).collect()
        };
        if chosen.is_empty() {
            return Err(WalkError::Unfit {
                name: name.into(),
                usable: fitting(Fit::Able).map(|factory| factory.name).collect(),
            });
        }
        Ok(chosen)
    }

    /// The walks with these names, prepared for `target`.
    pub fn bind_each<'a>(&self, names: &[String], target: &'a Target) -> Result<Vec<BoundWalk<'a>>, WalkError> {
        let bound = names.iter().map(|name| self.bind(name, target)).collect::<Result<Vec<_>, _>>()?;
        Ok(bound.into_iter().flatten().collect())
    }

    /// The [chosen](Self::choose) walks, prepared for `target`.
    pub fn bind<'a>(&self, name: &str, target: &'a Target) -> Result<Vec<BoundWalk<'a>>, WalkError> {
        let bind = |factory: WalkFactory| {
            // Every walk serves a single point, where none takes a step.
            let bind = if target.dimension() == 0 { Coordinate::FACTORY.bind } else { factory.bind };
            Ok(BoundWalk { name: factory.name, walk: bind(target)? })
        };
        self.choose(name, target)?.into_iter().map(bind).collect()
    }
}
