//! Cutting one function into states.
//!
//! Only the innermost flattened scope has its values on the operand stack. The value at any lower place waits
//! in the scratch local with that place's number, and so do a branch's values until their state starts.

use anyhow::{Context, Result};
use wasmparser::{BlockType, BrTable, FuncValidator, Operator, Operator::*, ValType, ValidatorResources};

use super::dispatch::{Dispatch, Label};
use crate::rewrite::{
    parsed::Parsed,
    rebuild::Rebuild,
    scope::{closes_scope, opens_scope},
    writer::Writer,
};

/// A flattened scope.
struct Scope {
    /// The place of its first value on the operand stack.
    base: usize,
    parameters: Vec<ValType>,
    /// The values that a branch to it takes.
    carried: Vec<ValType>,
    target: Label,
    is_loop: bool,
    /// The state that an `if` goes to when its condition is false. `None` once that state has been placed in the
    /// code.
    otherwise: Option<Label>,
}

struct Cutting<'c, 'p> {
    parsed: &'p Parsed<'p>,
    validator: FuncValidator<ValidatorResources>,
    writer: &'c mut Writer<'p>,
    dispatch: Dispatch<'p>,
    scopes: Vec<Scope>,
    /// How many scopes that stay are open within the innermost flattened one.
    kept: u32,
    /// The local for a condition or a table's index.
    selector: u32,
    /// One state for each entry of a `br_table`: it moves the values from the first place to the second, and jumps.
    entries: Vec<(Label, Vec<ValType>, usize, usize, Label)>,
}

pub(super) fn write<'p>(
    parsed: &'p Parsed<'p>,
    rebuild: &mut Rebuild<'p>,
    validator: FuncValidator<ValidatorResources>,
    code: &[Operator<'p>],
    is_flattened: &[bool],
    writer: &mut Writer<'p>,
) -> Result<()> {
    let (mut dispatch, selector) = (Dispatch::new(), writer.add_local(ValType::I32));
    let carried = parsed.signature(validator.index()).results().to_vec();
    let results: Vec<u32> =
        carried.iter().enumerate().map(|(place, &ty)| writer.scratch(ty, place)).collect();
    let (parameters, exit) = (parsed.signature(validator.index()).params().len(), dispatch.label());
    let body =
        Scope { base: 0, parameters: Vec::new(), carried, target: exit, is_loop: false, otherwise: None };
    let mut cutting = Cutting {
        parsed,
        validator,
        writer,
        dispatch,
        scopes: vec![body],
        kept: 0,
        selector,
        entries: Vec::new(),
    };
    // Code that cannot be reached is left out, as its operands have no types.
    let mut dead_scopes = 0;
    for (operator, &is_flattened) in code.iter().zip(is_flattened) {
        let is_boundary = closes_scope(operator) || matches!(operator, Else);
        if dead_scopes > 0 || (!cutting.is_reachable() && !is_boundary) {
            dead_scopes += i32::from(opens_scope(operator)) - i32::from(closes_scope(operator));
        } else {
            cutting.step(rebuild, operator, is_flattened)?;
        }
        // The offset is only for messages, and must not be 0.
        cutting.validator.op(1, operator)?;
    }
    for (label, types, from, to, target) in std::mem::take(&mut cutting.entries) {
        cutting.dispatch.begin(cutting.writer, label);
        cutting.load(from, &types);
        cutting.store(to, &types);
        cutting.jump(target, 0);
    }
    cutting.dispatch.begin(cutting.writer, exit);
    cutting.dispatch.finish(rebuild, cutting.writer, parameters, &results)
}

impl<'p> Cutting<'_, 'p> {
    fn step(&mut self, rebuild: &mut Rebuild<'p>, operator: &Operator<'p>, is_flattened: bool) -> Result<()> {
        match *operator {
            Block { blockty } | Loop { blockty } | If { blockty } if is_flattened => {
                self.enter(operator, blockty)?
            }
            Else if self.kept == 0 => self.enter_else()?,
            End if self.kept == 0 && self.scopes.len() == 1 && !self.is_reachable() => {}
            End if self.kept == 0 && self.scopes.len() == 1 => self.branch(0, 0),
            Return => self.branch(self.kept + self.scopes.len() as u32 - 1, self.kept),
            End if self.kept == 0 => self.leave()?,
            Br { relative_depth } if relative_depth >= self.kept => self.branch(relative_depth, self.kept),
            BrIf { relative_depth } if relative_depth >= self.kept => {
                let carried = self.scope(relative_depth).carried.clone();
                let (from, _) = self.copy_below_selector(&carried);
                self.writer.add([LocalGet { local_index: self.selector }, If { blockty: BlockType::Empty }]);
                self.load(from, &carried);
                self.branch(relative_depth, self.kept + 1);
                self.writer.add([End]);
            }
            Operator::BrTable { ref targets } => self.branch_table(rebuild, targets)?,
            _ => {
                self.kept = self.kept + u32::from(opens_scope(operator)) - u32::from(closes_scope(operator));
                self.writer.add([operator.clone()]);
            }
        }
        Ok(())
    }

    fn enter(&mut self, operator: &Operator<'p>, ty: BlockType) -> Result<()> {
        let (parameters, results) = match ty {
            BlockType::Empty => (Vec::new(), Vec::new()),
            BlockType::Type(result) => (Vec::new(), vec![result]),
            BlockType::FuncType(index) => {
                let ty = self.parsed.function_type(index);
                (ty.params().to_vec(), ty.results().to_vec())
            }
        };
        let (is_if, is_loop) = (matches!(operator, If { .. }), matches!(operator, Loop { .. }));
        self.writer.add(is_if.then_some(LocalSet { local_index: self.selector }));
        let (outer_base, top) = (self.scope(0).base, self.height() - usize::from(is_if));
        self.store(outer_base, &self.operands(outer_base, top)?);
        let (target, otherwise) = (self.dispatch.label(), is_if.then(|| self.dispatch.label()));
        if let Some(otherwise) = otherwise {
            self.writer.add([
                LocalGet { local_index: self.selector },
                I32Eqz,
                If { blockty: BlockType::Empty },
            ]);
            self.jump(otherwise, 1);
            self.writer.add([End]);
        }
        // Only a loop's start is a branch's target. Any other gets a state so that no state grows long.
        let start = if is_loop { target } else { self.dispatch.label() };
        self.dispatch.begin(self.writer, start);
        let (base, carried) = (top - parameters.len(), if is_loop { parameters.clone() } else { results });
        self.load(base, &parameters);
        self.scopes.push(Scope { base, parameters, carried, target, is_loop, otherwise });
        Ok(())
    }

    fn enter_else(&mut self) -> Result<()> {
        if self.is_reachable() {
            self.branch(0, 0);
        }
        let scope = self.scopes.last_mut().context("an else outside any scope")?;
        let (base, parameters) = (scope.base, scope.parameters.clone());
        self.dispatch.begin(self.writer, scope.otherwise.take().context("an else without an if")?);
        self.load(base, &parameters);
        Ok(())
    }

    fn leave(&mut self) -> Result<()> {
        let scope = self.scopes.pop().context("an end outside any scope")?;
        let results = match self.validator.get_control_frame(0).map(|frame| frame.block_type) {
            Some(BlockType::FuncType(index)) => self.parsed.function_type(index).results().to_vec(),
            Some(BlockType::Type(result)) => vec![result],
            _ => Vec::new(),
        };
        if self.is_reachable() {
            self.store(scope.base, &results);
        }
        // No branch leads past a loop, but a state of its own keeps the previous one short.
        let after = if scope.is_loop { self.dispatch.label() } else { scope.target };
        for label in scope.otherwise.into_iter().chain([after]) {
            self.dispatch.begin(self.writer, label);
        }
        let outer_base = self.scope(0).base;
        self.load(outer_base, &[self.operands(outer_base, scope.base)?, results].concat());
        Ok(())
    }

    /// Branches to a flattened scope with the values that are on the stack.
    fn branch(&mut self, depth: u32, open_blocks: u32) {
        let scope = self.scope(depth);
        let (base, carried, target) = (scope.base, scope.carried.clone(), scope.target);
        self.store(base, &carried);
        self.jump(target, open_blocks);
    }

    /// A first `br_table` handles the targets that are not flattened. Each other entry goes to a state of its own,
    /// which moves the branch's values and jumps.
    fn branch_table(&mut self, rebuild: &mut Rebuild<'p>, table: &BrTable<'p>) -> Result<()> {
        let depths: Vec<u32> = table.targets().chain([Ok(table.default())]).collect::<Result<_, _>>()?;
        let Some(&far) = depths.iter().find(|&&depth| depth >= self.kept) else {
            self.writer.add([Operator::BrTable { targets: table.clone() }]);
            return Ok(());
        };
        let (carried, far_target) = (self.scope(far).carried.clone(), self.scope(far).target);
        let (from, selector) = self.copy_below_selector(&carried);
        let near = |depth: u32| if depth < self.kept { depth + 1 } else { 0 };
        let (targets, default) =
            (depths[..depths.len() - 1].iter().copied().map(near).collect(), near(table.default()));
        self.writer.add([
            Block { blockty: BlockType::FuncType(rebuild.type_index(&carried, &carried)) },
            selector.clone(),
        ]);
        self.writer.branch_table(targets, default);
        let last = I32Const { value: table.len().cast_signed() };
        self.writer.add([End, selector.clone(), last.clone(), selector, last, I32LtU, Select]);

        let first_entry = self.entries.len();
        for depth in depths {
            let (to, target) = match depth < self.kept {
                true => (from, far_target),
                false => (self.scope(depth).base, self.scope(depth).target),
            };
            self.entries.push((self.dispatch.label(), carried.clone(), from, to, target));
        }
        self.dispatch.push_number(self.writer, self.entries[first_entry].0);
        self.writer.add([I32Add]);
        self.dispatch.jump(self.writer, self.kept);
        Ok(())
    }

    /// Takes the top value into the selector, and copies the values below it into their places' locals.
    /// Returns the first of those places, and what pushes the selector.
    fn copy_below_selector(&mut self, types: &[ValType]) -> (usize, Operator<'p>) {
        let from = self.height() - 1 - types.len();
        self.writer.add([LocalSet { local_index: self.selector }]);
        self.store(from, types);
        self.load(from, types);
        (from, LocalGet { local_index: self.selector })
    }

    fn jump(&mut self, label: Label, open_blocks: u32) {
        self.dispatch.push_number(self.writer, label);
        self.dispatch.jump(self.writer, open_blocks);
    }

    fn store(&mut self, base: usize, types: &[ValType]) {
        for (at, &ty) in types.iter().enumerate().rev() {
            let local_index = self.writer.scratch(ty, base + at);
            self.writer.add([LocalSet { local_index }]);
        }
    }

    fn load(&mut self, base: usize, types: &[ValType]) {
        for (at, &ty) in types.iter().enumerate() {
            let local_index = self.writer.scratch(ty, base + at);
            self.writer.add([LocalGet { local_index }]);
        }
    }

    /// The flattened scope that a branch of this depth names.
    fn scope(&self, depth: u32) -> &Scope {
        &self.scopes[self.scopes.len() - 1 - (depth - self.kept) as usize]
    }

    fn is_reachable(&self) -> bool {
        self.validator.get_control_frame(0).is_some_and(|frame| !frame.unreachable)
    }

    fn height(&self) -> usize {
        self.validator.operand_stack_height() as usize
    }

    fn operands(&self, from: usize, to: usize) -> Result<Vec<ValType>> {
        let types =
            (from..to).map(|place| self.validator.get_operand_type(self.height() - 1 - place).flatten());
        let types: Vec<ValType> = types.collect::<Option<_>>().context("an operand has no type")?;
        // The validator knows that `ref.func` gives no null, but a local must have a default.
        let nullable = |ty| match ty {
            ValType::Ref(reference) if reference.is_concrete_type_ref() => ValType::FUNCREF,
            ValType::Ref(reference) => ValType::Ref(reference.nullable()),
            other => other,
        };
        Ok(types.into_iter().map(nullable).collect())
    }
}
