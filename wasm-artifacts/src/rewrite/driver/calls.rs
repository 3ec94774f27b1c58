//! The user's statements as functions of the driver, in the text format.
//!
//! No compiler may see what a call's arguments are, or that it repeats the last call. So each number is read from a
//! global of its own, which is set when the worker starts, and is mixed with `$noise`. That is always zero, but comes
//! from the clock and the loop's counter. Every result is stored in a global, so no call is dead.

mod values;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use wasmparser::ValType::{self, I32, I64};

use super::{
    allocator::Allocator,
    assemblyscript, results, signature_text,
    syntax::{Data, Script, Statement},
    zero,
};
use crate::rewrite::parsed::Parsed;

pub(super) struct Calls<'a> {
    library: &'a Parsed<'a>,
    allocator: Option<Allocator>,
    /// The library's functions that are called.
    called: BTreeSet<u32>,
    /// Each variable's type and global.
    variables: BTreeMap<String, (ValType, String)>,
    /// Globals, data and finished functions.
    fields: Vec<String>,
    /// Instructions that run when the worker starts, in this order.
    initializers: String,
    numbers: String,
    start: String,
    /// For each case, the instructions that send its results.
    reports: Vec<Vec<String>>,
    body: Body,
    pub(super) notes: Vec<String>,
}

/// The function being written.
#[derive(Default)]
struct Body {
    is_case: bool,
    locals: Vec<ValType>,
    code: String,
    report: Vec<String>,
    makes_a_call: bool,
}

impl<'a> Calls<'a> {
    pub(super) fn new(library: &'a Parsed<'a>, allocator: Option<Allocator>) -> Self {
        Self {
            library,
            allocator,
            called: BTreeSet::new(),
            variables: BTreeMap::new(),
            fields: Vec::new(),
            initializers: String::new(),
            numbers: String::new(),
            start: String::new(),
            reports: Vec::new(),
            body: Body::default(),
            notes: Vec::new(),
        }
    }

    pub(super) fn add_initializer(&mut self, function: u32) {
        self.called.insert(function);
        self.initializers += &format!("(call $library.{function})\n");
    }

    pub(super) fn add_setup(&mut self, script: &Script) -> Result<()> {
        let name = format!("$setup.{}", self.fields.len());
        self.add_function(&name, script, false)?;
        self.start += &format!("(call {name} (global.get $zero))\n");
        Ok(())
    }

    /// Its variables are its own, as no other case runs in its process.
    pub(super) fn add_case(&mut self, script: &Script) -> Result<()> {
        let shared = self.variables.clone();
        let body = self.add_function(&format!("$case.{}", self.reports.len()), script, true)?;
        ensure!(body.makes_a_call, "it calls no function of the module; write a call such as 'f(1, 2)'");
        self.variables = shared;
        self.reports.push(body.report);
        Ok(())
    }

    fn add_function(&mut self, name: &str, script: &Script, is_case: bool) -> Result<Body> {
        self.body = Body { is_case, ..Body::default() };
        script.statements.iter().try_for_each(|statement| self.statement(statement))?;
        let body = std::mem::take(&mut self.body);
        let locals: String = body.locals.iter().map(|ty| format!(" (local {ty})")).collect();
        self.fields.push(format!("(func {name} (type $case) (param $noise i32){locals}\n{})\n", body.code));
        Ok(body)
    }

    /// The values that no variable takes are the results, unless some are taken: those are often addresses.
    fn statement(&mut self, Statement { names, value }: &Statement) -> Result<()> {
        let values = self.evaluate(value)?;
        ensure!(
            names.len() <= values.len(),
            "there is no value for {}, as the right of `=` gives {}{}",
            names[names.len() - 1],
            values.len(),
            self.hint_on_data(std::slice::from_ref(value))
        );
        for (at, value) in values.iter().enumerate() {
            let known = names.get(at).and_then(|name| self.variables.get(name)).cloned();
            let ty = known.as_ref().map_or(value.usual_type(), |(ty, _)| *ty);
            let global = known.map_or_else(|| self.global(ty), |(_, global)| global);
            let code = self.typed(value, ty)?;
            self.body.code += &format!("(global.set {global} {code})\n");
            if names.is_empty() {
                self.report(results::lines(ty, &format!("(global.get {global})")));
            }
            self.variables.extend(names.get(at).map(|name| (name.clone(), (ty, global))));
        }
        Ok(())
    }

    fn report(&mut self, lines: impl IntoIterator<Item = (char, String)>) {
        let send = |(letter, bits)| format!("(call $send_result (i64.const {}) {bits})", u32::from(letter));
        self.body.report.extend(lines.into_iter().map(send));
    }

    fn global(&mut self, ty: ValType) -> String {
        let name = format!("$global.{}", self.fields.len());
        self.fields.push(format!("(global {name} (mut {ty}) {})\n", zero(ty)));
        name
    }

    /// Makes the bytes at an address part of the results. Timed iterations skip it.
    fn check_memory(&mut self, address: &str, length: &str) {
        let globals = results::OF_MEMORY.map(|_| self.global(I64));
        let [size, start, hash] = &globals;
        self.body.code += &format!(
            "(if (global.get $is_checking) (then
               (global.set {size} (i64.extend_i32_u {length}))
               (global.set {hash} (call $hash {address} {length}))
               (global.set {start} (global.get $first_bytes))))\n"
        );
        self.report(
            results::OF_MEMORY.into_iter().zip(globals.map(|global| format!("(global.get {global})"))),
        );
    }

    /// The instruction that gives the address of a copy of `data`.
    fn place(&mut self, data: &Data) -> Result<String> {
        let wants_bytes = self.allocator.as_ref().is_some_and(|allocator| allocator.is_named_export);
        if self.makes_objects() {
            self.note(
                "AssemblyScript gets each text as a String, and each file as an ArrayBuffer.".to_owned(),
            );
        } else if matches!(data, Data::Text(_)) && !wants_bytes {
            ensure!(
                !assemblyscript::made(self.library),
                "an AssemblyScript string is a UTF-16 object, which only the module's runtime can make; compile it \
                 with --exportRuntime, and leave out --allocator. For plain bytes, pass a file"
            );
        }
        let allocator = self.allocator.as_ref().context(
            "a text or file needs room in memory, and the module exports no allocator by a usual name; name it \
             with --allocator, or write --allocator memory.grow if the module has none",
        )?;
        let number = self.fields.len();
        self.fields.push(allocator.placing(number, data));
        self.called.extend(&allocator.functions);
        let call = format!("(call $place.{number})");
        if self.body.is_case && !allocator.callee_frees {
            let global = self.global(I32);
            self.start += &format!("(global.set {global} {call})\n");
            return Ok(values::opaque(I32, &format!("(global.get {global})")));
        }
        let note = format!(
            "A function frees what it is passed from {}, so a time includes allocating and copying each text \
             and file in its call.",
            allocator.name
        );
        if self.body.is_case {
            self.note(note);
        }
        Ok(self.keep(&call, &[I32]).concat())
    }

    fn makes_objects(&self) -> bool {
        self.allocator.as_ref().is_some_and(|allocator| allocator.classes.is_some())
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Runs `code` now, and gives the instructions that read each of its values later.
    fn keep(&mut self, code: &str, types: &[ValType]) -> Vec<String> {
        // `$noise` is local 0.
        let first = self.body.locals.len() + 1;
        self.body.locals.extend(types);
        let locals = first..first + types.len();
        self.body.code += code;
        self.body.code.extend(locals.clone().rev().map(|local| format!(" (local.set {local})\n")));
        locals.map(|local| format!("(local.get {local})")).collect()
    }

    /// The imports by which the driver knows the library's memory and functions.
    pub(super) fn declarations(&self) -> Result<String> {
        let functions = self.called.iter().map(|index| {
            let signature = signature_text(self.library.signature(*index))?;
            Ok(format!("(import \"library\" \"{index}\" (func $library.{index}{signature}))\n"))
        });
        functions.chain([Ok("(import \"library\" \"memory\" (memory 1))\n".to_owned())]).collect()
    }

    /// All that `runtime.wat` leaves to be defined.
    pub(super) fn definitions(&self) -> String {
        let cases: String = (0..self.reports.len()).map(|case| format!(" $case.{case}")).collect();
        let reports = self.reports.iter().enumerate().map(|(case, sends)| {
            let (length, sends) = (sends.len() * results::LINE_BYTES, sends.concat());
            format!(
                "(if (i32.eq (local.get $case) (i32.const {case}))
                   (then (call $send_line (i64.const {length})) {sends}))\n"
            )
        });
        format!(
            "{}(table $cases funcref (elem{cases})) (func $initialize {}) (func $set_up {} {})
             (func $report (param $case i32) {})",
            self.fields.concat(),
            self.initializers,
            self.numbers,
            self.start,
            reports.collect::<String>()
        )
    }
}
