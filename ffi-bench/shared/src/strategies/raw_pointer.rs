//! The guest allocates for each call, and the host copies its arrays there behind a `Pod` descriptor.

use anyhow::Result;

use super::{Sender, Strategy};
use crate::{
    Batch, BatchSpec, Link,
    copy::copy,
    layout::{self, Descriptor},
    stopwatch::Phase,
};

pub(super) const STRATEGY: Strategy =
    Strategy { name: "raw-pointer", new_sender: || Box::<RawPointer>::default(), decode: layout::decode };

#[derive(Default)]
struct RawPointer {
    batch: Batch,
}

impl Sender for RawPointer {
    fn send(&mut self, link: &mut Link, spec: BatchSpec) -> Result<u64> {
        self.batch.produce(spec);
        link.end_of(Phase::Produce);
        let descriptor = Descriptor::of(spec)?;
        let address = link.allocate(descriptor.extent())?;
        let answer = self.pass(link, &descriptor, address);
        let released = link.release(address);
        answer.and_then(|answer| released.map(|()| answer))
    }
}

impl RawPointer {
    fn pass(&self, link: &mut Link, descriptor: &Descriptor, address: u64) -> Result<u64> {
        let (tokens, attention_mask) = descriptor.lay_out(link.bytes(address, descriptor.extent())?)?;
        copy(tokens, &self.batch.tokens);
        copy(attention_mask, &self.batch.attention_mask);
        link.end_of(Phase::Copy);
        link.receive(address, descriptor.extent())
    }
}
