//! The guest's code, compiled into this program. With `zero-copy` it is a plain function call, the lowest possible
//! cost.

use std::hint::black_box;

use anyhow::Result;
use ffi_shared::{
    Guest, Receiver,
    stopwatch::{Phase, guest_lap},
};

use super::{Host, idle};

pub(crate) struct Native;

struct Instance(Receiver);

impl Host for Native {
    fn name(&self) -> &'static str {
        "native"
    }

    fn is_native(&self) -> bool {
        true
    }

    fn instantiate(&self) -> Result<Box<dyn Guest>> {
        Ok(Box::new(Instance(Receiver::default())))
    }
}

impl Guest for Instance {
    fn allocate(&mut self, length: u32) -> Result<u64> {
        Ok(self.0.allocate(length))
    }

    fn release(&mut self, address: u64) -> Result<()> {
        self.0.release(address);
        Ok(())
    }

    fn receive(&mut self, strategy: u32, address: u64, length: u32, is_traced: bool) -> Result<i64> {
        Ok(self.0.receive(strategy, address, length, |phase| {
            if is_traced {
                guest_lap(phase as u32);
            }
        }))
    }

    fn nothing(&mut self) -> Result<()> {
        Ok(())
    }

    fn call_host(&mut self, count: u32, is_traced: bool) -> Result<()> {
        // Through a pointer that the compiler cannot see into, or there would be no call to time.
        let idle = black_box(idle as extern "C" fn());
        match is_traced {
            false => (0..count).for_each(|_| idle()),
            true => (0..count).for_each(|_| guest_lap(Phase::Call as u32)),
        }
        Ok(())
    }

    fn bytes(&mut self, address: u64, length: usize) -> Option<&mut [u8]> {
        self.0.bytes(address, length)
    }

    fn linear_memory_bytes(&self) -> Option<u64> {
        None
    }
}
