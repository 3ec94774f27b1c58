//! WABT's C, taken apart into its functions so that the tuning can change and regroup them.

mod dispatch;
mod pieces;
mod table;

use std::{borrow::Cow, collections::HashMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use harness::Refusal;

use crate::{TuningStep, guest::Guest};

/// With more than one output, WABT declares in a header all that its functions share.
pub(crate) const OUTPUTS: usize = 2;
const HEADER: &str = "module-impl.h";
const INCLUDE_HEADER: &str = "#include \"module-impl.h\"\n";
/// The module's own functions follow this one.
const LAST_OF_GLUE: &str = "\nwasm_rt_func_type_t wasm2c_guest_get_func_type(";
const END_OF_FUNCTION: &str = "\n}\n";
/// How the name of each of the module's functions begins.
const PREFIX: &str = "w2c_guest_";

struct Translation {
    /// Macros, helpers and declarations, but not those of the module's functions.
    header: String,
    /// What instantiates the module, and its exports.
    glue: String,
    /// In the module's order.
    functions: Vec<Function>,
}

struct Function {
    name: String,
    /// Its result, name and parameters.
    signature: String,
    /// From brace to brace.
    body: String,
}

/// What the tuned C depends on besides the module and the pipeline: the code that writes it.
pub(crate) fn inputs(guest: &Guest) -> &'static [&'static str] {
    const CODE: [&str; 4] = [
        include_str!("translation.rs"),
        include_str!("translation/dispatch.rs"),
        include_str!("translation/pieces.rs"),
        include_str!("translation/table.rs"),
    ];
    if guest.has_tuned_c() { &CODE } else { &[] }
}

/// Replaces WABT's files in `folder` with tuned ones. Returns their names.
pub(crate) fn tune(folder: &Path, outputs: &[String], guest: &Guest) -> Result<Vec<String>> {
    let read = |name: &str| fs::read_to_string(folder.join(name));
    let texts = outputs.iter().map(|name| read(name)).collect::<Result<Vec<_>, _>>()?;
    outputs.iter().try_for_each(|name| fs::remove_file(folder.join(name)))?;
    let unknown = "this release of WABT writes C that wasmgap cannot tune; use its default release";
    let mut translation =
        Translation::parse(&read(HEADER)?, &texts).context(Refusal::Unsupported(unknown.to_owned()))?;
    if guest.pipeline.takes(TuningStep::Calls) {
        translation.drop_instance_parameter();
        if let Some(table) = &guest.constant_table {
            table::call_directly(&mut translation, table);
        }
    }
    if guest.pipeline.takes(TuningStep::Dispatch) {
        translation
            .functions
            .iter_mut()
            .for_each(|function| function.body = dispatch::threaded(&function.body));
    }
    if guest.pipeline.takes(TuningStep::Floats) {
        translation
            .functions
            .iter_mut()
            .for_each(|function| function.body = with_float_suffixes(&function.body));
    }
    fs::write(folder.join(HEADER), &translation.header)?;
    let pieces = pieces::of(&translation, guest.pieces).into_iter().enumerate();
    let write = |(index, text): (usize, String)| {
        let name = format!("piece_{index}.c");
        fs::write(folder.join(&name), INCLUDE_HEADER.to_owned() + &text)?;
        Ok(name)
    };
    pieces.map(write).collect()
}

impl Translation {
    fn parse(header: &str, outputs: &[String]) -> Result<Self> {
        let mut texts = Vec::new();
        for output in outputs {
            // WABT writes no more than a comment into an output that gets no function.
            texts.push(output.split_once(INCLUDE_HEADER).map_or("", |(_, text)| text));
        }
        let last = texts[0].find(LAST_OF_GLUE).context("no function that gives types")?;
        let end = last
            + texts[0][last..].find(END_OF_FUNCTION).context("no end of the glue")?
            + END_OF_FUNCTION.len();
        let glue;
        (glue, texts[0]) = texts[0].split_at(end);

        let mut by_name = HashMap::new();
        let definitions = texts.iter().flat_map(|text| text.split_inclusive(END_OF_FUNCTION)).map(str::trim);
        for definition in definitions.filter(|text| !text.is_empty()) {
            let (signature, body) = definition.split_at(definition.find(" {\n").context("no body")?);
            let name = declared_name(signature).context("no name")?;
            by_name
                .insert(name, Function { name: name.into(), signature: signature.into(), body: body.into() });
        }
        // The functions are scattered over the outputs, but their prototypes are in order.
        let (mut kept, mut functions) = (String::new(), Vec::new());
        for line in header.split_inclusive('\n') {
            match declared_name(line).and_then(|name| by_name.remove(name)) {
                Some(function) => functions.push(function),
                None => kept += line,
            }
        }
        ensure!(by_name.is_empty(), "a function has no prototype");
        Ok(Self { header: kept, glue: glue.to_owned(), functions })
    }

    /// An executable has one instance, at a known address. Passing that along would take a register in every function.
    fn drop_instance_parameter(&mut self) {
        self.header += "static w2c_guest *const instance = &guest;\n";
        for Function { name, signature, .. } in &mut self.functions {
            // The macro changes each call. The parentheses around the name keep it from the signature.
            self.header += &format!("#define {name}(unused, ...) {name}(__VA_ARGS__)\n");
            *signature = signature
                .replacen(&format!("{name}(w2c_guest* instance)"), &format!("({name})(void)"), 1)
                .replacen(&format!("{name}(w2c_guest* instance,"), &format!("({name})("), 1);
        }
    }
}

/// WABT writes an `f32.const` as a `double`. With `-frounding-math`, that is converted each time that the code runs.
/// Its nine digits identify one `float`, whichever way they are read.
fn with_float_suffixes(body: &str) -> String {
    let suffixed = |line: &str| {
        let (variable, value) = line.strip_suffix(";\n")?.split_once(" = ")?;
        let is_literal =
            value.chars().all(|c| c.is_ascii_digit() || ".e+-".contains(c)) && value.contains(['.', 'e']);
        (variable.trim_start().starts_with("var_f") && is_literal)
            .then(|| format!("{variable} = {value}f;\n"))
    };
    body.split_inclusive('\n').map(|line| suffixed(line).map_or(Cow::Borrowed(line), Cow::Owned)).collect()
}

/// The name in a prototype or signature of one of the module's functions.
fn declared_name(text: &str) -> Option<&str> {
    text.split_once("(w2c_guest*")?.0.rsplit(' ').next().filter(|name| name.starts_with(PREFIX))
}

/// Each identifier in C text that could name one of the module's functions.
fn mentioned_names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(PREFIX).filter_map(|(at, _)| {
        text[at..].split(|character: char| !character.is_ascii_alphanumeric() && character != '_').next()
    })
}
