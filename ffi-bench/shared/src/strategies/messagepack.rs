//! MessagePack, through rmp-serde, in its compact form without field names.

use super::{Strategy, serialized};
use crate::{Batch, batch::View, receiver::Fault};

pub(super) const STRATEGY: Strategy = Strategy {
    name: "messagepack",
    new_sender: || serialized::sender(|batch, buffer| Ok(rmp_serde::encode::write(buffer, batch)?)),
    decode,
};

fn decode<'a>(bytes: &'a [u8], batch: &'a mut Batch) -> Result<View<'a>, Fault> {
    batch.refill(&mut rmp_serde::Deserializer::from_read_ref(bytes))
}
