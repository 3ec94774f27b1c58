//! The host's side of the boundary.

use anyhow::{Context, Result, anyhow, ensure};

use crate::{receiver::Fault, stopwatch::Phase};

/// An instance of the guest on some host: its exports, and its memory. A trap is an error.
pub trait Guest {
    /// The address of `length` new bytes, or 0.
    fn allocate(&mut self, length: u32) -> Result<u64>;

    fn release(&mut self, address: u64) -> Result<()>;

    /// The score of the batch at `address`, or a negative fault.
    fn receive(&mut self, strategy: u32, address: u64, length: u32, is_traced: bool) -> Result<i64>;

    /// Calls an export that does nothing.
    fn nothing(&mut self) -> Result<()>;

    /// Makes the guest call an import `count` times: the stopwatch's, or else one that does nothing.
    fn call_host(&mut self, count: u32, is_traced: bool) -> Result<()>;

    /// Borrowing the guest keeps the slice from outliving a call, in which memory may grow and move.
    fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]>;

    /// The size of linear memory, of which native code has none.
    fn linear_memory_bytes(&self) -> Option<u64>;
}

/// A guest as one strategy sees it. Its steps check the guest's answers, and time themselves if traced.
pub struct Link<'a> {
    pub guest: &'a mut dyn Guest,
    /// An index into [`crate::strategies::ALL`].
    pub strategy: u32,
    pub is_traced: bool,
}

impl Link<'_> {
    pub(crate) fn end_of(&self, phase: Phase) {
        phase.ends(self.is_traced);
    }

    pub fn allocate(&mut self, length: usize) -> Result<u64> {
        let address = self.guest.allocate(narrow(length)?)?;
        ensure!(address != 0, "the guest could not allocate {length} bytes");
        self.end_of(Phase::Call);
        Ok(address)
    }

    pub(crate) fn release(&mut self, address: u64) -> Result<()> {
        self.guest.release(address)?;
        self.end_of(Phase::Call);
        Ok(())
    }

    pub fn bytes(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        let bytes = self.guest.bytes(address, length);
        bytes.with_context(|| format!("the {length} bytes at {address:#x} are outside the guest's memory"))
    }

    pub fn receive(&mut self, address: u64, length: usize) -> Result<u64> {
        let answer = self.guest.receive(self.strategy, address, narrow(length)?, self.is_traced)?;
        self.end_of(Phase::Call);
        u64::try_from(answer).map_err(|_| anyhow!("the guest refused the batch: {}", Fault::explain(answer)))
    }
}

fn narrow(length: usize) -> Result<u32> {
    u32::try_from(length).with_context(|| format!("{length} bytes do not fit in 32-bit memory"))
}

/// A region that the guest reserved, kept from call to call. An address stays true when memory grows.
#[derive(Debug, Default)]
pub(crate) struct Region {
    address: u64,
    capacity: usize,
}

impl Region {
    /// The address of at least `length` bytes.
    pub(crate) fn reserve(&mut self, link: &mut Link, length: usize) -> Result<u64> {
        if length > self.capacity {
            let old = std::mem::take(self);
            if old.capacity > 0 {
                link.release(old.address)?;
            }
            // An encoding's length varies with the data, and the next may be a little longer.
            let capacity = length + length / 4;
            *self = Self { address: link.allocate(capacity)?, capacity };
        }
        Ok(self.address)
    }
}
