//! What the analysis tells its caller.

use std::fmt;

use crate::{Feature, FeatureSet, Level};

/// The features of one core module.
///
/// Text that comes from the module is as the module wrote it: escape it before printing.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Analysis {
    /// The smallest set under which the module validates.
    pub required: FeatureSet,
    /// `required`, and those pieces of its members that the module uses too: `bulk-memory-opt` and
    /// `call-indirect-overlong`.
    pub used: FeatureSet,
    /// One entry for each member of `used`, in order.
    pub evidence: Vec<Evidence>,
    /// The instructions in function bodies: by feature, the MVP's last, then most frequent first.
    pub opcodes: Vec<Opcode>,
    /// The names that `target_features` enables, sorted; `None` without a readable such section.
    pub declared: Option<Vec<String>>,
    /// The languages and tools in the `producers` section, each with its version.
    pub producers: Vec<String>,
    /// Faults in custom sections, which do not make a module invalid.
    pub warnings: Vec<String>,
    /// The module has tags or `throw`, but nothing that only one design of exceptions has.
    pub(super) either_exceptions: bool,
}

/// Why a module needs a feature.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Evidence {
    /// The feature needed.
    pub feature: Feature,
    /// The first instruction that needs it or, if none does, the first other construct.
    pub first: Site,
    /// How many instructions in function bodies need it, by their opcode or by an immediate.
    pub instructions: u64,
    /// How many functions have such instructions.
    pub functions: u32,
    /// Up to five functions with the most such instructions, and how many each has.
    pub top_functions: Vec<(Function, u64)>,
}

/// A construct and its place.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Site {
    /// The construct, such as `i64.add128` or `shared memory`.
    pub what: String,
    /// Bytes from the start of the binary file.
    pub offset: u64,
    /// The function whose body has it, if one does.
    pub function: Option<Function>,
}

/// A function of the module.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Function {
    /// Its index, which counts imported functions.
    pub index: u32,
    /// Its demangled name from the name section or, failing that, from an export.
    pub name: Option<String>,
}

/// How often one opcode occurs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Opcode {
    /// The text format's name. A few, such as `select`, have two encodings and so two entries.
    pub name: String,
    /// The opcode in hexadecimal, after its prefix byte if it has one: `0x6a`, `0xfc13`, `0xfd100`.
    pub encoding: String,
    /// The feature that added it; `None` for the MVP.
    pub feature: Option<Feature>,
    /// Its occurrences in function bodies.
    pub count: u64,
}

impl Analysis {
    /// The required features that an engine with `allowed`, and all that they imply, lacks.
    pub fn beyond(&self, allowed: FeatureSet) -> FeatureSet {
        let mut allowed = allowed.with_implied();
        if self.either_exceptions && allowed.contains(Feature::ExceptionHandling) {
            allowed = allowed.with(Feature::LegacyExceptions);
        }
        self.required.difference(allowed)
    }

    /// The lowest level that leaves the fewest required features uncovered, and those features.
    pub fn level(&self) -> (Level, FeatureSet) {
        let with_extras = |level: Level| (level, self.beyond(level.features()));
        let best = Level::ALL.map(with_extras).into_iter().min_by_key(|(_, extras)| extras.iter().count());
        best.expect("there are levels")
    }

    /// Whether `target_features` enables `feature`, under its own name or one that covers it.
    pub fn declares(&self, feature: Feature) -> bool {
        self.declared.iter().flatten().any(|name| covered_by(name).contains(feature))
    }

    /// The names in `target_features` that the module makes no use of.
    pub fn declared_but_unused(&self) -> Vec<&str> {
        let is_used = |name: &str| named_by(name).iter().any(|feature| self.used.contains(feature));
        self.declared.iter().flatten().map(String::as_str).filter(|name| !is_used(name)).collect()
    }
}

/// LLVM has one name for both designs of exceptions.
fn named_by(declared: &str) -> FeatureSet {
    let named: FeatureSet = declared.parse::<Feature>().into_iter().collect();
    if named.contains(Feature::ExceptionHandling) { named.with(Feature::LegacyExceptions) } else { named }
}

fn covered_by(declared: &str) -> FeatureSet {
    let named = named_by(declared);
    // The name may stand for the legacy design, which implies nothing.
    if named.contains(Feature::LegacyExceptions) { named } else { named.with_implied() }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {:#x}", self.what, self.offset)?;
        self.function.iter().try_for_each(|function| write!(f, " in {function}"))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => f.write_str(name),
            None => write!(f, "func[{}]", self.index),
        }
    }
}
