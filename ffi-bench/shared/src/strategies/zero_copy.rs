//! The host produces the batch straight into a region that the guest reserved once.

use anyhow::Result;

use super::{Sender, Strategy};
use crate::{
    BatchSpec, Link,
    layout::{self, Descriptor},
    link::Region,
    stopwatch::Phase,
};

pub(super) const STRATEGY: Strategy =
    Strategy { name: "zero-copy", new_sender: || Box::<ZeroCopy>::default(), decode: layout::decode };

#[derive(Default)]
struct ZeroCopy {
    region: Region,
}

impl Sender for ZeroCopy {
    fn send(&mut self, link: &mut Link, spec: BatchSpec) -> Result<u64> {
        let descriptor = Descriptor::of(spec)?;
        let address = self.region.reserve(link, descriptor.extent())?;
        let is_traced = link.is_traced;
        // The region is looked up for each call, because the last one may have moved the memory.
        let (tokens, attention_mask) = descriptor.lay_out(link.bytes(address, descriptor.extent())?)?;
        Phase::Encode.ends(is_traced);
        spec.write(tokens, attention_mask);
        link.end_of(Phase::Produce);
        link.receive(address, descriptor.extent())
    }
}
