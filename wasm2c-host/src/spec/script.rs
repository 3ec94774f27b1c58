//! A script, as its modules and what is asked of each.

use std::collections::BTreeMap;

use anyhow::Result;
use wast::{
    QuoteWat, Wast, WastDirective, WastExecute,
    lexer::Lexer,
    parser::{self, ParseBuffer},
    token::Id,
};

use super::value::{self, Expected};

const NOT_EXECUTION: &str = "it tests a validator or a parser, and runs nothing";
const LINKING: &str = "it links modules, and an executable holds one";
const OTHER_VALUE: &str = "it passes a kind of reference that wasm2c lacks";
const THREADS: &str = "it needs threads or stack switching";

pub(super) struct Call {
    pub(super) export: String,
    pub(super) arguments: Vec<u128>,
}

pub(super) struct Step {
    pub(super) line: usize,
    /// The first step of a session has none: it instantiates the module.
    pub(super) call: Option<Call>,
    pub(super) expected: Expected,
    pub(super) is_assertion: bool,
}

/// One instance of a module, from its start to its last use.
pub(super) struct Session {
    pub(super) line: usize,
    pub(super) module: Vec<u8>,
    pub(super) steps: Vec<Step>,
    /// Another module may have changed it, so its later answers prove nothing.
    is_linked: bool,
}

impl Session {
    pub(super) fn assertions(&self) -> usize {
        self.steps.iter().filter(|step| step.is_assertion).count()
    }
}

#[derive(Default)]
pub(super) struct Script {
    pub(super) sessions: Vec<Session>,
    /// The reason for each assertion that is left out.
    pub(super) skipped: Vec<&'static str>,
    names: BTreeMap<String, usize>,
    /// The session that a call without a module's name goes to.
    current: Option<usize>,
}

impl Script {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut lexer = Lexer::new(text);
        lexer.allow_confusing_unicode(true);
        let buffer = ParseBuffer::new_with_lexer(lexer)?;
        let mut script = Self::default();
        for directive in parser::parse::<Wast<'_>>(&buffer)?.directives {
            let line = text[..directive.span().offset()].matches('\n').count() + 1;
            script.read(directive, line)?;
        }
        script.sessions.retain(|session| session.assertions() > 0);
        Ok(script)
    }

    fn read(&mut self, directive: WastDirective<'_>, line: usize) -> Result<()> {
        use WastDirective as Directive;
        let (execute, expected) = match directive {
            Directive::Module(module) => {
                self.current = Some(self.sessions.len());
                self.names.extend(module.name().map(|id| (id.name().to_owned(), self.sessions.len())));
                return self.instantiate(module, Expected::AnyResults, line);
            }
            Directive::Invoke(call) => (WastExecute::Invoke(call), Some(Expected::AnyResults)),
            Directive::AssertReturn { exec, results, .. } => (exec, Expected::results(&results)),
            Directive::AssertTrap { exec, message, .. } => (exec, Some(Expected::trap(message))),
            Directive::AssertException { exec, .. } => (exec, Some(Expected::trap("exception"))),
            Directive::AssertExhaustion { call, message, .. } => {
                (WastExecute::Invoke(call), Some(Expected::trap(message)))
            }
            other => {
                self.pass_over(&other);
                return Ok(());
            }
        };
        let (module, export, arguments) = match execute {
            WastExecute::Wat(module) => {
                return self.instantiate(
                    QuoteWat::Wat(module),
                    expected.unwrap_or(Expected::AnyResults),
                    line,
                );
            }
            WastExecute::Get { module, global, .. } => (module, global, Some(Vec::new())),
            WastExecute::Invoke(call) => {
                (call.module, call.name, call.args.iter().map(value::argument).collect())
            }
        };
        match (self.session(module).filter(|session| !session.is_linked), arguments.zip(expected)) {
            (Some(session), Some((arguments, expected))) => {
                session.steps.push(step(Some(Call { export: export.to_owned(), arguments }), expected, line));
            }
            (None, _) => self.skipped.push(LINKING),
            (_, None) => self.skipped.push(OTHER_VALUE),
        }
        Ok(())
    }

    fn pass_over(&mut self, directive: &WastDirective<'_>) {
        use WastDirective as Directive;
        match directive {
            Directive::Register { module, .. } => {
                self.session(*module).into_iter().for_each(|session| session.is_linked = true);
            }
            Directive::ModuleInstance { .. } => self.current = None,
            Directive::ModuleDefinition(_) => {}
            Directive::AssertUnlinkable { .. } => self.skipped.push(LINKING),
            Directive::Thread(_) | Directive::Wait { .. } | Directive::AssertSuspension { .. } => {
                self.skipped.push(THREADS);
            }
            _ => self.skipped.push(NOT_EXECUTION),
        }
    }

    fn instantiate(&mut self, mut module: QuoteWat<'_>, expected: Expected, line: usize) -> Result<()> {
        let steps = vec![step(None, expected, line)];
        self.sessions.push(Session { line, module: module.encode()?, steps, is_linked: false });
        Ok(())
    }

    fn session(&mut self, name: Option<Id<'_>>) -> Option<&mut Session> {
        let index = name.map_or(self.current, |id| self.names.get(id.name()).copied())?;
        self.sessions.get_mut(index)
    }
}

fn step(call: Option<Call>, expected: Expected, line: usize) -> Step {
    Step { line, call, is_assertion: !matches!(expected, Expected::AnyResults), expected }
}
