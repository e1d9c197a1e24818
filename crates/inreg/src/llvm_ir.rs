//! The LLVM IR side of [`optimize`](crate::optimize) and [`parse`](crate::parse).

use inreg_base::LineIndex;
use inreg_ir::{Body, Context};
pub(crate) use inreg_ll::parse;
use inreg_ll::{Origins, PrintOptions, Printed};

use crate::{Diagnostic, Optimized, Options, Origin, Pipeline, Remark, Report};

pub(crate) fn optimize<'a>(
    cx: &'a Context,
    text: &'a [u8],
    pipeline: &Pipeline,
    options: &Options,
) -> Result<Optimized<'a>, Diagnostic> {
    let worker = || {
        let mut runner = pipeline.runner(options);
        move |body: &mut Body<'a>| runner.run(body)
    };
    let done =
        inreg_ll::transform(cx, text, PrintOptions { reprint: options.reprint }, options.thread_count(), worker)?;
    if options.verify_each {
        verify_output(cx, &done.text, options.thread_count())?;
    }
    let mut report = pipeline.join(done.reports);
    find_origins(cx, text, &mut report, options.thread_count())?;
    Ok(Optimized { writer: Box::new(move |out| done.text.write_to(out)), report })
}

/// Metadata stays in the text, so only now do the remarks learn what their `!dbg` nodes say.
fn find_origins(cx: &Context, text: &[u8], report: &mut Report, threads: usize) -> Result<(), Diagnostic> {
    let sites = report.remarks.iter_mut().flat_map(Remark::sites_mut);
    let mut located = sites.filter_map(|site| Some((site.debug_node?, site))).peekable();
    if located.peek().is_some() {
        let origins = Origins::read(cx, text, threads)?;
        for (node, site) in located {
            site.origin = origins.find(node).map(|(file, line, column)| Origin { file, line, column });
        }
    }
    Ok(())
}

fn verify_output(cx: &Context, output: &Printed<'_>, threads: usize) -> Result<(), Diagnostic> {
    let mut text = Vec::new();
    output.write_to(&mut text).expect("a vector takes every write");
    let read_back = inreg_ll::transform(cx, &text, PrintOptions::default(), threads, || |_: &mut Body<'_>| Ok(()));
    read_back.map(drop).map_err(|error| {
        let lines = LineIndex::new(&text);
        let line = String::from_utf8_lossy(&text[lines.line(lines.line_and_column(error.offset()).0)]);
        Diagnostic::new(0, format!("a bug in inreg: in the output, {error}\nThe line is: {}", line.trim()))
    })
}
