//! What the fuzz targets share. A target fails by a panic: inreg's own, or one of the assertions
//! here.

use std::cell::RefCell;
use std::num::NonZeroUsize;

use inreg::ir::Context;
use inreg::{Diagnostic, Language, Options, Pipeline};

/// A context is slow to make and only ever grows, so it serves this many inputs.
const INPUTS_PER_CONTEXT: u32 = 2_000;

/// Runs `work` with the built-in dialects.
pub fn with_context(work: impl FnOnce(&Context)) {
    thread_local!(static SHARED: RefCell<(Context, u32)> = RefCell::new((inreg::context(), 0)));
    SHARED.with_borrow_mut(|(cx, inputs)| {
        *inputs += 1;
        if inputs.is_multiple_of(INPUTS_PER_CONTEXT) {
            *cx = inreg::context();
        }
        work(cx);
    });
}

/// Options for one thread, which verify after each pass.
pub fn options(language: Language) -> Options {
    let mut options = Options::default();
    (options.language, options.threads) = (Some(language), Some(NonZeroUsize::MIN));
    (options.verify_each, options.remarks, options.ignore_optnone) = (true, true, true);
    options
}

/// The result, unless the input was refused. No refusal may blame inreg.
pub fn accepted<T>(result: Result<T, Diagnostic>) -> Option<T> {
    result
        .inspect_err(|error| assert!(!error.message().starts_with("a bug in inreg"), "{error}"))
        .ok()
}

/// Runs passes on a text. If that succeeds, what is printed must be valid.
pub fn transform(cx: &Context, text: &[u8], passes: &str, options: &Options) {
    let pipeline: Pipeline = passes.parse().expect("the targets name known passes");
    if let Some(output) =
        accepted(inreg::optimize(cx, text, &pipeline, options).map(|done| done.text))
    {
        assert_valid(
            cx,
            &output,
            options.language.expect("it is one of `options`"),
        );
    }
}

/// Panics unless inreg reads what it printed.
pub fn assert_valid(cx: &Context, output: &[u8], language: Language) {
    if let Err(error) = inreg::parse_as(cx, output, language) {
        panic!(
            "the output is invalid: {error}\nat byte {} of\n{}",
            error.offset(),
            String::from_utf8_lossy(output)
        );
    }
}
