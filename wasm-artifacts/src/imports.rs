//! What a module asks of its host.

use anyhow::Result;
use wasmparser::{Parser, Payload, TypeRef};

/// One import of a core module.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Import {
    pub module: String,
    pub name: String,
    pub is_function: bool,
}

/// The imports of a core module, in order.
pub fn imports(module: &[u8]) -> Result<Vec<Import>> {
    let mut imports = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::ImportSection(section) = payload? {
            for import in section.into_imports() {
                let import = import?;
                let is_function = matches!(import.ty, TypeRef::Func(_) | TypeRef::FuncExact(_));
                imports.push(Import {
                    module: import.module.to_owned(),
                    name: import.name.to_owned(),
                    is_function,
                });
            }
        }
    }
    Ok(imports)
}
