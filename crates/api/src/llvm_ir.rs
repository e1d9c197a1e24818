//! The LLVM IR side of [`optimize`](crate::optimize).

use std::io::{self, Write};

use inreg_base::{LineIndex, Times, timed};
use inreg_ir::{Body, Context};
use inreg_ll::{Layout, Origins, ReadOptions, TransformOptions};

use crate::{Diagnostic, Options, Origin, Pipeline, Remark, Report, TransformError};

pub(crate) fn optimize_to(
    cx: &Context,
    text: &[u8],
    pipeline: &Pipeline,
    options: &Options,
    out: &mut (dyn Write + Send),
) -> Result<Report, TransformError> {
    let settings = TransformOptions {
        read: ReadOptions {
            data_layout: options.data_layout.as_deref(),
            threads: options.threads_for(text),
        },
        layout: if options.reprint {
            Layout::Reprint
        } else {
            Layout::AsRead
        },
        verifies_changes: options.verify_each,
        is_timed: options.timing,
        progress: Some(&options.progress),
    };
    let mut held = Vec::new();
    let first_out = if options.verify_each {
        &mut held
    } else {
        &mut *out
    };
    let mut report = match pipeline.module_pass() {
        Some(_) => optimize_whole(cx, text, (pipeline, options), settings, first_out)?,
        None => optimize_streamed(cx, text, (pipeline, options), settings, first_out)?,
    };
    if options.verify_each {
        verify_output(cx, &held, settings.read)?;
        out.write_all(&held)?;
    }
    find_origins(cx, text, &mut report, settings.read)?;
    Ok(report)
}

fn optimize_streamed<'cx>(
    cx: &'cx Context,
    text: &[u8],
    (pipeline, options): (&Pipeline, &Options),
    settings: TransformOptions<'_>,
    out: &mut (dyn Write + Send),
) -> Result<Report, TransformError> {
    let worker = || {
        let mut runner = pipeline.runner(options);
        move |body: &mut Body<'cx>| runner.run(body)
    };
    let (reports, times) = inreg_ll::transform(cx, text, settings, worker, out)?;
    Ok(Report {
        times,
        ..pipeline.join(reports)
    })
}

fn optimize_whole(
    cx: &Context,
    text: &[u8],
    (pipeline, options): (&Pipeline, &Options),
    settings: TransformOptions<'_>,
    out: &mut dyn Write,
) -> Result<Report, TransformError> {
    let mut times = Times::default();
    let mut module = timed(&mut times.parse, || {
        inreg_ll::parse(cx, text, settings.read)
    })?;
    let report = pipeline.runner(options).run(&mut module.body)?;
    let environment = timed(&mut times.verify, || inreg_ll::finish(&mut module))?;
    timed(&mut times.print, || {
        inreg_ll::write(&module, &environment, settings.layout, out)
    })?;
    Ok(Report { times, ..report })
}

/// Passes see only the numbers of nodes, so only now do the remarks learn what their `!dbg` says.
fn find_origins(
    cx: &Context,
    text: &[u8],
    report: &mut Report,
    read: ReadOptions<'_>,
) -> Result<(), Diagnostic> {
    let mut sites = report.remarks.iter_mut().flat_map(Remark::sites_mut);
    if sites.any(|site| site.debug_node.is_some()) {
        drop(sites);
        set_origins(report, &Origins::read(cx, text, read)?);
    }
    Ok(())
}

pub(crate) fn set_origins(report: &mut Report, origins: &Origins<'_>) {
    for site in report.remarks.iter_mut().flat_map(Remark::sites_mut) {
        let found = site.debug_node.and_then(|node| origins.find(node));
        if let Some((file, line, column)) = found {
            site.origin = Some(Origin { file, line, column });
        }
    }
}

/// Reads the output again, which checks the printer too.
fn verify_output(cx: &Context, text: &[u8], read: ReadOptions<'_>) -> Result<(), Diagnostic> {
    let no_passes = || |_: &mut Body<'_>| Ok(());
    let settings = TransformOptions {
        read,
        ..TransformOptions::default()
    };
    let read_back = inreg_ll::transform(cx, text, settings, no_passes, &mut io::sink());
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
