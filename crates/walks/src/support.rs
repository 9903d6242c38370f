//! What a long job can lean on: someone who keeps its state, and others who do its work.

use crate::WalkError;

/// Keeps the state of a job, from which it can go on later.
pub trait Keeper<State>: Sync {
    /// Whether it is time to keep the state again.
    fn is_due(&self) -> bool;

    /// Keeps it. This is also called when the job ends or is stopped.
    fn keep(&self, state: &State) -> Result<(), WalkError>;
}

/// Workers, perhaps on other machines.
pub trait Crew<Errand, Reply>: Sync {
    /// Runs all errands, and gives their replies in the same order.
    fn run(&self, errands: Vec<Errand>) -> Result<Vec<Reply>, WalkError>;
}

/// None of these changes a result.
pub struct Support<'a, State, Errand, Reply> {
    /// A state that was kept of the same job. Only its goal may have changed.
    pub resumed: Option<State>,
    /// With one, a stop waits for a state that can be kept.
    pub keeper: Option<&'a dyn Keeper<State>>,
    /// With one, the bulk of the work is theirs.
    pub crew: Option<&'a dyn Crew<Errand, Reply>>,
}

impl<State, Errand, Reply> Default for Support<'_, State, Errand, Reply> {
    fn default() -> Self {
        Self { resumed: None, keeper: None, crew: None }
    }
}
