//! Finding the cases, and what is known about those that libsodium has today.

use std::fs;

use anyhow::{Context, Result, ensure};
use harness::workload::Case;

use crate::source::{Source, TESTS};

/// The first prefix that fits a case's name gives its family.
const FAMILIES: [(&str, &[&str]); 10] = [
    (
        "group operations",
        &["core_ed25519", "core_ristretto255", "scalarmult_ed25519", "scalarmult_ristretto255"],
    ),
    ("AEAD", &["aead_", "secretbox", "secretstream"]),
    ("hashes", &["hash", "generichash", "xof", "core_keccak"]),
    ("MACs", &["auth", "onetimeauth", "shorthash", "siphash"]),
    ("streams", &["stream", "chacha20", "xchacha20", "core"]),
    ("key exchange", &["scalarmult", "kx", "box"]),
    ("signatures", &["sign", "ed25519"]),
    ("password hashing", &["pwhash"]),
    ("KEM", &["kem"]),
    ("key derivation", &["kdf"]),
];

/// The harness finds other cases that do different work by itself, from the driver's counts.
const NOT_COMPARABLE: [(&str, &[&str]); 5] = [
    (
        "AES-GCM is unavailable in WebAssembly, so the case does nothing there",
        &["aead_aes256gcm", "aead_aes256gcm2"],
    ),
    ("tests signals and aborts, which WASI lacks", &["misuse", "sodium_core"]),
    ("tests page protection, which WebAssembly lacks", &["sodium_utils2", "sodium_utils3", "sodium_utils4"]),
    ("only reads constants", &["sodium_version"]),
    ("replaces the driver's random generator", &["randombytes"]),
];

/// Cases that run correctly everywhere, but do more work in native with some trees.
struct Flattering {
    names: &'static [&'static str],
    reason: &'static str,
    applies_to: fn(&Source) -> bool,
}

const FLATTERING: [Flattering; 2] = [
    Flattering {
        names: &["box", "box2", "scalarmult", "xchacha20"],
        reason: "tries keys of small order, which the C rejects at once but the x86-64 assembly multiplies first, \
                 so it flatters every row but native",
        applies_to: |source| {
            let checks_order =
                |file| source.mentions(&format!("crypto_scalarmult/curve25519/{file}"), "has_small_order");
            checks_order("ref10/x25519_ref10.c") && !checks_order("sandy2x/curve25519_sandy2x.c")
        },
    },
    Flattering {
        names: &["ipcrypt"],
        reason: "runs on constant-time software AES in native, which this libsodium never switches to AES \
                 instructions, and on faster tables elsewhere, so it flatters every row but native",
        // `sodium_init` picks each primitive's fastest code.
        applies_to: |source| !source.mentions("sodium/core.c", "ipcrypt"),
    },
];

/// Light cases from every family, in about the proportions of the whole suite.
const QUICK: [&str; 20] = [
    "aead_aegis128l",
    "aead_chacha20poly1305",
    "auth",
    "auth6",
    "box_easy",
    "box_seal",
    "codecs",
    "core4",
    "generichash2",
    "hash",
    "kdf",
    "kem_mlkem768",
    "onetimeauth",
    "pwhash_argon2id2",
    "scalarmult5",
    "scalarmult_ed25519",
    "secretbox_easy",
    "ed25519_convert",
    "stream3",
    "xof_shake128",
];

/// These take over nine tenths of the quick set's time, which on an interpreter is minutes.
const LONG_INTERPRETED: [&str; 2] = ["ed25519_convert", "pwhash_argon2id2"];

/// Every `NAME.c` of the tree's tests that has a `NAME.exp` beside it.
pub(crate) fn discover(source: &Source) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for file in source.files(TESTS, &["c"])? {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let expected = source.root.join(TESTS).join(format!("{name}.exp"));
        if file.parent() != Some(TESTS.as_ref()) || !expected.exists() {
            continue;
        }
        // The name goes into C source and into requests.
        ensure!(
            name.len() <= 100 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c)),
            "the case {name:?} needs another name: up to 100 ASCII letters, digits, '_', '-' and '.'"
        );
        let expected_output =
            fs::read(&expected).with_context(|| format!("cannot read {}", expected.display()))?;
        cases.push(describe(name, expected_output, source));
    }
    ensure!(!cases.is_empty(), "{} has no case: a NAME.c with a NAME.exp", source.root.join(TESTS).display());
    Ok(cases)
}

/// Whether the case has a time worth knowing, even where it is left out of the mean.
fn runs_when_named(name: &str) -> bool {
    flattering(name).is_some()
}

fn flattering(name: &str) -> Option<&'static Flattering> {
    FLATTERING.iter().find(|cases| cases.names.contains(&name))
}

fn describe(name: String, expected_output: Vec<u8>, source: &Source) -> Case {
    let family = FAMILIES.iter().find(|(_, prefixes)| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    let excluded = NOT_COMPARABLE.iter().find(|(_, names)| names.contains(&name.as_str()));
    let flatters = flattering(&name).filter(|cases| (cases.applies_to)(source)).map(|cases| cases.reason);
    Case {
        runs_when_named: runs_when_named(&name),
        family: Some(family.map_or("other", |(family, _)| family).to_owned()),
        excluded: excluded.map(|&(reason, _)| reason).or(flatters).map(str::to_owned),
        quick: QUICK.contains(&name.as_str()),
        is_long_interpreted: LONG_INTERPRETED.contains(&name.as_str()),
        name,
        expected_output: Some(expected_output),
        ..Case::default()
    }
}
