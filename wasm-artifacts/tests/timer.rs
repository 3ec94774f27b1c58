//! Instrumented modules, run by an interpreter under a WASI whose clock only the guest moves.

use wasm_artifacts::{
    imports, required_features,
    rewrite::timer::{Calls, Marks, has_region, instrument, read_marks},
};
use wasmi::{Caller, Engine, Error, Extern, Linker, Memory, Module, Store};
use wasmparser::{KnownCustom, Name, Operator, Parser, Payload};

const WASI: &str = "wasi_snapshot_preview1";
const WORK: &str = r#"(import "test" "work" (func $work (param i64)))"#;
const EXIT: &str = r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))"#;
const BENCH: &str = r#"(import "bench" "start" (func $begin)) (import "bench" "end" (func $end))"#;
const MEMORY: &str = r#"(memory (export "memory") 1)"#;

#[derive(Default)]
struct Run {
    clock: u64,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    status: Option<i32>,
    memory: Vec<u8>,
}

impl Run {
    fn times(&self) -> (Option<u64>, Option<u64>) {
        let Marks { execution_ns, region_ns, .. } = read_marks(&self.stderr).1;
        (execution_ns, region_ns)
    }
}

fn module(fields: &str) -> Vec<u8> {
    wat::parse_str(format!("(module {fields})")).unwrap()
}

fn memory(caller: &Caller<'_, Run>) -> Memory {
    caller.get_export("memory").and_then(Extern::into_memory).unwrap()
}

fn clock_time_get(mut caller: Caller<'_, Run>, clock: u32, _: u64, at: u32) -> u32 {
    assert_eq!((clock, at % 8), (1, 0));
    let now = caller.data().clock.to_le_bytes();
    memory(&caller).write(&mut caller, at as usize, &now).unwrap();
    0
}

/// Takes at most seven bytes a call, as a pipe may.
fn fd_write(mut caller: Caller<'_, Run>, fd: u32, iovec: u32, count: u32, written: u32) -> u32 {
    assert!(matches!((fd, count), (1 | 2, 1)));
    let (bytes, run) = memory(&caller).data_and_store_mut(&mut caller);
    let word = |at: u32| u32::from_le_bytes(bytes[at as usize..][..4].try_into().unwrap());
    let (start, length) = (word(iovec), word(iovec + 4).min(7));
    if fd == 1 { &mut run.stdout } else { &mut run.stderr }
        .extend(&bytes[start as usize..][..length as usize]);
    bytes[written as usize..][..4].copy_from_slice(&length.to_le_bytes());
    0
}

fn run(fields: &str) -> Run {
    let original = module(fields);
    let timed = instrument(&original).unwrap();
    assert_eq!(required_features(&timed).unwrap(), required_features(&original).unwrap());

    let engine = Engine::default();
    let mut store = Store::new(&engine, Run { clock: 1 << 50, ..Run::default() });
    let mut linker = Linker::new(&engine);
    linker
        .func_wrap("test", "work", |mut caller: Caller<'_, Run>, ns: u64| caller.data_mut().clock += ns)
        .unwrap();
    linker.func_wrap(WASI, "clock_time_get", clock_time_get).unwrap();
    linker.func_wrap(WASI, "fd_write", fd_write).unwrap();
    linker.func_wrap(WASI, "fd_close", |_: u32| 0).unwrap();
    linker.func_wrap(WASI, "fd_renumber", |_: u32, _: u32| 0).unwrap();
    linker.func_wrap(WASI, "fd_seek", |_: u32, _: u64, _: u32, _: u32| 70).unwrap();
    linker.func_wrap(WASI, "fd_pread", |_: u32, _: u32, _: u32, _: u64, _: u32| 70).unwrap();
    linker.func_wrap(WASI, "fd_filestat_get", |_: u32, _: u32| 0).unwrap();
    linker.func_wrap(WASI, "fd_read", |_: u32, _: u32, _: u32, _: u32| 0).unwrap();
    linker.func_wrap(WASI, "path_unlink_file", |_: u32, _: u32, _: u32| 0).unwrap();
    linker.func_wrap(WASI, "poll_oneoff", |_: u32, _: u32, _: u32, _: u32| 0).unwrap();
    linker.func_wrap(WASI, "proc_exit", |status: i32| Err::<(), _>(Error::i32_exit(status))).unwrap();
    let instance = linker.instantiate_and_start(&mut store, &Module::new(&engine, timed).unwrap()).unwrap();
    let outcome = instance.get_typed_func::<(), ()>(&store, "_start").unwrap().call(&mut store, ());
    let status = outcome.map_or_else(|error| error.i32_exit_status(), |()| Some(0));
    let memory = instance.get_memory(&store, "memory").unwrap().data(&store).to_vec();
    Run { status, memory, ..store.into_data() }
}

fn start(code: &str) -> String {
    format!(r#"(func $main (export "_start") {code})"#)
}

#[test]
fn execution_is_timed_whichever_sections_the_module_has() {
    let work = start("(call $work (i64.const 0x0123456789abcdef))");
    for rest in ["", MEMORY, "(memory 1)", "(global i32 (i32.const 1))", "(table 1 funcref)"] {
        assert_eq!(run(&format!("{WORK} {rest} {work}")).times(), (Some(0x0123456789abcdef), None), "{rest}");
    }
    assert_eq!(run(&start("")).times(), (Some(0), None));
    assert_eq!(run(&start("(drop (ref.func $main))")).times(), (Some(0), None));
    let second_memory = run(&format!("{WORK} (memory 0) {MEMORY} {work}"));
    assert_eq!(second_memory.times().0, Some(0x0123456789abcdef));
}

#[test]
fn every_way_to_proc_exit_ends_the_time() {
    let again = EXIT.replace("$exit", "$again");
    for exit in [
        "call $exit",
        "call $again",
        "return_call $exit",
        "(call_indirect (param i32) (i32.const 0))",
        "(table.set (i32.const 1) (ref.func $exit)) (call_indirect (param i32) (i32.const 1))",
    ] {
        let main = start(&format!("(call $work (i64.const 5)) i32.const 3 {exit}"));
        let run = run(&format!("{EXIT} {WORK} {again} (table 2 funcref) (elem (i32.const 0) $exit) {main}"));
        assert_eq!((run.status, run.times()), (Some(3), (Some(5), None)), "{exit}");
    }
}

#[test]
fn a_start_section_is_timed_and_may_exit() {
    let module = |code: &str| {
        let main = start("(call $work (i64.const 4))");
        run(&format!("{EXIT} {WORK} (func $first (call $work (i64.const 3)) {code}) (start $first) {main}"))
    };
    assert_eq!(module("").times(), (Some(7), None));
    let marks = read_marks(&module("(call $exit (i32.const -1))").stderr).1;
    assert_eq!((marks.execution_ns, marks.exit_status), (Some(3), u32::MAX));
}

#[test]
fn the_mark_says_when_standard_input_was_wanted_as_a_file() {
    let imports = format!(
        r#"(import "{WASI}" "fd_seek" (func $seek (param i32 i64 i32 i32) (result i32)))
           (import "{WASI}" "fd_pread" (func $pread (param i32 i32 i32 i64 i32) (result i32)))
           (import "{WASI}" "fd_filestat_get" (func $stat (param i32 i32) (result i32)))
           {MEMORY} (data (i32.const 216) "\04") (data (i32.const 232) "\08") (data (i32.const 316) "\04")"#
    );
    for (code, is_marked) in [
        ("i32.const 0 i64.const 0 i32.const 2 i32.const 0 call $seek", true),
        ("i32.const 0 i64.const -5 i32.const 1 i32.const 0 call $seek", false),
        ("i32.const 3 i64.const 0 i32.const 2 i32.const 0 call $seek", false),
        ("i32.const 0 i32.const 0 i32.const 0 i64.const 0 i32.const 0 call $pread", true),
        ("i32.const 0 i32.const 400 call $stat", true),
        ("i32.const 0 i32.const 300 call $stat", true),
        ("i32.const 0 i32.const 200 call $stat", false),
    ] {
        let run = run(&format!("{imports} {}", start(&format!("{code} drop"))));
        assert_eq!(read_marks(&run.stderr).1.stdin_was_no_file, is_marked, "{code}");
    }
}

#[test]
fn file_operations_and_sleeps_are_counted_but_not_the_standard_streams() {
    let fields = format!(
        r#"{BENCH} (import "{WASI}" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
           (import "{WASI}" "fd_close" (func $close (param i32) (result i32)))
           (import "{WASI}" "path_unlink_file" (func $unlink (param i32 i32 i32) (result i32)))
           (import "{WASI}" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
           {MEMORY} (data (i32.const 224) "\09") (data (i32.const 308) "\01") (data (i32.const 324) "\09")"#
    );
    let read =
        |fd: u32| format!("(drop (call $read (i32.const {fd}) (i32.const 0) (i32.const 0) (i32.const 0)))");
    let poll =
        |at: u32| format!("(drop (call $poll (i32.const {at}) (i32.const 0) (i32.const 1) (i32.const 0)))");
    let unlink = "(drop (call $unlink (i32.const 3) (i32.const 0) (i32.const 0)))";
    let counts = |code: String| {
        let marks = read_marks(&run(&format!("{fields} {}", start(&code))).stderr).1;
        [marks.calls, marks.region_calls].map(|calls| calls.map(|Calls { files, sleeps }| (files, sleeps)))
    };
    // The subscription at 300 waits for a descriptor, and the one at 400 for no time.
    assert_eq!(counts(read(0) + &poll(300) + &poll(400)), [Some((0, 0)), None]);
    assert_eq!(counts(read(4) + unlink + &poll(200)), [Some((2, 1)), None]);
    assert_eq!(counts(format!("(drop (call $close (i32.const 0))) {}", read(0))), [Some((1, 0)), None]);
    assert_eq!(counts(format!("{unlink} call $begin {} call $end", poll(200))), [Some((1, 1)), Some((0, 1))]);
}

#[test]
fn completed_regions_add_up() {
    let times = |steps: &str| {
        let call = |step| match step {
            "(" => "call $begin ".to_owned(),
            ")" => "call $end ".to_owned(),
            ns => format!("(call $work (i64.const {ns}))"),
        };
        run(&format!("{BENCH} {WORK} {}", start(&steps.split(' ').map(call).collect::<String>()))).times()
    };
    assert_eq!(times("1 ( 2 ) 4 ( 8 ) 16"), (Some(31), Some(10)));
    assert_eq!(times("1 ) 2 ( 4 ( 8 ) 16 ) ( 32"), (Some(63), Some(12)));
    assert_eq!(times("( ) 1"), (Some(1), Some(0)));
    assert_eq!(times("1 ( 2"), (Some(3), None));
}

#[test]
fn a_region_needs_both_imports() {
    let both = module(&format!("{BENCH} {}", start("")));
    assert!(has_region(&both).unwrap());
    assert!(!has_region(&module(r#"(import "bench" "start" (func))"#)).unwrap());
    let left: Vec<_> =
        imports(&instrument(&both).unwrap()).unwrap().into_iter().map(|import| import.name).collect();
    assert_eq!(left, ["clock_time_get", "fd_write"]);
}

#[test]
fn the_guests_memory_and_standard_error_are_left_as_they_were() {
    let filler = "0123456789".repeat(20);
    let run = run(&format!(
        r#"{BENCH} (import "{WASI}" "fd_write" (func $write (param i32 i32 i32 i32) (result i32))) {MEMORY}
           (data (i32.const 0) "{filler}") (data (i32.const 200) "\10\00\00\00\05\00\00\00") {}"#,
        start(
            "call $begin (drop (call $write (i32.const 2) (i32.const 200) (i32.const 1) (i32.const 208))) call $end"
        )
    ));
    assert_eq!(run.times(), (Some(0), Some(0)));
    assert_eq!(read_marks(&run.stderr).0, b"67890");
    assert_eq!(&run.memory[..200], filler.as_bytes());
}

#[test]
fn a_trap_or_a_lost_stream_leaves_no_closing_mark() {
    let imports = format!(
        r#"(import "{WASI}" "fd_close" (func $close (param i32) (result i32)))
           (import "{WASI}" "fd_renumber" (func $renumber (param i32 i32) (result i32)))"#
    );
    for (code, is_marked) in [
        ("unreachable", [false, false]),
        ("(call $close (i32.const 2))", [true, false]),
        ("(call $renumber (i32.const 4) (i32.const 2))", [true, false]),
        ("(call $close (i32.const 1))", [false, true]),
        ("(call $close (i32.const 3))", [true, true]),
        ("(call $renumber (i32.const 4) (i32.const 1))", [false, true]),
    ] {
        let run = run(&format!("{imports} {}", start(&format!("{code} drop"))));
        assert_eq!(
            [&run.stdout, &run.stderr].map(|stream| read_marks(stream).1.execution_ns.is_some()),
            is_marked,
            "{code}"
        );
    }
}

#[test]
fn what_lies_outside_the_outermost_marks_is_the_engines() {
    let marks = run(&start("")).stderr;
    assert!(marks.is_ascii());
    let (opening, closing) = marks.split_at(marks.len() / 2);
    let own = [b"\xff no line feed", opening, closing, &closing[..20]].concat();
    let stream = [b"engine: hello", opening, &own, closing, b"engine: done\n", &closing[..20]].concat();
    let (rest, marks) = read_marks(&stream);
    assert_eq!((rest, marks.execution_ns), (&own[..], Some(0)));
    assert_eq!(read_marks(&[opening, b"trap"].concat()), (&b"trap"[..], Marks::default()));
    assert_eq!(read_marks(b"cannot load"), (&b"cannot load"[..], Marks::default()));
}

#[test]
fn names_and_hints_follow_their_functions_and_dwarf_goes() {
    let timed = instrument(&module(&format!(
        r#"{BENCH} {EXIT} (export "exit" (func $exit)) (@custom ".debug_info" "x") (@custom "mine" "x") {}"#,
        start(r#"call $begin i32.const 1 (@metadata.code.branch_hint "\01") if end"#)
    )))
    .unwrap();
    let (mut sections, mut names, mut hints, mut bodies, mut exports) =
        (vec![], vec![], vec![], vec![], vec![]);
    for payload in Parser::new(0).parse_all(&timed) {
        match payload.unwrap() {
            Payload::CodeSectionEntry(body) => bodies.push(body),
            Payload::ExportSection(all) => exports.extend(all.into_iter().flatten()),
            Payload::CustomSection(section) => {
                sections.push(section.name());
                match section.as_known() {
                    KnownCustom::BranchHints(all) => hints.extend(all.into_iter().flatten()),
                    KnownCustom::Name(mut all) => {
                        let Some(Ok(Name::Function(all))) = all.next() else { panic!("no function names") };
                        names.extend(all.into_iter().map(|naming| naming.unwrap().name));
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    sections.sort();
    assert_eq!(sections, ["metadata.code.branch_hint", "mine", "name"]);
    assert_eq!((names[0], names[3], names.len()), ("exit", "main", 3 + bodies.len()));
    assert_eq!(names[exports[0].index as usize], "wasmgap_timer.on_proc_exit");

    let mut operators = bodies[0].get_operators_reader().unwrap().into_iter_with_offsets().flatten();
    let (_, branch) = operators.find(|(operator, _)| matches!(operator, Operator::If { .. })).unwrap();
    let hint = hints[0].hints.clone().into_iter().next().unwrap().unwrap();
    assert_eq!((hints[0].func, u64::from(hint.func_offset)), (3, branch - bodies[0].range().start));
}

#[test]
fn what_cannot_be_timed_is_refused_with_the_cause() {
    let main = start("");
    for (fields, cause) in [
        (MEMORY.to_owned(), "exports no `_start`"),
        (start("(param i32)"), "takes and returns nothing"),
        (format!("(memory 0) {main}"), "no room"),
        (format!("(memory 103 (pagesize 1)) {main}"), "no room"),
        (format!("(memory i64 1) {main}"), "64-bit"),
        (format!(r#"(func (export "memory")) {main}"#), "not a memory"),
        (format!(r#"(import "bench" "end" (func (param i32))) {main}"#), "imports bench.end as"),
        (format!(r#"(import "wasi" "thread-spawn" (func)) (memory 1 1 shared) {main}"#), "threads"),
        (start("i32.add"), "invalid WebAssembly"),
    ] {
        let error = instrument(&module(&fields)).unwrap_err().to_string();
        assert!(error.contains(cause), "{fields}: {error}");
    }
    assert!(
        instrument(&wat::parse_str("(component)").unwrap()).unwrap_err().to_string().contains("component")
    );
}
