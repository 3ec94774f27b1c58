//! Bad data and a full memory give errors, on the real hosts.

mod support;

use anyhow::Result;
use ffi_bench::hosts::{Host, Wasmtime};
use ffi_shared::{
    Guest, Link, Order,
    layout::{Descriptor, Span},
    strategies::{ALL, Sender},
};
use support::{assert_error, file, wasm_hosts};
use wasmtime::{Config, Engine, Module};

fn link<'a>(guest: &'a mut Box<dyn Guest>, strategy: &str) -> Link<'a> {
    let strategy = ALL.iter().position(|known| known.name == strategy).unwrap() as u32;
    Link { guest: &mut **guest, strategy, is_traced: false }
}

fn sender(link: &Link) -> Box<dyn Sender> {
    (ALL[link.strategy as usize].new_sender)()
}

fn pass(link: &mut Link, bytes: &[u8]) -> Result<u64> {
    let address = link.allocate(bytes.len())?;
    link.bytes(address, bytes.len())?.copy_from_slice(bytes);
    link.receive(address, bytes.len())
}

/// The descriptor of a batch of 8 tokens, changed by `spoil`, and room for its arrays.
fn laid_out(spoil: impl FnOnce(&mut Descriptor)) -> Vec<u8> {
    let mut descriptor = Descriptor::of(Order::of(8)).unwrap();
    spoil(&mut descriptor);
    [bytemuck::bytes_of(&descriptor), &[0; 64]].concat()
}

#[test]
fn every_strategy_gives_natives_answer_as_sizes_rise_and_fall() {
    for host in wasm_hosts("SOUND") {
        let mut guest = host.instantiate().unwrap();
        for strategy in ALL {
            let mut link = link(&mut guest, strategy.name);
            let mut sender = sender(&link);
            for (seed, tokens) in (0..).zip([7, 2048, 0, 1, 65_536, 300]) {
                let order = Order { seed, ..Order::of(tokens) };
                assert_eq!(sender.send(&mut link, order).unwrap(), order.answer(), "{}", strategy.name);
            }
        }
    }
}

#[test]
fn a_malformed_payload_is_an_error_and_the_guest_goes_on() {
    let mismatched_json = br#"{"tokens":[1,2],"attention_mask":[1.0],"batch_size":1,"max_seq_len":2}"#;
    let payloads: [(&str, &[u8]); 9] = [
        ("json", br#"{"tokens":[1,2"#),
        ("json", mismatched_json),
        ("messagepack", b"\xc1"),
        // An array that claims four billion tokens.
        ("messagepack", b"\x94\xdd\xff\xff\xff\xff\x01"),
        ("postcard", b"\xff\xff\xff\xff\x0f\x01"),
        ("raw-pointer", &[0; 23]),
        ("raw-pointer", &laid_out(|descriptor| descriptor.batch_size = 2)),
        ("zero-copy", &laid_out(|descriptor| descriptor.tokens.offset += 1)),
        ("zero-copy", &[0; 24]),
    ];
    for host in wasm_hosts("SOUND") {
        let mut guest = host.instantiate().unwrap();
        for (strategy, payload) in payloads {
            let mut link = link(&mut guest, strategy);
            assert_error(pass(&mut link, payload), "malformed");
            assert_eq!(sender(&link).send(&mut link, Order::of(64)).unwrap(), Order::of(64).answer());
        }
    }
}

#[test]
fn a_descriptor_outside_memory_is_an_error() {
    for host in wasm_hosts("SOUND") {
        let mut guest = host.instantiate().unwrap();
        let mut link = link(&mut guest, "raw-pointer");
        pass(&mut link, &laid_out(|_| ())).unwrap();
        // The last length wraps around to 32 bytes in the guest's arithmetic.
        for (offset, length) in [(0xffff_fff0, 8), (60, 8), (24, 0x4000_0008)] {
            let spoilt = laid_out(|descriptor| descriptor.attention_mask = Span { offset, length });
            assert_error(pass(&mut link, &spoilt), "outside");
        }
        let end = link.guest.linear_memory_bytes().unwrap();
        for address in [end - 8, end, u64::MAX] {
            assert_error(link.receive(address, 24), "outside");
            assert_error(link.bytes(address, 24), "outside");
        }
    }
}

#[test]
fn a_failed_guest_allocation_is_an_error() {
    for host in wasm_hosts("SOUND") {
        let mut guest = host.instantiate().unwrap();
        // Fills all 4 GiB with blocks that are never touched.
        for bits in (16..=30).rev() {
            while guest.allocate(1 << bits).unwrap() != 0 {}
        }
        for strategy in ALL {
            let mut link = link(&mut guest, strategy.name);
            assert_error(sender(&link).send(&mut link, Order::of(32_768)), "could not allocate");
        }
    }
}

/// Returns whether the memory moved.
fn send_zero_copy_across_growth(host: &dyn Host) -> bool {
    let mut guest = host.instantiate().unwrap();
    let mut link = link(&mut guest, "zero-copy");
    let (mut sender, first) = (sender(&link), Order::of(2048));
    assert_eq!(sender.send(&mut link, first).unwrap(), first.answer());

    let (size, base) = (link.guest.linear_memory_bytes(), link.bytes(0, 1).unwrap().as_ptr());
    link.allocate(64 << 20).unwrap();
    assert!(link.guest.linear_memory_bytes() > size);
    let second = Order { seed: 99, ..first };
    assert_ne!(first.answer(), second.answer());
    assert_eq!(sender.send(&mut link, second).unwrap(), second.answer());
    link.bytes(0, 1).unwrap().as_ptr() != base
}

#[test]
fn zero_copy_is_safe_across_memory_grow_even_if_the_memory_moves() {
    for host in wasm_hosts("SOUND") {
        send_zero_copy_across_growth(&*host);
    }
    let engine = Engine::new(Config::new().memory_reservation(0).memory_reservation_for_growth(0)).unwrap();
    let moving = Wasmtime(Module::from_file(&engine, file("SOUND", "MODULE")).unwrap());
    assert!(send_zero_copy_across_growth(&moving));
}
