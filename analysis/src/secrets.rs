//! Keeping the values of `--env` out of the reports of runs that earlier releases stored with them.

use run_format::{
    Request,
    privacy::{HIDDEN, Private},
};

/// The request with its variables' names, but neither their values nor their seals.
pub(crate) fn without_values(request: &Request) -> Request {
    let mut request = Private::values_of(request).hide(request);
    for (_, value) in
        request.workload.programs_mut().iter_mut().flat_map(|program| &mut program.inputs.environment)
    {
        *value = HIDDEN.to_owned();
    }
    request
}

/// A failure's reason quotes the program or its engine, and either may have printed a value.
pub(crate) fn hide_in(reason: &str, request: &Request) -> String {
    Private::values_of(request).quotation(reason)
}
