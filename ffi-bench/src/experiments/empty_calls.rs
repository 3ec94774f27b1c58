//! A call that passes nothing and does nothing, in each direction.

use anyhow::Result;
use ffi_shared::Guest;

use crate::{
    answer::{Answer, EmptyCalls, Job},
    clock::{Clock, median},
    hosts::Host,
    rounds,
};

/// This many calls to the host make the cost of the one call into the guest, which starts them, negligible.
const CALLS: u32 = 10_000;

#[derive(Clone, Copy)]
enum Direction {
    HostToGuest,
    GuestToHost,
}

impl Direction {
    fn make_calls(self, guest: &mut dyn Guest) -> Result<()> {
        match self {
            Self::HostToGuest => (0..CALLS).try_for_each(|_| guest.nothing()),
            Self::GuestToHost => guest.call_host(CALLS, false),
        }
    }
}

pub(super) fn run(job: &Job, hosts: &[Box<dyn Host>]) -> Result<Answer> {
    let clock = Clock::calibrate();
    let mut guests = hosts.iter().map(|host| host.instantiate()).collect::<Result<Vec<_>>>()?;
    let mut slices = Vec::new();
    for (host, guest) in guests.iter_mut().enumerate() {
        for direction in [Direction::HostToGuest, Direction::GuestToHost] {
            slices.push((host, direction, clock.warm_up(|| direction.make_calls(&mut **guest))?));
        }
    }
    let mut times = vec![[Vec::new(), Vec::new()]; hosts.len()];
    rounds::run(job, slices, |(host, direction, pace)| {
        let groups = clock.slice(pace, || direction.make_calls(&mut *guests[host]))?;
        times[host][direction as usize].push(median(groups.iter().map(|ns| ns / f64::from(CALLS)).collect()));
        Ok(())
    })?;
    let cells = hosts.iter().zip(times).map(|(host, [host_to_guest_ns, guest_to_host_ns])| EmptyCalls {
        host: host.name().to_owned(),
        host_to_guest_ns,
        guest_to_host_ns,
    });
    Ok(Answer::EmptyCalls { cells: cells.collect() })
}
