//! The ways to pass a batch. A new one is a file beside the others, and an entry in [`ALL`].

mod json;
mod messagepack;
mod postcard;
mod raw_pointer;
mod serialized;
mod zero_copy;

use anyhow::Result;

use crate::{Batch, BatchSpec, Link, batch::View, receiver::Fault};

pub const ALL: &[Strategy] =
    &[json::STRATEGY, messagepack::STRATEGY, postcard::STRATEGY, raw_pointer::STRATEGY, zero_copy::STRATEGY];

/// The strategy that, with no boundary to cross, is a plain function call.
pub const PLAIN_CALL: &str = zero_copy::STRATEGY.name;

/// Both halves of a way to pass a batch.
pub struct Strategy {
    pub name: &'static str,
    pub new_sender: fn() -> Box<dyn Sender>,
    decode: Decode,
}

/// The host's half, with the buffers that it keeps between calls.
pub trait Sender {
    /// Produces the batch, passes it, and returns the guest's answer. The clock runs for all of this:
    /// a strategy that produces in the guest's memory has no later point in common with the others.
    fn send(&mut self, link: &mut Link, spec: BatchSpec) -> Result<u64>;
}

/// The guest's half. It may decode into the batch, whose vectors are kept between calls.
type Decode = for<'a> fn(&'a [u8], &'a mut Batch) -> Result<View<'a>, Fault>;

/// The decoders are listed apart from [`ALL`], so that the senders are not linked into the guest module.
pub(crate) static DECODERS: [Decode; ALL.len()] = {
    let mut decoders = [ALL[0].decode; ALL.len()];
    let mut index = 1;
    while index < ALL.len() {
        decoders[index] = ALL[index].decode;
        index += 1;
    }
    decoders
};
