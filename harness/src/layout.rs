//! The same program with its machine code at other addresses.
//!
//! Where a hot loop lies within a cache line can change its speed by half or more, and any edit may move it. Layout 0 is
//! the program as built. Layouts 1 to 3 move all of its code by so many steps of [`STEP_BYTES`], or of the engine's
//! own alignment if that is larger. Over the four, each function takes each position in a cache line equally often.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use run_format::LAYOUTS;
use toolbox::{Cache, Key, Zig, progress};
use wasm_artifacts::rewrite;

use crate::{
    Program, rewrites,
    workload::{Built, Layout, Relink},
};

/// Compilers start each function at a multiple of this.
pub const STEP_BYTES: u32 = 16;

/// `built` in one of its layouts. `None` if this program cannot be laid out anew.
pub fn laid_out(built: &Built, layout: u32, cache: &Cache) -> Result<Option<Built>> {
    ensure!(layout < LAYOUTS, "there is no layout {layout}");
    let program = &built.program;
    let moved = if layout == 0 {
        Ok(Some(program.clone()))
    } else if !program.target.is_native() {
        padded(program, layout, cache).map(Some)
    } else if let Some(relink) = &built.relink {
        relinked(program, relink, layout, cache)
    } else {
        Ok(None)
    };
    let moved = moved.with_context(|| format!("cannot move the code of {}", program.name))?;
    Ok(moved.map(|program| Built { program, ..built.clone() }))
}

fn padded(program: &Program, layout: u32, cache: &Cache) -> Result<Program> {
    let module = rewrite::pad(&fs::read(&program.path)?, layout)?;
    let padded = rewrites::rewritten(program.clone(), &format!("layout={layout}"), &module, cache)?;
    Ok(Program { layout: Some(Layout { number: layout, unpadded: program.path.clone() }), ..padded })
}

fn relinked(program: &Program, relink: &Relink, layout: u32, cache: &Cache) -> Result<Option<Program>> {
    let file = |folder: &Path, layout: u32| folder.join(layout.to_string()).join("program");
    let mut is_reproduced = true;
    let link_all = |folder: &Path| {
        // The user may have edited a source since the build. The other layouts would then be another program's.
        is_reproduced = relink(0, cache).is_ok_and(|again| toolbox::sha256(&again) == program.sha256);
        ensure!(is_reproduced, "building it again does not give the same program");
        for layout in 1..LAYOUTS {
            let executable = relink(layout, cache)?;
            fs::create_dir(folder.join(layout.to_string()))?;
            fs::write(file(folder, layout), executable)?;
            fs::set_permissions(file(folder, layout), Permissions::from_mode(0o755))?;
        }
        Ok(())
    };
    let inputs = Key::default().with(&program.sha256).with(padding_source(STEP_BYTES, STEP_BYTES));
    let folder = progress::muted(|| cache.build("layouts", &program.name, &inputs, link_all));
    if !is_reproduced {
        return Ok(None);
    }
    let path = file(&folder?, layout);
    Ok(Some(Program { sha256: toolbox::sha256_of_file(&path)?, path, ..program.clone() }))
}

/// The object file that gives a native program this layout if it is linked first. Layout 0 needs none.
pub fn padding(layout: u32, cache: &Cache) -> Result<Option<PathBuf>> {
    if layout == 0 {
        return Ok(None);
    }
    aligned_padding(layout, STEP_BYTES, cache).map(Some)
}

/// An object file whose code starts at a multiple of `alignment`, and is as long as the layout's shift.
pub fn aligned_padding(layout: u32, alignment: u32, cache: &Cache) -> Result<PathBuf> {
    let (zig, source) = (Zig::install(cache)?, padding_source(layout * STEP_BYTES, alignment));
    let assemble = |folder: &Path| {
        fs::write(folder.join("padding.s"), &source)?;
        let mut command = zig.command("cc", folder);
        command.args(["-g0", "-c", "padding.s", "-o", "padding.o"]);
        toolbox::run(command).map(drop)
    };
    let inputs = Key::default().with(&source).with(zig.version()).with(std::env::consts::ARCH);
    Ok(progress::muted(|| cache.build("padding", "a layout", &inputs, assemble))?.join("padding.o"))
}

fn padding_source(bytes: u32, alignment: u32) -> String {
    format!(".set BYTES, {bytes}\n.set ALIGNMENT, {alignment}\n{}", include_str!("layout/padding.s"))
}
