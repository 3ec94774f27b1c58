//! Postcard: variable-length integers, and no names or type tags.

use std::mem;

use anyhow::Result;

use super::{Strategy, serialized};
use crate::{Batch, batch::View, receiver::Fault};

pub(super) const STRATEGY: Strategy =
    Strategy { name: "postcard", new_sender: || serialized::sender(encode), decode };

fn encode(batch: &Batch, buffer: &mut Vec<u8>) -> Result<()> {
    *buffer = postcard::to_extend(batch, mem::take(buffer))?;
    Ok(())
}

fn decode<'a>(bytes: &'a [u8], batch: &'a mut Batch) -> Result<View<'a>, Fault> {
    batch.refill(&mut postcard::Deserializer::from_bytes(bytes))
}
