//! Single primitives at a few sizes, as cases that have a throughput.

use harness::workload::Case;
use run_format::Throughput;

pub(crate) const SOURCE: (&str, &str) = ("primitives.c", include_str!("../primitives/primitives.c"));

const BULK_SIZES: &[u32] = &[64, 1024, 65536];
const SIGNED_SIZES: &[u32] = &[64, 16384];
/// Small messages are batched to this, so that the driver's work for an iteration does not count.
const BATCH_BYTES: u32 = 65536;

/// Each family, with the name of a function in `primitives.c` and how that is measured.
const PRIMITIVES: [(&str, &str, Measure); 12] = [
    ("ChaCha20-Poly1305", "chacha20poly1305", Measure::Bytes),
    ("AEGIS-128L", "aegis128l", Measure::Bytes),
    ("BLAKE2b", "blake2b", Measure::Bytes),
    ("SHA-256", "sha256", Measure::Bytes),
    ("SHA-512", "sha512", Measure::Bytes),
    ("X25519", "x25519", Measure::Operations),
    ("Ed25519", "ed25519_sign", Measure::Messages),
    ("Ed25519", "ed25519_verify", Measure::Messages),
    ("Argon2id", "argon2id", Measure::Operations),
    ("ML-KEM-768", "mlkem768_keypair", Measure::Operations),
    ("ML-KEM-768", "mlkem768_encapsulate", Measure::Operations),
    ("ML-KEM-768", "mlkem768_decapsulate", Measure::Operations),
];

#[derive(Clone, Copy)]
enum Measure {
    /// Bytes a second, at each of `BULK_SIZES`.
    Bytes,
    /// Operations a second, at each of `SIGNED_SIZES`.
    Messages,
    Operations,
}

/// Each case, with its line for `primitives.inc`. `has_header` says what this libsodium offers.
pub(crate) fn cases(has_header: impl Fn(&str) -> bool) -> Vec<(Case, String)> {
    let mut cases = Vec::new();
    for (family, function, measure) in PRIMITIVES {
        let header = match family {
            "AEGIS-128L" => "crypto_aead_aegis128l.h",
            "ML-KEM-768" => "crypto_kem_mlkem768.h",
            _ => "core.h",
        };
        let sizes = match measure {
            Measure::Bytes => BULK_SIZES,
            Measure::Messages => SIGNED_SIZES,
            Measure::Operations => &[0],
        };
        for (index, &size) in sizes.iter().enumerate().filter(|_| has_header(header)) {
            let throughput = match measure {
                Measure::Bytes => Throughput { operations: BATCH_BYTES / size, bytes: Some(size) },
                Measure::Messages | Measure::Operations => Throughput { operations: 1, bytes: None },
            };
            let case = Case {
                name: if size == 0 { function.to_owned() } else { format!("{function}_{size}") },
                family: Some(family.to_owned()),
                quick: index == (sizes.len() - 1) / 2,
                throughput: Some(throughput),
                ..Case::default()
            };
            let line = format!("PRIMITIVE({}, {function}, {size}, {})\n", cases.len(), throughput.operations);
            cases.push((case, line));
        }
    }
    cases
}
