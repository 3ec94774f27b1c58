//! A batch as plain bytes: a descriptor, then the tokens, then the mask.

use std::mem::offset_of;

use anyhow::{Context, Result, anyhow};
use bytemuck::{Pod, Zeroable};

use crate::{Batch, BatchSpec, batch::View, receiver::Fault};

/// Where an array is. It has no pointer and no `usize`, whose sizes differ between host and guest.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// In bytes, from the descriptor's own address.
    pub offset: u32,
    /// In elements.
    pub length: u32,
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Descriptor {
    pub batch_size: u32,
    pub max_seq_len: u32,
    pub tokens: Span,
    pub attention_mask: Span,
}

// The host's compiler and the guest's both check these. Deriving `Pod` refuses padding, too.
const _: () = {
    assert!(cfg!(target_endian = "little"), "WebAssembly's memory is little-endian");
    assert!(size_of::<Span>() == 8 && align_of::<Span>() == 4);
    assert!(offset_of!(Span, offset) == 0 && offset_of!(Span, length) == 4);
    assert!(size_of::<Descriptor>() == 24 && align_of::<Descriptor>() == 4);
    assert!(offset_of!(Descriptor, batch_size) == 0 && offset_of!(Descriptor, max_seq_len) == 4);
    assert!(offset_of!(Descriptor, tokens) == 8 && offset_of!(Descriptor, attention_mask) == 16);
    assert!(size_of::<Descriptor>() == 2 * size_of::<u32>() + 2 * size_of::<Span>(), "no padding");
};

const HEADER: usize = size_of::<Descriptor>();
const ELEMENT: usize = 4;

impl Descriptor {
    pub fn of(spec: BatchSpec) -> Result<Self> {
        let fits = u32::try_from(HEADER + 2 * ELEMENT * spec.tokens()).is_ok();
        let length =
            fits.then_some(spec.tokens() as u32).context("the batch does not fit in 32-bit memory")?;
        Ok(Self {
            batch_size: spec.batch_size,
            max_seq_len: spec.max_seq_len,
            tokens: Span { offset: HEADER as u32, length },
            attention_mask: Span { offset: HEADER as u32 + ELEMENT as u32 * length, length },
        })
    }

    /// The bytes of the descriptor and both arrays.
    pub(crate) fn extent(&self) -> usize {
        self.attention_mask.offset as usize + ELEMENT * self.attention_mask.length as usize
    }

    /// Writes the descriptor at the start of [`Self::extent`] bytes, and gives the arrays after it.
    pub(crate) fn lay_out<'a>(&self, region: &'a mut [u8]) -> Result<(&'a mut [u32], &'a mut [f32])> {
        let (header, arrays) = region.split_at_mut(HEADER);
        header.copy_from_slice(bytemuck::bytes_of(self));
        let (tokens, mask) = arrays.split_at_mut(ELEMENT * self.tokens.length as usize);
        let misaligned = |_| anyhow!("the guest reserved a misaligned region");
        Ok((
            bytemuck::try_cast_slice_mut(tokens).map_err(misaligned)?,
            bytemuck::try_cast_slice_mut(mask).map_err(misaligned)?,
        ))
    }
}

impl Span {
    fn within<T: Pod>(self, region: &[u8]) -> Result<&[T], Fault> {
        let bytes = (self.length as usize).checked_mul(size_of::<T>());
        let array = bytes.and_then(|bytes| region.get(self.offset as usize..)?.get(..bytes));
        bytemuck::try_cast_slice(array.ok_or(Fault::OutsideMemory)?).map_err(|_| Fault::Malformed)
    }
}

/// The guest's half of both strategies that use this layout: it checks the spans and copies nothing.
pub(crate) fn decode<'a>(region: &'a [u8], _unused: &'a mut Batch) -> Result<View<'a>, Fault> {
    let header = region.get(..HEADER).ok_or(Fault::Malformed)?;
    let descriptor: Descriptor = bytemuck::pod_read_unaligned(header);
    Ok(View {
        tokens: descriptor.tokens.within(region)?,
        attention_mask: descriptor.attention_mask.within(region)?,
        batch_size: descriptor.batch_size,
        max_seq_len: descriptor.max_seq_len,
    })
}
