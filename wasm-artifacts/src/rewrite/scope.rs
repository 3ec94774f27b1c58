//! Where blocks, loops and their kin begin and end.

use wasmparser::Operator::{self, Block, Delegate, End, If, Loop, Try, TryTable};

pub(super) fn opens_scope(operator: &Operator<'_>) -> bool {
    matches!(operator, Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. })
}

pub(super) fn closes_scope(operator: &Operator<'_>) -> bool {
    matches!(operator, End | Delegate { .. })
}
