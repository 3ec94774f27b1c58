//! The results of a call: how the driver writes them, and how a person reads them.

use wasmparser::ValType;

/// `$send_result` in `runtime.wat` writes a letter, twenty digits and a line feed.
pub(super) const LINE_BYTES: usize = 22;
/// The letters of the three lines that `memory.check` gives: the length, the first eight bytes and a hash.
pub(super) const OF_MEMORY: [char; 3] = ['n', 'b', 'h'];

/// A letter and an `i64` for each line that a value gives. A reference gives none, as it has no bits to compare.
pub(super) fn lines(ty: ValType, value: &str) -> Vec<(char, String)> {
    match ty {
        ValType::I32 => vec![('i', format!("(i64.extend_i32_s {value})"))],
        ValType::I64 => vec![('i', value.to_owned())],
        ValType::F32 => vec![('f', format!("(i64.extend_i32_u (i32.reinterpret_f32 {value}))"))],
        ValType::F64 => vec![('d', format!("(i64.reinterpret_f64 {value})"))],
        ValType::V128 => {
            Vec::from_iter((0..2).map(|lane| ('x', format!("(i64x2.extract_lane {lane} {value})"))))
        }
        ValType::Ref(_) => Vec::new(),
    }
}

/// A driver's answer to `check`, as a list of values. All NaNs read alike, since hosts may choose their bits.
pub fn describe_results(output: &[u8]) -> String {
    let (text, mut described, mut length) = (String::from_utf8_lossy(output), String::new(), 0);
    for line in text.lines() {
        let parts =
            line.split_at_checked(1).and_then(|(letter, bits)| Some((letter, bits.parse::<u64>().ok()?)));
        described += &match parts {
            Some(("i", bits)) => format!(", {}", bits.cast_signed()),
            Some(("f", bits)) => format!(", {:?}", f32::from_bits(bits as u32)),
            Some(("d", bits)) => format!(", {:?}", f64::from_bits(bits)),
            Some(("x", bits)) => format!(", {bits:#018x}"),
            Some(("n", bits)) => {
                length = bits;
                format!(", {length} bytes")
            }
            Some(("b", _)) if length == 0 => String::new(),
            Some(("b", bits)) => format!(" that start {bits:00$x}", 2 * length.min(8) as usize),
            Some(("h", bits)) => format!(" (hash {bits:016x})"),
            _ => format!(", {line:?}"),
        };
    }
    described.trim_start_matches(", ").to_owned()
}
