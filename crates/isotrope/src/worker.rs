//! The far end of a [`Courier`](crate::Courier).

use std::sync::Arc;

use isotrope_prepare::{Measure, Rounded};
use isotrope_volume::{Replicas, Settings};
use isotrope_walks::Stint;

use crate::aids::{Brief, Task};
use crate::preparation::{Preparation, Purpose, Ready};
use crate::prepared::{decode, encode};
use crate::sparse::Sparse;
use crate::{Closures, Control, Error, Fault, Options, Registry};

enum Ground {
    /// With the names of the walks.
    Dense(Arc<Rounded>, Vec<String>),
    Sparse(Box<Sparse>),
    Route(Replicas),
}

/// Does the errands of one job, with the same release of isotrope as its caller.
pub struct Worker {
    ground: Ground,
    registry: Registry,
}

impl Worker {
    /// Sets up from the job's brief, with the oracles and the walks that the job has.
    pub fn new(brief: &[u8], closures: Closures, registry: Registry) -> Result<Self, Error> {
        let (brief, control, options) = (decode::<Brief>(brief)?.0, &Control::default(), &Options::default());
        let (problem, seed) = (&brief.problem.clone().build(isotrope_hulls::from_blueprint, closures)?, brief.seed);
        let preparation =
            Preparation { problem, plan: brief.plan.as_ref(), options, seed, purpose: Purpose::Measure, control };
        let outcome = match brief.task {
            Task::Sample { .. } => preparation.run(
                |presolved| {
                    Ok(brief
                        .sparse_form(problem, presolved, control)?
                        .map(|sparse| Some(Ground::Sparse(sparse.into()))))
                },
                |ready: Ready| Ok(Some(Ground::Dense(ready.rounded, brief.walks.clone()))),
            ),
            Task::Measure(method) => preparation.run(
                |_| Ok(None),
                |Ready { rounded: Measure { law, transform, .. }, .. }| {
                    let settings = Settings { method, seed, ..Settings::default() };
                    Ok(Replicas::new(law, transform, &settings, control)?.map(Ground::Route))
                },
            ),
        };
        let ground = outcome?.done().and_then(|done| done.0);
        Ok(Self { ground: ground.ok_or_else(|| Fault::new("a worker could not prepare the problem"))?, registry })
    }

    /// The reply to an errand. It takes one thread.
    pub fn serve(&self, errand: &[u8]) -> Result<Vec<u8>, Error> {
        let stint = || decode::<Stint>(errand).map(|decoded| decoded.0);
        Ok(match &self.ground {
            Ground::Dense(rounded, walks) => {
                encode(&stint()?.take(rounded.target(), &self.registry.bind_each(walks, rounded.target())?)?)
            }
            Ground::Sparse(sparse) => encode(&stint()?.take(&*sparse.walk, &[sparse.bound()])?),
            Ground::Route(replicas) => encode(&replicas.run(&decode(errand)?.0)?),
        }?)
    }
}
