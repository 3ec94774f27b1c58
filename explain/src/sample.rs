//! What one sample was doing.

use run_format::profile::{Cause, Frame, Operation, Owner, Phase, Stack};

use crate::{breakdown::Account, matching::ROW, routines};

/// Parts of the names of the engines' compilers.
const COMPILERS: [&str; 5] = ["::compiler::", "Liftoff", "CompileLazy", "CompilationUnit", "cranelift"];

/// Part of the name of V8's code that calls an import. The function that calls that may have been inlined.
const IMPORT_WRAPPER: &str = "wasm-to-js";

fn is_compiling(frames: &[&Frame]) -> bool {
    frames
        .iter()
        .any(|frame| frame.owner == Owner::Engine && COMPILERS.iter().any(|part| frame.name.contains(part)))
}

/// The account of a sample that is under none of the program's functions.
pub(crate) fn outside(stack: &Stack, frames: &[&Frame]) -> Account {
    let is_routine =
        |frame: &&&Frame| frame.owner != Owner::Engine && routines::cause_of(&frame.name).is_some();
    if is_compiling(frames) {
        return Account::Compilation;
    }
    match (frames.last().map(|leaf| leaf.owner), stack.phase, frames.iter().find(is_routine)) {
        (Some(Owner::Kernel | Owner::Engine | Owner::Library), Phase::StartUp, _) => Account::StartUp,
        (_, _, Some(routine)) => Account::Routine(routine.name.clone()),
        (Some(Owner::Kernel), ..) => Account::Kernel,
        (Some(Owner::Engine), ..) => Account::Engine,
        (Some(Owner::Library), ..) => Account::Routine(frames[frames.len() - 1].name.clone()),
        (Some(Owner::Program | Owner::Unknown) | None, ..) => Account::Unknown,
    }
}

/// What the sample is in, if that is not the program's own code. The frames from `depth` on are below the function
/// that it is charged to.
pub(crate) fn helper(frames: &[&Frame], depth: usize) -> Option<(Cause, String)> {
    let leaf = frames.last()?;
    let last_of_program = frames.iter().rposition(|frame| frame.owner == Owner::Program);
    let does = |operation| last_of_program.is_some_and(|at| frames[at].operations.contains(&operation));
    let beyond = &frames[last_of_program.map_or(0, |at| at + 1)..];
    let has = |owner| beyond.iter().any(|frame| frame.owner == owner);
    let routine = frames[depth..]
        .iter()
        .filter(|frame| frame.owner != Owner::Engine)
        .find_map(|frame| Some((routines::cause_of(&frame.name)?, routines::c_name(&frame.name).to_owned())));
    let is_in_import = beyond.iter().any(|frame| frame.name.contains(IMPORT_WRAPPER));
    let library = beyond.iter().find(|frame| frame.owner == Owner::Library);
    let (cause, name) = match (routine, library) {
        (Some(routine), _) => return Some(routine),
        (_, Some(_)) if leaf.owner == Owner::Kernel => (Cause::WasiCalls, "system calls"),
        (_, Some(library)) => (Cause::LibraryCall, library.name.as_str()),
        _ if is_compiling(beyond) => (Cause::StartUp, "[compilation]"),
        _ if has(Owner::Engine) && (does(Operation::CallImport) || is_in_import) => {
            (Cause::WasiCalls, "WASI calls")
        }
        _ if has(Owner::Engine) && does(Operation::GrowMemory) => (Cause::Allocator, "memory.grow"),
        _ if has(Owner::Engine) && does(Operation::BulkMemory) => {
            (Cause::LibraryCall, "memory.copy and memory.fill")
        }
        _ if has(Owner::Engine) => (Cause::Unexplained, "[engine]"),
        // The program's own code enters the kernel by touching fresh memory, and for the odd interrupt.
        _ if leaf.owner == Owner::Kernel => (Cause::Allocator, "page faults"),
        _ => return None,
    };
    Some((cause, name.to_owned()))
}

/// What kinds of code a sample in the program's own instructions is in.
pub(crate) fn operations(stack: &Stack, frames: &[&Frame], side: usize, is_dispatch: bool) -> Vec<Operation> {
    let near = |operation| stack.operations.as_ref().map(|all| all.contains(&operation));
    let mut operations = match frames.last().filter(|leaf| leaf.bytes.is_some()) {
        None => Vec::from_iter(stack.operations.iter().flatten().copied()),
        Some(function) => {
            let mut operations = function.operations.clone();
            // One `br_table` says little about a large function, unless the other side's hot code bears it out.
            operations.retain(|&kind| kind != Operation::Indirect || near(kind).unwrap_or(side == ROW));
            // An engine may have inlined the routine, so that no sample is in it.
            let calls_multiply =
                function.callees.iter().any(|name| routines::cause_of(name) == Some(Cause::WideArithmetic));
            operations.extend(calls_multiply.then_some(Operation::SplitMultiply));
            // A host may have found the wide multiplications by itself.
            operations.extend(Some(Operation::WideMultiply).filter(|&kind| near(kind) == Some(true)));
            Vec::from_iter(operations)
        }
    };
    if is_dispatch && !operations.contains(&Operation::Indirect) {
        operations.push(Operation::Indirect);
    }
    operations
}
