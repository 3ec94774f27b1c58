//! One name for a function, whichever compiler or linker wrote its symbol.

/// What compilers append, after a dot, to a copy or a piece of a function.
const SUFFIXES: [&str; 8] = ["llvm", "cold", "part", "isra", "constprop", "lto_priv", "specialized", "abi0"];
/// Clang renames `main` for WASI, after its signature.
const MAIN_IN_WASI: [&str; 3] = ["__main_argc_argv", "__original_main", "__main_void"];
/// How the functions of our driver for `--invoke` begin. Time in them is that of the user's call, which an engine
/// inlined into one or another of them.
const DRIVER: &str = "wasmgap_driver.";

pub(crate) fn plain(symbol: &str) -> String {
    if symbol.starts_with(DRIVER) {
        return "[the invoked call]".to_owned();
    }
    let mut symbol = symbol;
    while let Some((stem, suffix)) = symbol.rsplit_once('.')
        && (SUFFIXES.contains(&suffix) || suffix.parse::<u64>().is_ok())
    {
        symbol = stem;
    }
    let demangled = wasm_artifacts::demangle(symbol);
    let name = without_parameters(without_hash(&demangled));
    if MAIN_IN_WASI.contains(&name) { "main" } else { name }.to_owned()
}

/// Some linkers demangle a Rust symbol and leave its hash, which depends on the target.
fn without_hash(name: &str) -> &str {
    let is_hash = |hash: &str| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok();
    name.rsplit_once("::h").filter(|(_, hash)| is_hash(hash)).map_or(name, |(name, _)| name)
}

/// The types of a C++ function's parameters can depend on the target too.
fn without_parameters(name: &str) -> &str {
    let signature = name.trim_end_matches(" const");
    let mut depth = 0;
    for (at, character) in signature.char_indices().rev().take_while(|_| signature.ends_with(')')) {
        depth += i32::from(character == ')') - i32::from(character == '(');
        if depth == 0 && at > 0 {
            return &signature[..at];
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_function_gives_one_name() {
        let spellings = [
            ("mix", &["mix", "mix.cold", "mix.constprop.0.isra.1", "mix.1234"][..]),
            ("main", &["main", "__main_argc_argv"]),
            ("a::f", &["_ZN1a1f17h0123456789abcdefE.llvm.77", "a::f::hfedcba9876543210"]),
            ("geo::area", &["_ZN3geo4areaEid", "geo::area(int (*)(long), double) const"]),
            ("main.(*T).Run", &["main.(*T).Run", "main.(*T).Run.abi0"]),
        ];
        for (name, symbols) in spellings {
            symbols.iter().for_each(|symbol| assert_eq!(plain(symbol), name));
        }
    }
}
