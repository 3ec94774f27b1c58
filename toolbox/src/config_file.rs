//! Reading `wasmgap.toml`, each of whose sections is checked by the crate that uses it.

use std::{
    fmt, fs,
    ops::Range,
    path::{self, Path},
};

use anyhow::{Context, Result, anyhow};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned},
};

/// What is wrong, and where in the text.
pub type Mistake = (Range<usize>, String);

/// A list of strings, or one string that is split as a shell would split it.
#[derive(Debug, Default)]
pub struct Arguments(pub Vec<String>);

/// Gives `check` the file's text and its folder. A mistake becomes an error that quotes its line.
pub fn read<T>(file: &Path, check: impl FnOnce(&str, &Path) -> Result<T, Mistake>) -> Result<T> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", file.display()))?;
    let folder = path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
    check(&text, &folder).map_err(|(span, message)| {
        let line = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        let quoted = text.lines().nth(line).unwrap_or_default().trim();
        anyhow!("{}, line {}: {message}\n  {quoted}", file.display(), line + 1)
    })
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Mistake> {
    toml::from_str(text).map_err(|error| {
        // The parser reads an unquoted `node` as a misspelt `nan`, and so on.
        let is_bare_word =
            ["invalid float", "invalid boolean"].iter().any(|start| error.message().starts_with(start));
        let message = if is_bare_word { "string values must be quoted" } else { error.message() };
        (error.span().unwrap_or(0..0), message.to_owned())
    })
}

impl<'de> Deserialize<'de> for Arguments {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ArgumentsVisitor)
    }
}

struct ArgumentsVisitor;

impl<'de> de::Visitor<'de> for ArgumentsVisitor {
    type Value = Arguments;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Arguments, E> {
        shlex::split(text).map(Arguments).ok_or_else(|| E::custom("a quote in this string is not closed"))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Arguments, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Arguments)
    }
}
