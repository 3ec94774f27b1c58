//! The running record of what needs each feature. Its size does not depend on the module's.

use super::{Evidence, Function, Site, needs::Needs};
use crate::{Feature, FeatureSet};

const TOP_FUNCTIONS: usize = 5;

#[derive(Default)]
pub(super) struct Findings {
    tallies: [Tally; Feature::ALL.len()],
    strictly: FeatureSet,
    seen: FeatureSet,
    in_this_function: FeatureSet,
}

#[derive(Default)]
struct Tally {
    first: Option<(Weight, Site)>,
    instructions: u64,
    instructions_in_this_function: u64,
    functions: u32,
    top_functions: Vec<(Function, u64)>,
}

/// How well a site explains the need for a feature. Fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    strict: bool,
    instruction: bool,
}

impl Findings {
    /// Records a construct outside function bodies.
    pub(super) fn note(&mut self, needs: Needs, offset: u64, what: impl Fn() -> String) {
        self.record(needs, false, |_| Site { what: what(), offset, function: None });
    }

    /// Records a declaration of locals.
    pub(super) fn note_local(&mut self, needs: Needs, offset: u64, function: u32, what: impl Fn() -> String) {
        self.record(needs, false, |_| site_in(function, offset, what()));
    }

    /// Records an instruction of the function being scanned.
    pub(super) fn note_instruction(
        &mut self,
        needs: Needs,
        offset: u64,
        function: u32,
        what: impl Fn(Feature) -> String,
    ) {
        self.in_this_function = self.in_this_function.union(needs.features());
        self.record(needs, true, |feature| site_in(function, offset, what(feature)));
    }

    fn record(&mut self, needs: Needs, instruction: bool, site: impl Fn(Feature) -> Site) {
        self.strictly = self.strictly.union(needs.strictly);
        self.seen = self.seen.union(needs.features());
        for feature in needs.features().iter() {
            let tally = &mut self.tallies[feature as usize];
            tally.instructions_in_this_function += u64::from(instruction);
            let weight = Weight { strict: needs.strictly.contains(feature), instruction };
            if tally.first.as_ref().is_none_or(|(best, _)| weight > *best) {
                tally.first = Some((weight, site(feature)));
            }
        }
    }

    /// Credits the instructions noted since the last call to function `index`.
    pub(super) fn end_function(&mut self, index: u32) {
        for feature in std::mem::take(&mut self.in_this_function).iter() {
            let tally = &mut self.tallies[feature as usize];
            let count = std::mem::take(&mut tally.instructions_in_this_function);
            tally.instructions += count;
            tally.functions += 1;
            let rank = tally.top_functions.partition_point(|(_, other)| *other >= count);
            if rank < TOP_FUNCTIONS {
                tally.top_functions.insert(rank, (Function { index, name: None }, count));
                tally.top_functions.truncate(TOP_FUNCTIONS);
            }
        }
    }

    /// The features that some construct cannot do without. For each construct that any of several features would
    /// allow, one of those is added unless the set already allows it.
    pub(super) fn used(&self) -> FeatureSet {
        let mut used = self.strictly;
        if self.seen.contains(Feature::FunctionReferences) && !used.contains(Feature::Gc) {
            used = used.with(Feature::FunctionReferences);
        }
        if self.takes_either_exception_design() {
            used = used.with(Feature::LegacyExceptions);
        }
        used
    }

    pub(super) fn takes_either_exception_design(&self) -> bool {
        self.seen.contains(Feature::LegacyExceptions)
            && !self.strictly.contains(Feature::LegacyExceptions)
            && !self.strictly.contains(Feature::ExceptionHandling)
    }

    pub(super) fn into_evidence(self) -> Vec<Evidence> {
        let used = self.used();
        let tallies = Feature::ALL.iter().zip(self.tallies).filter(|(feature, _)| used.contains(**feature));
        tallies
            .filter_map(|(&feature, Tally { first, instructions, functions, top_functions, .. })| {
                Some(Evidence { feature, first: first?.1, instructions, functions, top_functions })
            })
            .collect()
    }
}

fn site_in(index: u32, offset: u64, what: String) -> Site {
    Site { what, offset, function: Some(Function { index, name: None }) }
}
