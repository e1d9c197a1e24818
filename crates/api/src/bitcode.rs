//! The side of [`optimize`](crate::optimize) that reads or writes LLVM bitcode.

use std::io::Write;

use inreg_base::{Times, timed};
use inreg_bitcode::TransformOptions;
use inreg_dialects::llvm::{DataLayout, names};
use inreg_ir::{Body, Context, Module};
use inreg_ll::{Layout, Origins, ReadOptions, Tables};

use crate::{Diagnostic, Format, Options, Pipeline, Report, TransformError, llvm_ir};

/// Reads and verifies LLVM IR in either format.
pub(crate) fn parse<'cx>(
    cx: &'cx Context,
    input: &[u8],
    options: ReadOptions<'_>,
) -> Result<Module<'cx>, Diagnostic> {
    if Format::detect(input) == Format::Text {
        return inreg_ll::parse(cx, input, options);
    }
    let mut module = inreg_bitcode::parse(cx, input)?;
    let body = &mut module.body;
    if let Some((layout, op)) = options.data_layout.zip(body.first_op(body.top())) {
        DataLayout::check_string(layout.as_bytes()).map_err(Diagnostic::unlocated)?;
        body.set_attr(
            op,
            cx.name(names::DATA_LAYOUT),
            Some(cx.name(layout).attr()),
        );
    }
    Ok(module)
}

pub(crate) fn optimize_to(
    cx: &Context,
    input: &[u8],
    pipeline: &Pipeline,
    options: &Options,
    out: &mut (dyn Write + Send),
) -> Result<Report, TransformError> {
    // Streaming finds no places for remarks. Nor does it translate what only the llvm dialect has,
    // which a user's pass may add.
    let is_streamed = Format::detect(input) == Format::Binary
        && pipeline.module_pass().is_none()
        && pipeline.is_built_in()
        && options.data_layout.is_none()
        && !options.remarks
        && (!options.reprint || options.format == Some(Format::Text));
    let optimize = if is_streamed {
        optimize_streamed
    } else {
        optimize_whole
    };
    if !options.verify_each {
        return optimize(cx, input, pipeline, options, out);
    }
    // A mistake in what is only copied is the input's, and must not be blamed on inreg.
    if is_streamed {
        inreg_bitcode::parse(cx, input)?;
    }
    let mut output = Vec::new();
    let report = optimize(cx, input, pipeline, options, &mut output)?;
    cx.start_input();
    if let Err(error) = parse(cx, &output, ReadOptions::default()) {
        let offset = error.offset();
        let message = format!("a bug in inreg: at byte {offset} of the output, {error}");
        return Err(Diagnostic::unlocated(message).into());
    }
    out.write_all(&output)?;
    Ok(report)
}

fn optimize_streamed<'cx>(
    cx: &'cx Context,
    input: &[u8],
    pipeline: &Pipeline,
    options: &Options,
    out: &mut (dyn Write + Send),
) -> Result<Report, TransformError> {
    let worker = || {
        let mut runner = pipeline.runner(options);
        move |body: &mut Body<'cx>| runner.run(body)
    };
    let settings = TransformOptions {
        threads: options.threads_for(input),
        is_timed: options.timing,
        progress: options.progress.clone(),
    };
    let done = match options.format {
        Some(Format::Text) => inreg_bitcode::transform_to_text(cx, input, &settings, worker, out)?,
        _ => Some(inreg_bitcode::transform(cx, input, &settings, worker, out)?),
    };
    let Some((reports, times)) = done else {
        return optimize_whole(cx, input, pipeline, options, out);
    };
    Ok(Report {
        times,
        ..pipeline.join(reports)
    })
}

fn optimize_whole(
    cx: &Context,
    input: &[u8],
    pipeline: &Pipeline,
    options: &Options,
    out: &mut (dyn Write + Send),
) -> Result<Report, TransformError> {
    let read = ReadOptions {
        data_layout: options.data_layout.as_deref(),
        threads: options.threads_for(input),
    };
    let mut times = Times::default();
    let mut module = timed(&mut times.parse, || parse(cx, input, read))?;
    let mut report = pipeline.runner(options).run(&mut module.body)?;
    if let Some(tables) = Tables::of(&module) {
        llvm_ir::set_origins(&mut report, &Origins::of(cx, &tables.metadata));
    }
    let is_trusted =
        pipeline.is_built_in() && pipeline.module_pass().is_none() && !options.verify_each;
    let environment = timed(&mut times.verify, || match is_trusted {
        true => inreg_ll::finish_trusted(&mut module),
        false => inreg_ll::finish(&mut module),
    })?;
    timed(&mut times.print, || match options.format {
        Some(Format::Text) => inreg_ll::write(&module, &environment, Layout::Reprint, out),
        _ => inreg_bitcode::write(&module, &environment, read.threads, out),
    })?;
    Ok(Report { times, ..report })
}
