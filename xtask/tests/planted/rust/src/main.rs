//! The twin of `../planted.c`: four functions that cost about the same natively, one of which has a planted cause.

use std::{env, hint::black_box, time::Instant};

macro_rules! scalar {
    ($name:ident, $shift:literal) => {
        #[inline(never)]
        fn $name(x: u64) -> u64 {
            (0..40_000).fold(x, |x, _| (x ^ x >> $shift).wrapping_mul(0x9e37_79b9_7f4a_7c15))
        }
    };
}

scalar!(first, 29);
scalar!(second, 30);
scalar!(third, 31);
scalar!(planted_none, 32);

#[inline(never)]
fn planted_wide(x: u64) -> u64 {
    (0..40_000).fold(x, |x, i| {
        let product = u128::from(x) * u128::from(x ^ 0x9e37_79b9_7f4a_7c15);
        (product as u64).wrapping_add((product >> 64) as u64).wrapping_add(i)
    })
}

#[inline(never)]
fn planted_simd(mut x: u64, [sums, bytes]: &mut [[u8; 8192]; 2]) -> u64 {
    for _ in 0..100 {
        sums.iter_mut().zip(&*bytes).for_each(|(sum, byte)| *sum = sum.wrapping_add(byte ^ x as u8));
        x = x.wrapping_add(sums[x as usize % sums.len()].into());
    }
    x
}

#[inline(never)]
fn planted_special(x: u64) -> u64 {
    // SAFETY: every x86-64 CPU since 2011 has SSE4.2.
    #[cfg(target_arch = "x86_64")]
    let step = |crc: u32, i: u32| unsafe { std::arch::x86_64::_mm_crc32_u8(crc, i as u8) };
    #[cfg(not(target_arch = "x86_64"))]
    let step =
        |crc: u32, i: u32| (0..8).fold(crc ^ (i & 255), |crc, _| crc >> 1 ^ (0x82f6_3b78 * (crc & 1)));
    x.wrapping_add((0..30_000).fold(x as u32, step).into())
}

#[inline(never)]
fn planted_library(x: u64) -> u64 {
    x.wrapping_add((0..20_000).fold((x % 1000) as f64, |sum, _| sum.mul_add(0.999, 1.25)) as u64)
}

/// Natively, the freed block is used again. In the module, each round grows the memory and touches new pages.
#[inline(never)]
fn planted_allocator(x: u64) -> u64 {
    let mut block = Vec::<u8>::with_capacity(1 << 20);
    block.spare_capacity_mut().iter_mut().step_by(4096).for_each(|byte| _ = byte.write(x as u8));
    if cfg!(target_family = "wasm") {
        black_box(block.leak());
    } else {
        black_box(block);
    }
    x.wrapping_add(1)
}

fn add(x: u64) -> u64 {
    x.wrapping_add(0x123_4567)
}

#[inline(never)]
fn planted_indirect(x: u64) -> u64 {
    let steps: &[fn(u64) -> u64; 2] = black_box(&[add, add]);
    (0..60_000).fold(x, |x, i| steps[i & 1](x))
}

#[inline(never)]
fn planted_wasi(x: u64) -> u64 {
    (0..2000).for_each(|_| _ = black_box(Instant::now()));
    x
}

fn main() {
    let arguments = Vec::from_iter(env::args());
    let (mut x, mut bytes) = (1_u64, [[0; 8192], [arguments.len() as u8; 8192]]);
    for round in 0..arguments[2].parse().unwrap() {
        x = third(second(first(x.wrapping_add(round))));
        x = match arguments[1].as_str() {
            "wide" => planted_wide(x),
            "simd" => planted_simd(x, &mut bytes),
            "special" => planted_special(x),
            "library" => planted_library(x),
            "allocator" => planted_allocator(x),
            "indirect" => planted_indirect(x),
            "wasi" => planted_wasi(x),
            _ => planted_none(x),
        };
    }
    println!("{x}");
}
