//! From an expression to the instructions that give its values.

use anyhow::{Context, Result, bail, ensure};
use wasmparser::{
    FuncType,
    ValType::{self, F32, F64, I32, I64},
};

use super::Calls;
use crate::rewrite::driver::{
    function,
    initializers::SKIP_START,
    listing, prototype, signature_text,
    syntax::{Data, Expression, integer, is_number},
    zero,
};

const LOAD: &str = "i32.load";
const CHECK: &str = "memory.check";

pub(super) enum Value {
    /// A number or `null`, which takes its type from where it is used.
    Literal(String),
    /// Instructions that have no effect but to give the value.
    Typed(ValType, String),
}

impl Value {
    pub(super) fn usual_type(&self) -> ValType {
        match self {
            Self::Typed(ty, _) => *ty,
            Self::Literal(word) if word == "null" => ValType::EXTERNREF,
            Self::Literal(word) => [I32, I64].into_iter().find(|&ty| bits(word, ty).is_some()).unwrap_or(F64),
        }
    }
}

impl Calls<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Vec<Value>> {
        Ok(match expression {
            Expression::Word(word) if is_number(word) || word == "null" => vec![Value::Literal(word.clone())],
            Expression::Word(name) => {
                let (ty, global) =
                    self.variables.get(name).with_context(|| match function(self.library, name) {
                        Some(index) => format!(
                            "call it with brackets: {}",
                            prototype(name, self.library.signature(index))
                        ),
                        None => {
                            format!("there is no variable {name}; set it first, as in --setup '{name} = f()'")
                        }
                    })?;
                vec![Value::Typed(*ty, opaque(*ty, &format!("(global.get {global})")))]
            }
            Expression::Data(data) => {
                let address = Value::Typed(I32, self.place(data)?);
                let length = match data {
                    // A length beside a `String` would let it pass for UTF-8 in a function that takes both.
                    Data::Text(_) if self.makes_objects() => return Ok(vec![address]),
                    Data::Text(text) => text.len(),
                    Data::File(bytes) => bytes.len(),
                };
                vec![address, Value::Typed(I32, self.typed(&Value::Literal(length.to_string()), I32)?)]
            }
            Expression::Sum(terms) => {
                let terms = self.arguments("+", terms, &FuncType::new(vec![I32; terms.len()], [I32]))?;
                vec![Value::Typed(I32, terms.concat() + &"(i32.add)".repeat(terms.len() - 1))]
            }
            Expression::Call(name, arguments) => self.call(name, arguments)?,
        })
    }

    fn call(&mut self, name: &str, arguments: &[Expression]) -> Result<Vec<Value>> {
        let (instruction, signature) = match (function(self.library, name), name) {
            (Some(index), _) => {
                self.called.insert(index);
                self.body.makes_a_call = true;
                (format!("call $library.{index}"), self.library.signature(index).clone())
            }
            (None, LOAD) => (LOAD.to_owned(), FuncType::new([I32], [I32])),
            (None, SKIP_START) if arguments.is_empty() => return Ok(Vec::new()),
            (None, CHECK) => {
                ensure!(self.body.is_case, "{CHECK} goes in --invoke");
                let arguments = self.arguments(name, arguments, &FuncType::new([I32, I32], []))?;
                self.check_memory(&arguments[0], &arguments[1]);
                return Ok(Vec::new());
            }
            (None, _) => bail!("the module exports no function {name:?}. {}", listing(self.library)),
        };
        signature_text(&signature)?;
        let arguments = self.arguments(name, arguments, &signature)?.concat();
        let results = self.keep(&format!("{arguments} ({instruction})"), signature.results());
        Ok(signature.results().iter().zip(results).map(|(&ty, code)| Value::Typed(ty, code)).collect())
    }

    fn arguments(
        &mut self,
        name: &str,
        arguments: &[Expression],
        signature: &FuncType,
    ) -> Result<Vec<String>> {
        let mut values = Vec::new();
        let has_no_room_for_lengths = self.makes_objects() && arguments.len() == signature.params().len();
        for argument in arguments {
            let mut given = self.evaluate(argument)?;
            if has_no_room_for_lengths && matches!(argument, Expression::Data(_)) {
                given.truncate(1);
            }
            values.extend(given);
        }
        let shown = prototype(name, signature);
        ensure!(
            values.len() == signature.params().len(),
            "{shown} takes {}, and is given {}{}",
            signature.params().len(),
            values.len(),
            self.hint_on_data(arguments)
        );
        let typed = values.iter().zip(signature.params()).zip(1..).map(|((value, &ty), place)| {
            self.typed(value, ty).with_context(|| format!("argument {place} of {shown}"))
        });
        typed.collect()
    }

    /// The end of an error about the number of values that `expressions` give.
    pub(super) fn hint_on_data(&self, expressions: &[Expression]) -> &'static str {
        if !expressions.iter().any(|expression| matches!(expression, Expression::Data(_))) {
            ""
        } else if self.makes_objects() {
            "; in AssemblyScript a text is one UTF-16 String, and only a file also gives its length"
        } else {
            "; a text or file gives its address and its length, and 'p = \"text\"' keeps only the address"
        }
    }

    /// The instructions that give `value` as a `ty`.
    pub(super) fn typed(&mut self, value: &Value, ty: ValType) -> Result<String> {
        let word = match value {
            Value::Typed(own, code) if *own == ty => return Ok(code.clone()),
            Value::Typed(own, _) => bail!("the value is of the type {own}, not {ty}"),
            Value::Literal(word) if word == "null" && ty.is_reference_type() => return Ok(zero(ty)),
            Value::Literal(word) => word,
        };
        let bits = bits(word, ty).with_context(|| format!("{word} is not a value of the type {ty}"))?;
        let global = self.global(ty);
        let constant = match ty {
            F32 => format!("(f32.reinterpret_i32 (i32.const {bits}))"),
            F64 => format!("(f64.reinterpret_i64 (i64.const {bits}))"),
            _ => format!("({ty}.const {bits})"),
        };
        self.numbers += &format!("(global.set {global} {})\n", mixed(ty, &constant, "(global.get $zero)"));
        Ok(opaque(ty, &format!("(global.get {global})")))
    }
}

/// An integer may be written as signed or as unsigned.
fn bits(word: &str, ty: ValType) -> Option<i128> {
    let is_meant = |is_finite: bool| is_finite || word.ends_with(['f', 'n']);
    match ty {
        I32 => integer(word).filter(|number| (i32::MIN.into()..=u32::MAX.into()).contains(number)),
        I64 => integer(word).filter(|&number| number >= i64::MIN.into()),
        F32 => word.parse::<f32>().ok().filter(|x| is_meant(x.is_finite())).map(|x| x.to_bits().into()),
        F64 => word.parse::<f64>().ok().filter(|x| is_meant(x.is_finite())).map(|x| x.to_bits().into()),
        _ => None,
    }
}

/// The same value, which a compiler must take to differ in every iteration.
pub(super) fn opaque(ty: ValType, value: &str) -> String {
    mixed(ty, value, "(local.get $noise)")
}

fn mixed(ty: ValType, value: &str, zero: &str) -> String {
    match ty {
        I32 => format!("(i32.xor {value} {zero})"),
        I64 => format!("(i64.xor {value} (i64.extend_i32_s {zero}))"),
        F32 => {
            format!("(f32.reinterpret_i32 {})", mixed(I32, &format!("(i32.reinterpret_f32 {value})"), zero))
        }
        F64 => {
            format!("(f64.reinterpret_i64 {})", mixed(I64, &format!("(i64.reinterpret_f64 {value})"), zero))
        }
        _ => value.to_owned(),
    }
}
