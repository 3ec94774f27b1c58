//! Deserializing into the vectors that a batch already has, so that a warm guest allocates nothing.
//!
//! serde's derive can do this, but its `deserialize_in_place` feature keeps Cranelift from compiling.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::{Batch, batch::View, receiver::Fault};

const FIELDS: &[&str] = &["tokens", "attention_mask", "batch_size", "max_seq_len"];

#[derive(serde::Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Field {
    Tokens,
    AttentionMask,
    BatchSize,
    MaxSeqLen,
}

struct Refill<'a, T>(&'a mut T);

impl Batch {
    pub(crate) fn refill<'de>(&mut self, format: impl Deserializer<'de>) -> Result<View<'_>, Fault> {
        // A field that the payload lacks must not keep the last batch's value.
        self.tokens.clear();
        self.attention_mask.clear();
        (self.batch_size, self.max_seq_len) = (0, 0);
        format.deserialize_struct("Batch", FIELDS, Refill(self)).map_err(|_| Fault::Malformed)?;
        Ok(self.view())
    }
}

impl<'de> Visitor<'de> for Refill<'_, Batch> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a batch")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let too_few = || A::Error::custom("too few fields");
        fields.next_element_seed(Refill(&mut self.0.tokens))?.ok_or_else(too_few)?;
        fields.next_element_seed(Refill(&mut self.0.attention_mask))?.ok_or_else(too_few)?;
        self.0.batch_size = fields.next_element()?.ok_or_else(too_few)?;
        self.0.max_seq_len = fields.next_element()?.ok_or_else(too_few)?;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(field) = fields.next_key()? {
            match field {
                Field::Tokens => fields.next_value_seed(Refill(&mut self.0.tokens))?,
                Field::AttentionMask => fields.next_value_seed(Refill(&mut self.0.attention_mask))?,
                Field::BatchSize => self.0.batch_size = fields.next_value()?,
                Field::MaxSeqLen => self.0.max_seq_len = fields.next_value()?,
            }
        }
        Ok(())
    }
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for Refill<'_, Vec<T>> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, format: D) -> Result<(), D::Error> {
        Vec::deserialize_in_place(format, self.0)
    }
}
