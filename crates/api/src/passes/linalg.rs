//! From tensors to memrefs, and from linalg ops to loops.

use super::{PassInfo, PassOption};

/// Functions are always bufferized with their callers, and pass memrefs of the identity layout.
static BUFFERIZE_OPTIONS: &[PassOption] = &[
    PassOption::ignored("bufferize-function-boundaries"),
    PassOption::ignored("function-boundary-type-conversion"),
    PassOption::ignored("unknown-type-conversion"),
    PassOption::ignored("allow-return-allocs-from-loops"),
];

pub(super) static PASSES: &[PassInfo] = &[
    PassInfo::module(
        "erase-transform-schedule",
        "Remove transform schedules, with a warning",
        |body, log| {
            log.warnings.extend(inreg_linalg::erase_schedules(body));
            Ok(())
        },
    ),
    PassInfo::module(
        "one-shot-bufferize",
        "Replace tensors with memrefs, in place where possible",
        |body, _| inreg_linalg::bufferize(body),
    )
    .with_options(BUFFERIZE_OPTIONS),
    PassInfo::module(
        "linalg-generalize-named-ops",
        "Turn named linalg ops into linalg.generic",
        |body, _| inreg_linalg::generalize_named_ops(body),
    ),
    PassInfo::module(
        "convert-linalg-to-loops",
        "Lower linalg ops on memrefs to loops",
        |body, _| inreg_linalg::convert_linalg_to_loops(body),
    ),
];
