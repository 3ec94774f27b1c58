//! A script, as its modules and what is asked of each.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use wasm_artifacts::{analyze, imports};
use wast::{
    QuoteWat, Wast, WastDirective, WastExecute,
    lexer::Lexer,
    parser::{self, ParseBuffer},
    token::Id,
};

use super::{
    link::Part,
    unfold::unfold_try,
    value::{self, Expected},
};
use crate::guest::untranslatable;

const NOT_EXECUTION: &str = "it tests a parser, a validator or a linker's refusal, and runs nothing";

/// What the suite's own host offers under the name `spectest`.
const SPECTEST: [(&str, &str); 14] = [
    ("print", "func"),
    ("print_i32", "func (param i32)"),
    ("print_i64", "func (param i64)"),
    ("print_f32", "func (param f32)"),
    ("print_f64", "func (param f64)"),
    ("print_i32_f32", "func (param i32 f32)"),
    ("print_f64_f64", "func (param f64 f64)"),
    ("global_i32", "global i32 (i32.const 666)"),
    ("global_i64", "global i64 (i64.const 666)"),
    ("global_f32", "global f32 (f32.const 666.6)"),
    ("global_f64", "global f64 (f64.const 666.6)"),
    ("table", "table 10 20 funcref"),
    ("table64", "table i64 10 20 funcref"),
    ("memory", "memory 1 2"),
];

pub(super) struct Call {
    pub(super) export: String,
    pub(super) arguments: Vec<u128>,
}

pub(super) struct Step {
    pub(super) line: usize,
    pub(super) part: usize,
    /// The call to make, or `None` for a step that instantiates the part.
    pub(super) call: Option<Call>,
    pub(super) expected: Expected,
    pub(super) is_assertion: bool,
}

/// The instances that are linked to each other, from the start of the first to the last use of any.
#[derive(Default)]
pub(super) struct Session {
    pub(super) parts: Vec<Part>,
    pub(super) steps: Vec<Step>,
}

/// The number of a part, or why wasm2c refuses its module.
type Instance = Result<usize, String>;

#[derive(Default)]
pub(super) struct Script {
    /// Every part and step of the script, before they are split into sessions.
    whole: Session,
    /// The reason for each assertion that is left out.
    pub(super) skipped: Vec<String>,
    definitions: BTreeMap<Option<String>, Vec<u8>>,
    /// The instances by name. The most recent one is also stored under `None`.
    instances: BTreeMap<Option<String>, Instance>,
    registered: BTreeMap<String, Instance>,
}

impl Script {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let text = &unfold_try(text)?;
        let mut lexer = Lexer::new(text);
        lexer.allow_confusing_unicode(true);
        let buffer = ParseBuffer::new_with_lexer(lexer)?;
        let (mut script, mut line, mut counted) = (Self::default(), 1, 0);
        for directive in parser::parse::<Wast<'_>>(&buffer)?.directives {
            let offset = directive.span().offset().max(counted);
            line += text[counted..offset].matches('\n').count();
            counted = offset;
            script.read(directive, line).with_context(|| format!("line {line}"))?;
        }
        Ok(script)
    }

    pub(super) fn into_sessions(self) -> Vec<Session> {
        let Session { parts, steps } = self.whole;
        let mut groups: Vec<usize> = (0..parts.len()).collect();
        for (index, part) in parts.iter().enumerate() {
            for &exporter in part.exporters.iter().flatten() {
                let (old, new) = (groups[index], groups[exporter]);
                groups.iter_mut().filter(|group| **group == old).for_each(|group| *group = new);
            }
        }
        let (mut sessions, mut places) = (BTreeMap::<usize, Session>::new(), Vec::new());
        for (mut part, group) in parts.into_iter().zip(&groups) {
            let session = sessions.entry(*group).or_default();
            part.exporters.iter_mut().flatten().for_each(|exporter| *exporter = places[*exporter]);
            places.push(session.parts.len());
            session.parts.push(part);
        }
        for step in steps {
            let session = sessions.get_mut(&groups[step.part]).expect("every part has a session");
            session.parts[places[step.part]].starts_at_once |= session.steps.is_empty();
            session.steps.push(Step { part: places[step.part], ..step });
        }
        sessions.into_values().filter(|session| !session.steps.is_empty()).collect()
    }

    fn read(&mut self, directive: WastDirective<'_>, line: usize) -> Result<()> {
        use WastDirective as Directive;
        let (execute, expected) = match directive {
            Directive::Module(mut module) => return self.define(module.name(), module.encode()?, line),
            Directive::ModuleInstance { instance, module, .. } => {
                return self.define(instance, self.definitions[&name(module)].clone(), line);
            }
            Directive::ModuleDefinition(mut module) => {
                self.definitions.insert(name(module.name()), module.encode()?);
                return Ok(());
            }
            Directive::Register { name: registered, module, .. } => {
                self.registered.insert(registered.to_owned(), self.instances[&name(module)].clone());
                return Ok(());
            }
            Directive::Invoke(call) => (WastExecute::Invoke(call), Some(Expected::AnyResults)),
            Directive::AssertReturn { exec, results, .. } => (exec, Expected::results(&results)),
            Directive::AssertTrap { exec, message, .. } => (exec, Some(Expected::trap(message))),
            Directive::AssertException { exec, .. } => (exec, Some(Expected::trap("exception"))),
            Directive::AssertExhaustion { call, message, .. } => {
                (WastExecute::Invoke(call), Some(Expected::trap(message)))
            }
            _ => {
                self.skipped.push(NOT_EXECUTION.to_owned());
                return Ok(());
            }
        };
        let call = |export: &str, arguments| Call { export: export.to_owned(), arguments };
        let (instance, call) = match execute {
            WastExecute::Wat(module) => (self.add_part(QuoteWat::Wat(module).encode()?)?, Some(None)),
            WastExecute::Get { module, global, .. } => {
                (self.instances[&name(module)].clone(), Some(Some(call(global, Vec::new()))))
            }
            WastExecute::Invoke(invoke) => {
                let arguments: Option<_> = invoke.args.iter().map(value::argument).collect();
                (
                    self.instances[&name(invoke.module)].clone(),
                    arguments.map(|all| Some(call(invoke.name, all))),
                )
            }
        };
        match instance {
            Ok(part) => {
                let (call, expected) = call.zip(expected).context("a kind of value that the runner lacks")?;
                self.add_step(part, call, expected, line);
            }
            Err(reason) => self.skipped.push(reason),
        }
        Ok(())
    }

    fn define(&mut self, id: Option<Id<'_>>, module: Vec<u8>, line: usize) -> Result<()> {
        let instance = self.add_part(module)?;
        if let Ok(part) = instance {
            self.add_step(part, None, Expected::AnyResults, line);
        }
        self.instances.extend([(name(id), instance.clone()), (None, instance)]);
        Ok(())
    }

    fn add_part(&mut self, module: Vec<u8>) -> Result<Instance> {
        let lacking = untranslatable(&analyze(&module)?);
        if !lacking.is_empty() {
            return Ok(Err(format!("its module, or one that it imports from, is refused for {lacking}")));
        }
        let mut exporters = Vec::new();
        for import in imports(&module)? {
            let exporter =
                match SPECTEST.iter().find(|(name, _)| *name == import.name && import.module == "spectest") {
                    Some((name, field)) => {
                        let (kind, rest) = field.split_once(' ').unwrap_or((field, ""));
                        self.add_part(wat::parse_str(format!(r#"({kind} (export "{name}") {rest})"#))?)?
                    }
                    None => self.registered.get(&import.module).context("an unknown module")?.clone(),
                };
            let Ok(exporter) = exporter else { return Ok(exporter) };
            exporters.push(Some(exporter));
        }
        self.whole.parts.push(Part { module, exporters, starts_at_once: false });
        Ok(Ok(self.whole.parts.len() - 1))
    }

    fn add_step(&mut self, part: usize, call: Option<Call>, expected: Expected, line: usize) {
        let is_assertion = !matches!(expected, Expected::AnyResults);
        self.whole.steps.push(Step { line, part, call, expected, is_assertion });
    }
}

fn name(id: Option<Id<'_>>) -> Option<String> {
    id.map(|id| id.name().to_owned())
}
