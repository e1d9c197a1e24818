//! The LLVM IR side of [`optimize`](crate::optimize) and [`parse`](crate::parse).

use std::io::{self, Write};

use inreg_base::LineIndex;
use inreg_ir::{Body, Context};
pub(crate) use inreg_ll::parse;
use inreg_ll::{Origins, PrintOptions};

use crate::{Diagnostic, Options, Origin, Pipeline, Remark, Report, TransformError};

pub(crate) fn optimize_to<'cx>(
    cx: &'cx Context,
    text: &[u8],
    pipeline: &Pipeline,
    options: &Options,
    out: &mut (dyn Write + Send),
) -> Result<Report, TransformError> {
    let worker = || {
        let mut runner = pipeline.runner(options);
        move |body: &mut Body<'cx>| runner.run(body)
    };
    let printing = PrintOptions {
        reprint: options.reprint,
    };
    let threads = options.threads_for(text);
    let mut held = Vec::new();
    let reports = inreg_ll::transform(
        cx,
        text,
        (printing, threads),
        worker,
        if options.verify_each { &mut held } else { out },
    )?;
    if options.verify_each {
        verify_output(cx, &held, threads)?;
        out.write_all(&held)?;
    }
    let mut report = pipeline.join(reports);
    find_origins(cx, text, &mut report, threads)?;
    Ok(report)
}

/// Metadata stays in the text, so only now do the remarks learn what their `!dbg` nodes say.
fn find_origins(
    cx: &Context,
    text: &[u8],
    report: &mut Report,
    threads: usize,
) -> Result<(), Diagnostic> {
    let sites = report.remarks.iter_mut().flat_map(Remark::sites_mut);
    let mut located = sites
        .filter_map(|site| Some((site.debug_node?, site)))
        .peekable();
    if located.peek().is_some() {
        let origins = Origins::read(cx, text, threads)?;
        for (node, site) in located {
            site.origin =
                origins
                    .find(node)
                    .map(|(file, line, column)| Origin { file, line, column });
        }
    }
    Ok(())
}

fn verify_output(cx: &Context, text: &[u8], threads: usize) -> Result<(), Diagnostic> {
    let no_passes = || |_: &mut Body<'_>| Ok(());
    let read_back = inreg_ll::transform(
        cx,
        text,
        (PrintOptions::default(), threads),
        no_passes,
        &mut io::sink(),
    );
    read_back
        .map(drop)
        .map_err(TransformError::into_diagnostic)
        .map_err(|error| {
            let lines = LineIndex::new(text);
            let line =
                String::from_utf8_lossy(&text[lines.line(lines.line_and_column(error.offset()).0)]);
            Diagnostic::new(
                0,
                format!(
                    "a bug in inreg: in the output, {error}\nThe line is: {}",
                    line.trim()
                ),
            )
        })
}
