//! How each row's programs are started.

use std::{cell::RefCell, collections::BTreeMap};

use run_format::Failure;

use crate::Launch;

/// A row has one worker for all cases, or else one program for each.
pub(crate) struct Launches {
    /// By row, then by program.
    as_built: Vec<Vec<Result<Launch, Failure>>>,
    /// By row and program. These stand in for the others during a pass in another layout.
    laid_out: RefCell<BTreeMap<(usize, usize), Launch>>,
}

impl Launches {
    pub(crate) fn new(as_built: Vec<Vec<Result<Launch, Failure>>>) -> Self {
        Self { as_built, laid_out: RefCell::default() }
    }

    pub(crate) fn of(&self, row: usize, program: usize) -> Result<Launch, Failure> {
        match self.laid_out.borrow().get(&(row, program)) {
            Some(launch) => Ok(launch.clone()),
            None => self.as_built[row][program].clone(),
        }
    }

    pub(crate) fn as_built(&self) -> &[Vec<Result<Launch, Failure>>] {
        &self.as_built
    }

    pub(crate) fn set_layout(&self, launches: BTreeMap<(usize, usize), Launch>) {
        self.laid_out.replace(launches);
    }
}
