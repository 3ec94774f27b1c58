//! The guest's side of the boundary. The module wraps it in exports, and the native host calls it.

use std::{
    alloc::{self, Layout},
    ptr::NonNull,
    slice,
};

use crate::{Batch, stopwatch::Phase, strategies::DECODERS};

const ALIGNMENT: usize = 8;

/// Why the guest refused a batch. It crosses the boundary as a negative answer.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    Malformed = -1,
    OutsideMemory = -2,
    UnknownStrategy = -3,
}

impl Fault {
    pub(crate) fn explain(answer: i64) -> &'static str {
        match answer {
            _ if answer == Self::Malformed as i64 => "the payload is malformed",
            _ if answer == Self::OutsideMemory as i64 => {
                "the descriptor is outside the memory that it reserved"
            }
            _ if answer == Self::UnknownStrategy as i64 => "it does not know the strategy",
            _ => "it gave no known reason",
        }
    }
}

/// It keeps a list of what it has handed out, so that no address from the host is taken on trust.
#[derive(Debug, Default)]
pub struct Receiver {
    blocks: Vec<Block>,
    decoded: Batch,
}

#[derive(Debug)]
struct Block {
    start: NonNull<u8>,
    layout: Layout,
}

impl Receiver {
    /// The address of `length` new bytes, or 0 if there is no room.
    pub fn allocate(&mut self, length: u32) -> u64 {
        let Some(block) = self.blocks.try_reserve(1).ok().and_then(|()| Block::new(length)) else {
            return 0;
        };
        let address = block.address();
        self.blocks.push(block);
        address
    }

    pub fn release(&mut self, address: u64) {
        self.blocks.retain(|block| block.address() != address);
    }

    /// The first `length` bytes of the block at `address`.
    pub fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        find(&mut self.blocks, address, length)
    }

    /// Decodes and scores the batch at `address`, and tells `mark` of the end of each phase.
    pub fn receive(&mut self, strategy: u32, address: u64, length: u32, mark: impl Fn(Phase)) -> i64 {
        mark(Phase::Call);
        let mut score = || {
            let decode = DECODERS.get(strategy as usize).ok_or(Fault::UnknownStrategy)?;
            let bytes = find(&mut self.blocks, address, length as usize).ok_or(Fault::OutsideMemory)?;
            let batch = decode(bytes, &mut self.decoded)?.checked()?;
            mark(Phase::Decode);
            let score = batch.score();
            mark(Phase::Compute);
            Ok(score as i64)
        };
        score().unwrap_or_else(|fault: Fault| fault as i64)
    }
}

fn find(blocks: &mut [Block], address: u64, length: usize) -> Option<&mut [u8]> {
    let block = blocks.iter().find(|block| block.address() == address && length <= block.layout.size())?;
    // SAFETY: the block owns that many bytes, and stays borrowed for as long as the slice lives.
    // A sender writes the bytes that it sends before anything reads them.
    Some(unsafe { slice::from_raw_parts_mut(block.start.as_ptr(), length) })
}

impl Block {
    /// The bytes are not cleared: that would cost as much as the copy that overwrites them.
    fn new(length: u32) -> Option<Self> {
        let layout = Layout::from_size_align(length.max(1) as usize, ALIGNMENT).ok()?;
        // SAFETY: the size is not zero.
        Some(Self { start: NonNull::new(unsafe { alloc::alloc(layout) })?, layout })
    }

    fn address(&self) -> u64 {
        self.start.addr().get() as u64
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
