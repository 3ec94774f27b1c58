//! The host's half of every serde format: encode into a kept buffer, and copy into a kept region.

use anyhow::Result;

use super::Sender;
use crate::{Batch, BatchSpec, Link, copy::copy, link::Region, stopwatch::Phase};

struct Serialized<Encode> {
    encode: Encode,
    batch: Batch,
    encoded: Vec<u8>,
    inbox: Region,
}

/// `encode` appends to an empty buffer.
pub(super) fn sender(encode: impl Fn(&Batch, &mut Vec<u8>) -> Result<()> + 'static) -> Box<dyn Sender> {
    Box::new(Serialized { encode, batch: Batch::default(), encoded: Vec::new(), inbox: Region::default() })
}

impl<Encode: Fn(&Batch, &mut Vec<u8>) -> Result<()>> Sender for Serialized<Encode> {
    fn send(&mut self, link: &mut Link, spec: BatchSpec) -> Result<u64> {
        self.batch.produce(spec);
        link.end_of(Phase::Produce);
        self.encoded.clear();
        (self.encode)(&self.batch, &mut self.encoded)?;
        link.end_of(Phase::Encode);
        let length = self.encoded.len();
        let address = self.inbox.reserve(link, length)?;
        copy(link.bytes(address, length)?, &self.encoded);
        link.end_of(Phase::Copy);
        link.receive(address, length)
    }
}
