//! Copying at a speed that does not depend on where the allocator happened to put the two buffers.

/// On AMD's Zen 3, the instruction that glibc uses for a long copy is twenty times slower if the target lies 1 to 31
/// bytes further into its page than the source does. Every process of an experiment gets much the same addresses, so
/// the accident would pass for a cost of the host's, with a narrow interval.
const SLOW_DISTANCES: std::ops::Range<usize> = 1..32;
const PAGE_BYTES: usize = 4096;
/// glibc copies so few bytes with vector instructions.
const SHORT_BYTES: usize = 1024;

/// `copy_from_slice`, in short pieces where a long copy could be slow.
pub(crate) fn copy<T: Copy>(target: &mut [T], source: &[T]) {
    assert_eq!(target.len(), source.len());
    let distance = target.as_ptr().addr().wrapping_sub(source.as_ptr().addr()) % PAGE_BYTES;
    if SLOW_DISTANCES.contains(&distance) {
        let piece = SHORT_BYTES / size_of::<T>();
        for (target, source) in target.chunks_mut(piece).zip(source.chunks(piece)) {
            target.copy_from_slice(source);
        }
    } else {
        target.copy_from_slice(source);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_distance_copies_every_element() {
        for gap in 0..12 {
            let mut buffer = Vec::from_iter(0..3000_u32);
            let (source, rest) = buffer.split_at_mut(PAGE_BYTES / 4 + gap);
            copy(&mut rest[..1000], &source[..1000]);
            assert!(rest[..1000].iter().copied().eq(0..1000), "{gap}");
            assert_eq!(rest[1000] as usize, 2024 + gap);
        }
    }
}
