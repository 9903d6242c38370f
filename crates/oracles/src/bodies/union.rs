//! A union of sets around a common core, which is star-shaped.
//!
//! A line can meet it in several pieces, so it offers neither chords nor reflections.
//!
//! **Reference.** Chandrasekaran, Dadush and Vempala, "Thin partitions: isoperimetric inequalities and a sampling
//! algorithm for star shaped bodies", SODA 2010.

use crate::{Blueprint, Body, OracleError, Outline, Region};

/// At least one member, all in the same dimension, each with the length of its scratch memory.
#[derive(Debug)]
pub(crate) struct Union(Vec<(Region, usize)>);

impl Union {
    pub fn new(members: Vec<Region>) -> Self {
        let lengths: Vec<_> = members.iter().map(Region::scratch_length).collect();
        Self(members.into_iter().zip(lengths).collect())
    }

    /// Each member with its own part of the scratch memory.
    fn members<'a>(&'a self, mut scratch: &'a mut [f64]) -> impl Iterator<Item = (&'a Region, &'a mut [f64])> {
        self.0.iter().map(move |(member, length)| (member, scratch.split_off_mut(..*length).unwrap_or_default()))
    }
}

impl Body for Union {
    fn blueprint(&self) -> Blueprint {
        Blueprint::Union(self.0.iter().map(|member| (&member.0).into()).collect())
    }

    fn dimension(&self) -> usize {
        self.0[0].0.dimension()
    }

    fn outline(&self) -> Option<Outline> {
        None
    }

    fn contains(&self, x: &[f64], scratch: &mut [f64]) -> Result<bool, OracleError> {
        for (member, scratch) in self.members(scratch) {
            if member.holds(x, scratch)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The core stands in for the kernel, which holds it.
    fn separate(&self, x: &[f64], normal: &mut [f64], scratch: &mut [f64]) -> Result<Option<f64>, OracleError> {
        self.members(scratch).find_map(|(member, scratch)| member.separate(x, normal, scratch).transpose()).transpose()
    }

    fn is_convex(&self) -> bool {
        false
    }

    fn scratch_length(&self) -> usize {
        self.0.iter().map(|member| member.1).sum()
    }

    fn work(&self) -> u64 {
        self.0.iter().map(|member| member.0.work()).sum()
    }
}
