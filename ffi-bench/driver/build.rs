//! Lists ffi-bench's sources for `include_str!`, so that an installed wasmgap needs no checkout.

use std::{env, error::Error, fmt::Write, fs, path::Path};

use walkdir::WalkDir;

/// From the repository's root.
const SOURCES: [&str; 6] = [
    "run-format/src/boundary/answer.rs",
    "ffi-bench/Cargo.lock",
    "ffi-bench/Cargo.toml",
    "ffi-bench/guest",
    "ffi-bench/shared",
    "ffi-bench/src",
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut list = String::from("&[\n");
    let root = Path::new("../..");
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
        for entry in WalkDir::new(root.join(source)).sort_by_file_name() {
            let path = entry?.into_path();
            if path
                .extension()
                .is_some_and(|ending| ["c", "lock", "rs", "toml"].map(AsRef::as_ref).contains(&ending))
            {
                let name = path.strip_prefix(root)?;
                writeln!(
                    list,
                    r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#
                )?;
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("sources.rs"), list + "]")?)
}
