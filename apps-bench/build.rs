//! Lists the files of `programs/`, so that a new program needs no line of Rust.

use std::{env, fmt::Write, fs, path::Path};

use walkdir::WalkDir;

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=programs");
    let (root, mut list) = (Path::new("programs").canonicalize()?, String::new());
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            writeln!(list, "({:?}, include_str!({path:?})),", path.strip_prefix(&root)?)?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), format!("&[{list}]"))?)
}
