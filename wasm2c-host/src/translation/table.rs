//! Indirect calls through a table that never changes. `runtime/table.h` has the call.

use wasm_artifacts::rewrite::constant_table::ConstantTable;

use super::Translation;

/// The functions must already have lost their instance parameter.
pub(super) fn call_directly(
    translation: &mut Translation,
    ConstantTable { elements, canonical_types }: &ConstantTable,
) {
    let Translation { header, glue, functions } = translation;
    // Numbers for types start at 1, so that a null matches none.
    for (index, canonical) in canonical_types.iter().enumerate() {
        *header += &format!("#define NUMBER_OF_w2c_guest_t{index} {}\n", canonical + 1);
    }
    *header += &format!("#define TABLE_LENGTH {}\n#include \"table.h\"\n", elements.len());
    let (mut types, mut targets) = (String::new(), String::new());
    for element in elements {
        types += &format!("{},\n", element.map_or(0, |target| target.ty + 1));
        targets += &format!("{},\n", element.map_or("NULL", |target| &functions[target.function].name));
    }
    *glue += &format!(
        "const u32 guest_types[] = {{\n{types}}};\nvoid *const guest_targets[] = {{\n{targets}}};\n"
    );
    for function in functions {
        // The type to which each call casts its target.
        function.body = function.body.replace("(*)(void*, ", "(*)(").replace("(*)(void*)", "(*)(void)");
    }
}
