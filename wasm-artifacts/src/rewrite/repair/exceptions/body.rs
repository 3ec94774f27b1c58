//! Lowering the exceptions of one function.
//!
//! Either kind of `try` becomes two blocks. The outer one is its label. The end of the inner one is its
//! handler, which tests the pending tag against each `catch`:
//!
//! ```text
//! block  block  BODY  br 1  end  CATCHES  br OUTER_HANDLER  end
//! ```
//!
//! A *level* is a block's depth in the new code, counted from the function's own label, which is 0.

use std::collections::HashSet;

use anyhow::Result;
use wasmparser::{BlockType, Catch as Clause, Operator, Operator::*, ValType};

use super::{PENDING, RESTORE, RESTORE_REF, SAVE, SAVE_REF, SET_PENDING, payload, throwers::Throwers};
use crate::rewrite::{
    parsed::Parsed,
    rebuild::Rebuild,
    scope::{closes_scope, opens_scope},
    writer::Writer,
};

const EMPTY: BlockType = BlockType::Empty;
/// The level of a block around the whole body. Its end returns with the exception still pending.
const UNWIND: u32 = 1;

/// A label of the old code.
struct Scope {
    level: u32,
    /// The level to which an exception from directly within this scope goes.
    handler: u32,
    kind: Kind,
}

enum Kind {
    Plain,
    TryTable(Vec<Clause>),
    /// The older design, with the local that keeps the caught exception if it is rethrown.
    Try {
        saved: Option<u32>,
    },
}

struct Lowering<'l, 'p> {
    parsed: &'p Parsed<'p>,
    writer: &'l mut Writer<'p>,
    scopes: Vec<Scope>,
    /// The level of the innermost open block.
    level: u32,
}

pub(super) fn lower<'p>(
    parsed: &'p Parsed<'p>,
    throwers: &Throwers<'_>,
    rebuild: &mut Rebuild<'p>,
    function: u32,
    code: &[Operator<'p>],
    writer: &mut Writer<'p>,
) -> Result<()> {
    let rethrown = rethrown_scopes(code);
    let body = Scope { level: 0, handler: UNWIND, kind: Kind::Plain };
    let mut lowering = Lowering { parsed, writer, scopes: vec![body], level: 0 };
    lowering.open(Block { blockty: EMPTY });
    for (at, operator) in code[..code.len() - 1].iter().enumerate() {
        match operator {
            TryTable { try_table } => {
                lowering.enter_try(rebuild, try_table.ty, Kind::TryTable(try_table.catches.clone()))
            }
            Try { blockty } => {
                let nth = lowering.scopes.len();
                let saved = rethrown.contains(&at).then(|| lowering.writer.scratch(ValType::I64, nth));
                lowering.enter_try(rebuild, *blockty, Kind::Try { saved });
            }
            // After a tail call, it is this function's caller that looks at the tag.
            Call { .. } | CallIndirect { .. } if throwers.is_call_that_may_throw(operator) => {
                lowering.writer.add([operator.clone()]);
                lowering.writer.call(PENDING);
                let relative_depth = lowering.level - lowering.scope(0).handler;
                lowering.writer.add([BrIf { relative_depth }]);
            }
            _ => lowering.step(operator)?,
        }
    }
    writer.add([Return, End]);
    writer.push_zeros(parsed.signature(function).results());
    writer.add([End]);
    Ok(())
}

/// The places of the `try` instructions that a `rethrow` names.
fn rethrown_scopes(code: &[Operator<'_>]) -> HashSet<usize> {
    let (mut open, mut rethrown) = (Vec::new(), HashSet::new());
    for (at, operator) in code.iter().enumerate() {
        match *operator {
            Rethrow { relative_depth } => rethrown.extend(open.iter().nth_back(relative_depth as usize)),
            _ if opens_scope(operator) => open.push(at),
            _ if closes_scope(operator) => _ = open.pop(),
            _ => {}
        }
    }
    rethrown
}

impl<'p> Lowering<'_, 'p> {
    fn step(&mut self, operator: &Operator<'p>) -> Result<()> {
        match *operator {
            Block { .. } | Loop { .. } | If { .. } => {
                self.open(operator.clone());
                self.scopes.push(Scope {
                    level: self.level,
                    handler: self.scope(0).handler,
                    kind: Kind::Plain,
                });
            }
            Br { relative_depth } => self.branch(self.scope(relative_depth).level),
            BrIf { relative_depth } => {
                self.writer.add([BrIf { relative_depth: self.new_depth(relative_depth) }])
            }
            BrTable { ref targets } => {
                let depths =
                    targets.targets().map(|depth| Ok(self.new_depth(depth?))).collect::<Result<_>>()?;
                self.writer.branch_table(depths, self.new_depth(targets.default()));
            }
            Throw { tag_index } => {
                for (field, offset) in payload(self.parsed, tag_index).into_iter().rev() {
                    self.writer.add([constant(offset)]);
                    self.writer.call(field.put);
                }
                self.set_pending(tag_index + 1);
                self.branch(self.scope(0).handler);
            }
            ThrowRef => {
                self.writer.call(RESTORE_REF);
                self.branch(self.scope(0).handler);
            }
            Rethrow { relative_depth } => {
                if let Kind::Try { saved: Some(local_index) } = self.scope(relative_depth).kind {
                    self.writer.add([LocalGet { local_index }]);
                }
                self.writer.call(RESTORE);
                self.branch(self.scope(0).handler);
            }
            Catch { tag_index } => self.enter_catch(Some(tag_index)),
            CatchAll => self.enter_catch(None),
            Delegate { relative_depth } => self.leave(relative_depth),
            End => self.leave(0),
            _ => self.writer.add([operator.clone()]),
        }
        Ok(())
    }

    fn enter_try(&mut self, rebuild: &mut Rebuild<'p>, ty: BlockType, kind: Kind) {
        let inner = match ty {
            BlockType::FuncType(index) => {
                BlockType::FuncType(rebuild.type_index(self.parsed.function_type(index).params(), &[]))
            }
            _ => EMPTY,
        };
        self.open(Block { blockty: ty });
        self.open(Block { blockty: inner });
        self.scopes.push(Scope { level: self.level - 1, handler: self.level, kind });
    }

    /// Ends the body of a `try` or its previous `catch`. Each `catch` is a block, left early for another tag.
    fn enter_catch(&mut self, tag: Option<u32>) {
        self.branch(self.scope(0).level);
        self.close();
        let innermost = self.scopes.len() - 1;
        self.scopes[innermost].handler = self.scope(1).handler;
        self.open_clause(tag);
        if let Kind::Try { saved: Some(local_index) } = self.scope(0).kind {
            self.writer.call(SAVE);
            self.writer.add([LocalSet { local_index }]);
        }
        self.set_pending(0);
    }

    /// Opens a block that goes on only for that tag, or for any, and pushes the payload.
    fn open_clause(&mut self, tag: Option<u32>) {
        self.open(Block { blockty: EMPTY });
        let Some(tag) = tag else { return };
        self.writer.call(PENDING);
        self.writer.add([constant(tag + 1), I32Ne, BrIf { relative_depth: 0 }]);
        for (field, offset) in payload(self.parsed, tag) {
            self.writer.add([constant(offset)]);
            self.writer.call(field.get);
        }
    }

    /// Ends the innermost scope. What it does not catch goes to the handler of the label at `outer_depth`.
    fn leave(&mut self, outer_depth: u32) {
        let scope = self.scopes.pop().expect("the body's own end is not passed here");
        let clauses = match scope.kind {
            Kind::Plain => return self.close(),
            Kind::TryTable(clauses) => clauses,
            Kind::Try { .. } => Vec::new(),
        };
        self.branch(scope.level);
        self.close();
        for clause in clauses {
            let (tag, label, takes_reference) = match clause {
                Clause::One { tag, label } => (Some(tag), label, false),
                Clause::OneRef { tag, label } => (Some(tag), label, true),
                Clause::All { label } => (None, label, false),
                Clause::AllRef { label } => (None, label, true),
            };
            self.open_clause(tag);
            if takes_reference {
                self.writer.call(SAVE_REF);
            }
            self.set_pending(0);
            self.branch(self.scope(label).level);
            self.close();
        }
        self.branch(self.scope(outer_depth).handler);
        self.close();
    }

    fn scope(&self, depth: u32) -> &Scope {
        &self.scopes[self.scopes.len() - 1 - depth as usize]
    }

    fn new_depth(&self, old_depth: u32) -> u32 {
        self.level - self.scope(old_depth).level
    }

    fn branch(&mut self, level: u32) {
        self.writer.add([Br { relative_depth: self.level - level }]);
    }

    fn open(&mut self, operator: Operator<'p>) {
        self.writer.add([operator]);
        self.level += 1;
    }

    fn close(&mut self) {
        self.writer.add([End]);
        self.level -= 1;
    }

    fn set_pending(&mut self, value: u32) {
        self.writer.add([constant(value)]);
        self.writer.call(SET_PENDING);
    }
}

fn constant(value: u32) -> Operator<'static> {
    I32Const { value: value.cast_signed() }
}
