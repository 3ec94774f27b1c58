//! Linking a module's objects so that all of their code moves within its cache lines.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use harness::layout::{STEP_BYTES, aligned_padding};
use object::{
    Endianness, Object, ObjectSection, SectionKind, U64,
    elf::SectionHeader64,
    read::elf::{ElfFile64, FileHeader},
};
use toolbox::Cache;

const CACHE_LINE_BYTES: u32 = 64;

/// What to link in place of `objects`. Changed copies of them are written to `folder`.
pub(crate) fn shifted(
    objects: &[PathBuf],
    layout: u32,
    folder: &Path,
    cache: &Cache,
) -> Result<Vec<PathBuf>> {
    let mut linked = vec![aligned_padding(layout, STEP_BYTES, cache)?];
    for (index, object) in objects.iter().enumerate() {
        let mut bytes = fs::read(object)?;
        // The tuning aligns loops, and so the whole object, to a cache line. That would undo the shift, so padding takes
        // the object's place at the start of the line. A linker takes each file only once, hence the copy of it.
        if release_alignment(&mut bytes)? {
            let padding = folder.join(format!("{index}-padding.o"));
            fs::copy(aligned_padding(layout, CACHE_LINE_BYTES, cache)?, &padding)?;
            let copy = folder.join(format!("{index}.o"));
            fs::write(&copy, bytes)?;
            linked.extend([padding, copy]);
        } else {
            linked.push(object.clone());
        }
    }
    Ok(linked)
}

/// If the object's first code must start a cache line, lets it start at any step, and says so.
fn release_alignment(object: &mut [u8]) -> Result<bool> {
    let file = ElfFile64::<Endianness>::parse(&*object)?;
    let code = file.sections().find(|section| section.kind() == SectionKind::Text && section.size() > 0);
    let Some(code) = code.filter(|code| code.align() == u64::from(CACHE_LINE_BYTES)) else {
        return Ok(false);
    };
    let endian = file.endian();
    let start = file.elf_header().e_shoff(endian) as usize
        + code.index().0 * size_of::<SectionHeader64<Endianness>>();
    let (header, _) = object::from_bytes_mut::<SectionHeader64<Endianness>>(&mut object[start..])
        .map_err(|()| anyhow!("an object file is cut short"))?;
    header.sh_addralign = U64::new(endian, STEP_BYTES.into());
    Ok(true)
}
