//! The folders whose paths say who measured a run.

use std::{
    cmp::Reverse,
    env,
    path::{self, Path, PathBuf},
};

use super::quotation;

const HOME: &str = "<home folder>";
const CACHE: &str = "<cache folder>";
/// A quotation may be cut in the middle of the home folder's path. A shorter piece, such as `/home/`, names nobody.
const PIECE: usize = 8;

#[derive(Debug, Clone, Default)]
pub(super) struct Folders {
    /// Each path with what stands for it. The longest comes first, as the cache usually lies in the home folder.
    paths: Vec<(String, &'static str)>,
}

/// Where `toolbox` keeps the cache. That crate builds only on Linux, so this one cannot ask it.
pub(super) fn cache() -> Option<PathBuf> {
    match env::var_os("WASMGAP_CACHE").filter(|folder| !folder.is_empty()) {
        Some(folder) => path::absolute(folder).ok(),
        None => Some(dirs::cache_dir()?.join("wasmgap")),
    }
}

impl Folders {
    pub(super) fn here() -> Self {
        Self::new(dirs::home_dir().as_deref(), cache().as_deref())
    }

    pub(super) fn new(home: Option<&Path>, cache: Option<&Path>) -> Self {
        let mut paths = Vec::new();
        for (folder, label) in [(home, HOME), (cache, CACHE)] {
            // In a container the home folder may be `/`, which starts every path.
            let Some(folder) = folder.filter(|folder| folder.is_absolute() && folder.parent().is_some())
            else {
                continue;
            };
            for spelling in
                [Some(PathBuf::from_iter(folder)), folder.canonicalize().ok()].into_iter().flatten()
            {
                paths.push((spelling.display().to_string(), label));
            }
        }
        paths.sort_by_key(|(path, _)| Reverse(path.len()));
        Self { paths }
    }

    pub(super) fn hide(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (path, label) in &self.paths {
            let mut parts = text.split(path.as_str());
            let mut hidden = parts.next().unwrap_or_default().to_owned();
            for after in parts {
                let is_another_name = after.starts_with(|next: char| next.is_alphanumeric());
                hidden += if is_another_name { path } else { label };
                hidden += after;
            }
            text = hidden;
        }
        text
    }

    pub(super) fn hide_pieces(&self, text: &str) -> String {
        let homes = self.paths.iter().filter(|(path, label)| *label == HOME && path.len() > PIECE);
        quotation::without_pieces(text, homes.map(|(path, _)| path.as_str()), PIECE)
    }

    pub(super) fn reveal(&self, text: &str) -> String {
        self.paths.iter().fold(text.to_owned(), |text, (path, label)| text.replace(label, path))
    }
}

/// Shortens `<cache folder>/scratch/KIND/NAME`, as the name of a project's copy is a hash of the project's own path.
/// The folder of logs keeps its name, since a reason sends the user there.
pub(super) fn without_scratch_names(text: &str) -> String {
    let scratch = format!("{CACHE}/scratch/");
    let is_in_name = |character: char| character.is_alphanumeric() || "-_".contains(character);
    let mut parts = text.split(&scratch);
    let mut shortened = parts.next().unwrap_or_default().to_owned();
    for after in parts {
        match after.trim_start_matches(is_in_name).strip_prefix('/') {
            Some(name) if !name.starts_with("logs/") => {
                shortened += "<scratch folder>";
                shortened += name.trim_start_matches(is_in_name);
            }
            _ => shortened += &format!("{scratch}{after}"),
        }
    }
    shortened
}
