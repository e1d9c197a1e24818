//! MLIR whose input or output is bytecode.

use std::io::Write;

use inreg_base::{Progress, timed};
use inreg_bytecode::Decoding;
use inreg_ir::{Body, Context, Location, Module, Verifier};
use inreg_mlir::Source;

use crate::{
    Diagnostic, Format, Language, Options, Origin, Pipeline, Report, Times, TransformError,
};

pub(crate) fn optimize_to<'cx>(
    cx: &'cx Context,
    input: &[u8],
    pipeline: &Pipeline,
    options: &Options,
    out: &mut dyn Write,
) -> Result<Report, TransformError> {
    let reads_bytecode = Format::detect(input) == Format::Binary;
    let writes_bytecode = options.format == Some(Format::Binary);
    let threads = options.threads_for(input);
    if reads_bytecode && pipeline.module_pass().is_none() {
        // A user's pass may look at anything.
        let decoding = match () {
            () if options.remarks || options.verify_each || !pipeline.is_built_in() => {
                Decoding::Full
            }
            () if writes_bytecode => Decoding::Lazy,
            () if options.locations => Decoding::Full,
            () => Decoding::WithoutLocations,
        };
        let worker = || {
            let mut runner = pipeline.runner(options);
            move |body: &mut Body<'cx>| runner.run(body)
        };
        let done = if writes_bytecode {
            inreg_bytecode::transform(cx, input, decoding, threads, worker, out)?
        } else {
            let forms = (decoding, options.printing());
            inreg_bytecode::transform_to_text(cx, input, forms, threads, worker, out)?
        };
        if let Some(done) = done {
            return Ok(Report {
                times: done.times,
                ..pipeline.join(done.reports)
            });
        }
    }

    let mut times = Times::default();
    let mut module = timed(&mut times.parse, || read(cx, input, &options.progress))?;
    timed(&mut times.verify, || {
        Verifier::default().verify(&module.body)
    })?;
    let report = pipeline.runner(options).run(&mut module.body)?;
    let source = if reads_bytecode {
        Source::new("", b"", 0)
    } else {
        Source::new(&options.file_name, input, options.lines_before)
    };
    timed(&mut times.print, || match writes_bytecode {
        true => inreg_bytecode::write(&module.body, &module.resources, &source, out),
        false => inreg_mlir::print_in_parallel(&module, &source, options.printing(), threads)?
            .write_to(out),
    })?;
    Ok(Report { times, ..report })
}

/// Reads MLIR in either format, and does not verify it. The blobs of bytecode stay where they are.
pub(crate) fn read<'a>(
    cx: &'a Context,
    input: &'a [u8],
    progress: &Progress,
) -> Result<Module<'a>, Diagnostic> {
    if Format::detect(input) == Format::Text {
        return inreg_mlir::parse_with_progress(cx, input, progress);
    }
    let (body, resources) = inreg_bytecode::read(cx, input)?;
    let mut module = Module::new(body);
    module.resources = resources;
    Ok(module)
}

/// Like [`read`], for a module that may outlive its input.
pub(crate) fn read_owned<'cx>(cx: &'cx Context, input: &[u8]) -> Result<Module<'cx>, Diagnostic> {
    if Format::detect(input) == Format::Text {
        return inreg_mlir::parse(cx, input);
    }
    let (body, resources) = inreg_bytecode::read(cx, input)?;
    let mut module = Module::new(body);
    module.resources = resources.into_owned();
    Ok(module)
}

/// Where the ops of MLIR bytecode say that they come from. A byte offset means little to a person,
/// so a message about such a file is better with this.
pub struct Origins {
    cx: Context,
    locations: Vec<Location>,
}

impl Origins {
    /// Reads all of a file. One that is not sound bytecode has no origins.
    pub fn of(input: &[u8]) -> Self {
        let cx = crate::context();
        let locations = match (Language::detect(input), Format::detect(input)) {
            (Language::Mlir, Format::Binary) => inreg_bytecode::locations(&cx, input).ok(),
            _ => None,
        };
        Self {
            locations: locations.unwrap_or_default(),
            cx,
        }
    }

    /// The origin of the op that an error or a remark at this offset is about.
    pub fn at(&self, offset: u32) -> Option<Origin> {
        let index = self
            .locations
            .binary_search_by_key(&offset, |location| location.offset);
        Origin::of(&self.cx, self.locations[index.ok()?].attr?)
    }
}
