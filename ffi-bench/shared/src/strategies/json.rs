//! JSON, through serde_json.

use super::{Strategy, serialized};
use crate::{Batch, batch::View, receiver::Fault};

pub(super) const STRATEGY: Strategy = Strategy {
    name: "json",
    new_sender: || serialized::sender(|batch, buffer| Ok(serde_json::to_writer(buffer, batch)?)),
    decode,
};

fn decode<'a>(bytes: &'a [u8], batch: &'a mut Batch) -> Result<View<'a>, Fault> {
    let mut json = serde_json::Deserializer::from_slice(bytes);
    let view = batch.refill(&mut json)?;
    json.end().map(|()| view).map_err(|_| Fault::Malformed)
}
