//! Seeded functions that work near the edges of a one-page memory. `wasm2c-host` compiles them too.

use rand::{RngExt, SeedableRng, rngs::StdRng};

const POINTERS: [&str; 3] = ["$a", "$b", "$c"];
const LOADS: [&str; 5] = ["i64.load8_u", "i64.load8_s", "i64.load16_s", "i64.load32_u", "i64.load"];
const STORES: [&str; 4] = ["i64.store8", "i64.store16", "i64.store32", "i64.store"];
const ADDENDS: [i32; 14] = [0, 0, 0, 1, 4, 8, 16, 24, -1, -4, -8, -16, 65535, -65536];
const OFFSETS: [u32; 12] = [0, 0, 0, 0, 0, 0, 0, 1, 4, 12, 32, 65500];
const EDGES: [i32; 10] = [0, 1, 8, 65472, 65512, 65528, 65535, 65536, -1, -8];

pub(crate) struct Programs {
    random: StdRng,
    may_grow: bool,
}

impl Programs {
    pub(crate) fn new(seed: u64, may_grow: bool) -> Self {
        Self { random: StdRng::seed_from_u64(seed), may_grow }
    }

    /// The fields of a module. `reset` fills the memory with small numbers that serve as pointers, and `f0`,
    /// `f1` and so on take [`Self::arguments`]. `calls` counts the calls that they make.
    pub(crate) fn fields(&mut self, functions: usize) -> String {
        let functions: String = (0..functions)
            .map(|index| {
                let body = self.statements(2);
                format!(
                    r#"(func (export "f{index}") (param $a i32) (param $b i32) (param $c i32) (param $n i32) (result i64)
                         (local $sum i64) (local $i i32) (local $wide i64) {body} (local.get $sum))"#
                )
            })
            .collect();
        let pointers: String =
            (0..64).map(|index| format!("\\{:02x}\\00\\00\\00", index * 12 % 256)).collect();
        format!(
            r#"(memory (export "memory") 1 2) (data $pointers "{pointers}")
               (global $calls (export "calls") (mut i32) (i32.const 0))
               (func $call (global.set $calls (i32.add (global.get $calls) (i32.const 1))))
               (func (export "reset")
                 (memory.fill (i32.const 0) (i32.const 0) (i32.const 65536))
                 (memory.init $pointers (i32.const 0) (i32.const 0) (i32.const 256))
                 (memory.copy (i32.const 65280) (i32.const 0) (i32.const 256)))
               {functions}"#
        )
    }

    /// Three pointers and a count.
    pub(crate) fn arguments(&mut self) -> (i32, i32, i32, i32) {
        let mut pointer =
            || if self.chance(0.25) { self.pick(EDGES) } else { self.random.random_range(4..50) * 4 };
        (pointer(), pointer(), pointer(), self.pick([0, 1, 4, 7, 12, 16, 24, 24, 48, 48, -4]))
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.random.random_range(1..6)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let (pointer, other) = (self.pick(POINTERS), self.pick(POINTERS));
        let test = format!("(i32.and (local.get $n) (i32.const {}))", self.pick([1, 4, 8]));
        match self.random.random_range(0..if depth == 0 { 14 } else { 22 }) {
            0..10 => self.access(&format!("(local.get {pointer})")),
            10 => format!("(local.set {pointer} {})", self.address(&format!("(local.get {other})"))),
            11 => "(call $call)".to_owned(),
            12 if self.may_grow => "(drop (memory.grow (i32.const 1)))".to_owned(),
            12 => format!("(drop (i32.div_u (i32.const 1) {test}))"),
            13 => self.access("(i32.const 65520)"),
            14 => format!(
                "(if {test} (then {}) (else {}))",
                self.statements(depth - 1),
                self.statements(depth - 1)
            ),
            15 => format!(
                "(block {} (br_if 0 {test}) {})",
                self.statements(depth - 1),
                self.statements(depth - 1)
            ),
            16 => format!(
                "(loop {} (br_if 0 (i64.lt_u (local.tee $wide (i64.add (local.get $wide) (i64.const 1))) (i64.const 3))))",
                self.statements(depth - 1)
            ),
            _ => self.counted_loop(),
        }
    }

    fn counted_loop(&mut self) -> String {
        let step = self.pick([1, 1, 2, 4, 8]);
        let (ty, counter, limit, index) = self.pick([
            ("i32", "$i", "(local.get $n)", "(local.get $i)"),
            ("i64", "$wide", "(i64.extend_i32_s (local.get $n))", "(i32.wrap_i64 (local.get $wide))"),
        ]);
        // The limit is in a local by the time the loop starts, as compilers have it.
        let (zero, keep) = (format!("({ty}.const 0)"), if ty == "i32" { "$n" } else { "$sum" });
        let next = |operation| {
            format!("(local.tee {counter} ({ty}.{operation} (local.get {counter}) ({ty}.const {step})))")
        };
        let (up, down, end) = (next("add"), next("sub"), format!("(local.get {keep})"));
        let (start, test) = match self.random.random_range(0..6) {
            0 | 1 => (zero, format!("({ty}.ne {up} {end})")),
            2 => (zero, format!("({ty}.{} {up} {end})", self.pick(["lt_u", "lt_s", "gt_u"]))),
            3 => (zero, format!("({ty}.{} {end} {up})", self.pick(["gt_u", "gt_s"]))),
            4 => (end, format!("({ty}.{} {down} {zero})", self.pick(["gt_s", "gt_u", "ne"]))),
            _ => (end, if ty == "i32" { down } else { format!("(i32.eqz (i64.eqz {down}))") }),
        };
        let body: String = (0..self.random.random_range(1..4))
            .map(|_| {
                let pointer = self.pick(POINTERS);
                let base = match self.random.random_range(0..8) {
                    0..3 => format!("(i32.load offset={} (local.get {pointer}))", self.pick([0, 4])),
                    3 => format!("(local.tee {pointer} (i32.add (local.get {pointer}) (i32.const -2)))"),
                    _ => format!("(local.get {pointer})"),
                };
                let scale = self.pick([0, 1, 1, 1, 4, -1]);
                let access = self.access(&format!("(i32.add {base} (i32.mul {index} (i32.const {scale})))"));
                // A wide loop keeps its limit in the sum.
                if ty == "i64" { access.replace("local.set $sum", "drop") } else { access }
            })
            .collect();
        format!("(local.set {keep} {limit}) (local.set {counter} {start}) (loop {body} (br_if 0 {test}))")
    }

    fn access(&mut self, base: &str) -> String {
        let place = format!("offset={} {}", self.pick(OFFSETS), self.address(base));
        let (load, store) = (self.pick(LOADS), self.pick(STORES));
        match self.random.random_range(0..8) {
            0..3 => format!(
                "(local.set $sum (i64.add (i64.rotl (local.get $sum) (i64.const 7)) ({load} {place})))"
            ),
            3 => format!("(drop ({load} {place}))"),
            4 => format!("(i64.store {place} (i64.load {place}))"),
            5 => format!("({store} {place} (local.get $sum))"),
            _ => format!("({store} {place} (i64.const {}))", self.pick([0, 0, 20])),
        }
    }

    fn address(&mut self, base: &str) -> String {
        format!("(i32.add {base} (i32.const {}))", self.pick(ADDENDS))
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    /// The last choice of a long list, which mostly traps, is made rare.
    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        let common = if N > 11 && self.chance(0.8) { N - 2 } else { N };
        choices[self.random.random_range(0..common)]
    }
}
