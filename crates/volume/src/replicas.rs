//! Replicas on their way along a route, here or elsewhere.

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{Control, Cursor, Law, Transform};
use isotrope_walks::{Chain, WalkError};
use serde::{Deserialize, Serialize};

use crate::meter::Gauge;
use crate::routes::{self, Route};
use crate::schedule::Record;
use crate::{Method, Settings};

/// Some pairs of replicas, as an errand.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub(crate) steps: Vec<u64>,
    /// The first stream of each pair.
    pub(crate) streams: Vec<u64>,
}

/// What came of a [`Batch`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BatchReply(pub(crate) Vec<[Record; 2]>);

/// The route of one run, with its seed.
pub struct Replicas {
    pub(crate) method: Method,
    pub(crate) route: Box<dyn Route>,
    seed: u64,
}

impl Replicas {
    /// Lays the route as [`integrate`](crate::integrate) does. `None` if no walk mixes on the way.
    pub fn new(
        law: Law,
        transform: Transform,
        settings: &Settings,
        control: &Control<'_>,
    ) -> Result<Option<Self>, WalkError> {
        let laid = routes::lay(law, transform, settings, control)?;
        Ok(laid.map(|(method, route)| Self { method, route, seed: settings.seed }))
    }

    /// Runs a batch.
    pub fn run(&self, batch: &Batch) -> Result<BatchReply, WalkError> {
        let control = Control::default();
        let pair = |&stream: &u64| self.travel(&batch.steps, stream, &Gauge::new(&control));
        batch.streams.iter().map(pair).collect::<Result<_, _>>().map(BatchReply)
    }

    /// Two replicas, which take turns so that the processor can work on one while it waits for the other.
    pub(crate) fn travel(&self, steps: &[u64], stream: u64, gauge: &Gauge<'_>) -> Result<[Record; 2], WalkError> {
        let (route, mut meter) = (&*self.route, gauge.meter());
        meter.report()?;
        let mut records = [Record::default(), Record::default()];
        let mut chains = [0, 1].map(|k| Chain::new(Cursor(Lanes::default()), route.memory(), self.seed, stream + k));
        for (leg, &steps) in steps.iter().enumerate() {
            let (before, mut gained) = (meter.work, [0.0; 2]);
            if leg == 0 {
                for (chain, gained) in chains.iter_mut().zip(&mut gained) {
                    *gained = route.enter(steps, chain, &mut meter)?;
                }
            } else {
                gained = route.travel(leg - 1, steps, &mut chains, &mut meter)?;
            }
            for (record, gained) in records.iter_mut().zip(gained) {
                record.log_weights.push(gained);
                record.works.push((meter.work - before) / 2);
            }
        }
        Ok(records)
    }
}
