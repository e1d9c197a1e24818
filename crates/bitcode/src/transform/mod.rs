//! Bitcode to bitcode, a function at a time, on several threads.
//!
//! 1. Threads take the functions in batches. Each function is decoded, verified and handed to the
//!    caller. If it changed it is encoded, and otherwise its bytes are copied.
//! 2. A function may now need a type, a list of attributes or a declaration that the file lacks. It
//!    is held in memory until all such needs are known and have ids, and is encoded then.
//! 3. A new declaration shifts the ids of every function's values, and a new block shifts the
//!    positions that `blockaddress` has. Only then are all the other functions encoded again.
//!
//! `splice` puts the bodies back among the other blocks, which are copied.

mod splice;
mod text;
mod worker;

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use inreg_base::{Diagnostic, Progress, Times, TransformError, parallel, timed};
use inreg_dialects::llvm;
use inreg_ir::{Body, Context, Outer, SymbolList, Symbols};
use inreg_ll::Environment;
use rustc_hash::FxHashMap;

use self::splice::splice;
pub use self::text::transform_to_text;
use self::worker::{Batch, Shared, Worker};
use crate::Result;
use crate::read::{Extent, Global, Outline, Reader, numbered_name};
use crate::write::{BlockPositions, Numbering};

/// How many bytes of function bodies are worth a thread's while.
const BATCH_BYTES: usize = 8 << 10;
/// A global without a body takes about as long as this many.
const GLOBAL_BYTES: usize = 32;

/// How [`transform`] works.
#[derive(Clone, Debug)]
pub struct TransformOptions {
    /// The most threads to use.
    pub threads: usize,
    /// Whether to measure the time of each phase.
    pub is_timed: bool,
    /// It is told of each function that is done.
    pub progress: Progress,
}

/// Reads and verifies `file`, lets the caller change each function definition, and writes the
/// result for the release that wrote the file. If nothing changes, that is the file itself.
///
/// Each thread calls `worker` once, and then the function that it returns on bodies that hold one
/// `llvm.func`. That function may change what is inside the `llvm.func`, and nothing else. Its
/// results are returned in order. Metadata is not decoded, so the number of a node means nothing
/// outside its body.
pub fn transform<'cx, R: Send, W: FnMut(&mut Body<'cx>) -> Result<R, Diagnostic>>(
    cx: &'cx Context,
    file: &[u8],
    options: &TransformOptions,
    worker: impl Fn() -> W + Sync,
    out: &mut dyn Write,
) -> Result<(Vec<R>, Times), TransformError> {
    let threads = options.threads;
    let mut times = Times::default();
    let start = Instant::now();
    let outline = Outline::read(cx, file, threads)?;
    let env = environment(cx, &outline);
    let outer = Arc::new(outer(cx, &outline, threads)?);
    let numbering = Numbering::of(cx, &outline);
    let (ranges, lengths) = batches(outline.globals.iter());
    times.parse = start.elapsed();

    let shared = Shared {
        outline: &outline,
        env: &env,
        numbering: &numbering,
    };
    let state = || (Worker::new(cx, shared, &outline, outer.clone()), worker());
    let done = parallel::try_map_huge_first(threads, &lengths, state, |(worker, work), index| {
        worker.first_round(ranges[index].clone(), options, work)
    })?;
    let (batches, reports): (Vec<Batch<'cx>>, Vec<Vec<R>>) = done.into_iter().unzip();
    batches.iter().for_each(|batch| times += batch.times);
    let file = File {
        cx,
        outline: &outline,
        env: &env,
        outer,
        ranges,
    };
    timed(&mut times.print, || {
        file.write(batches, numbering, threads, out)
    })?;
    Ok((reports.into_iter().flatten().collect(), times))
}

/// The input, and the indices of the globals in each batch.
struct File<'a, 'cx> {
    cx: &'cx Context,
    outline: &'a Outline<'a>,
    env: &'a Environment,
    outer: Arc<Outer>,
    ranges: Vec<Range<usize>>,
}

impl<'cx> File<'_, 'cx> {
    /// Meets the needs of the first round, encodes what waited for that, and writes the output.
    fn write(
        self,
        mut batches: Vec<Batch<'cx>>,
        mut numbering: Numbering<'cx>,
        threads: usize,
        out: &mut dyn Write,
    ) -> Result<(), TransformError> {
        let Self {
            cx,
            outline,
            env,
            outer,
            ranges,
        } = self;
        let (blocks, has_moved_blocks) = block_positions(cx, outline, &batches)?;
        if !batches.iter().any(|batch| batch.has_changes) {
            return Ok(out.write_all(outline.stream.data)?);
        }

        let needs = batches
            .iter_mut()
            .flat_map(|batch| std::mem::take(&mut batch.needs));
        let needs: Vec<_> = needs.collect();
        numbering.blocks = blocks;
        numbering.add_all(&needs)?;

        // The functions that must be encoded again are read from a file that has them as they are
        // now.
        let mut interim_file = Vec::new();
        let mut interim = None;
        if numbering.has_new_declarations() || has_moved_blocks {
            let bodies: Vec<&[u8]> = batches.iter().map(|batch| &*batch.bytes).collect();
            splice(
                cx,
                outline,
                &Numbering::of(cx, outline),
                &bodies,
                &mut interim_file,
            )?;
            interim = Some(Outline::read(cx, &interim_file, threads)?);
        }
        let shared = Shared {
            outline,
            env,
            numbering: &numbering,
        };
        let mut pending: Vec<usize> = (0..batches.len()).collect();
        pending.retain(|&index| interim.is_some() || batches[index].has_held_functions());
        let state = || {
            Worker::new(
                cx,
                shared,
                interim.as_ref().unwrap_or(outline),
                outer.clone(),
            )
        };
        let encoded = parallel::try_map(threads, pending.len(), state, |worker, index| {
            let batch = &batches[pending[index]];
            match interim {
                Some(_) => worker.encode_all(batch, ranges[pending[index]].clone()),
                None => worker.encode_held(batch),
            }
        })?;
        for (index, bytes) in pending.into_iter().zip(encoded) {
            batches[index].bytes = bytes;
        }
        let bodies: Vec<&[u8]> = batches.iter().map(|batch| &*batch.bytes).collect();
        splice(cx, outline, &numbering, &bodies, out)
    }
}

fn environment(cx: &Context, outline: &Outline<'_>) -> Environment {
    let mut env = Environment::new(cx, &outline.attrs);
    env.extend(outline.globals.iter().map(|global| inreg_ll::Global {
        symbol: global.symbol,
        ty: global.ty,
        space: global.space,
        is_function: global.kind == llvm::FUNC,
        has_body: global.body.is_some(),
    }));
    env
}

/// What passes may know about the rest of the module.
fn outer(cx: &Context, outline: &Outline<'_>, threads: usize) -> Result<Outer> {
    const HEADERS_PER_JOB: usize = 512;
    let count = outline.globals.len();
    let state = || Reader::new(cx, outline);
    let lists = parallel::try_map(
        threads,
        count.div_ceil(HEADERS_PER_JOB),
        state,
        |reader, job| {
            reader.clear();
            for index in (job * HEADERS_PER_JOB..count).take(HEADERS_PER_JOB) {
                reader.global(index, Extent::Header)?;
            }
            let mut symbols = SymbolList::default();
            symbols.collect(&reader.body);
            Ok::<_, Diagnostic>(symbols)
        },
    )?;
    let mut all = SymbolList::default();
    lists.iter().for_each(|list| all.append(list));
    Ok(Outer::new(outline.attrs.clone(), Symbols::index(cx, all)?))
}

/// Runs of globals, and how long the text of each would be.
fn batches<'a>(
    globals: impl ExactSizeIterator<Item = &'a Global>,
) -> (Vec<Range<usize>>, Vec<usize>) {
    let count = globals.len();
    let mut batches = (Vec::new(), Vec::new());
    let mut start = 0;
    let mut bytes = 0;
    for (global, end) in globals.zip(1..) {
        bytes += global.body.map_or(GLOBAL_BYTES, |span| span.range().len());
        if bytes >= BATCH_BYTES || end == count {
            batches.extend([(start..end, bytes * crate::TEXT_PER_BYTE)]);
            start = end;
            bytes = 0;
        }
    }
    batches
}

/// Where the blocks whose addresses are taken are now, and whether any has moved.
fn block_positions(
    cx: &Context,
    outline: &Outline<'_>,
    batches: &[Batch<'_>],
) -> Result<(BlockPositions, bool)> {
    let mut addresses = Reader::new(cx, outline).module_block_addresses()?;
    addresses.extend(batches.iter().flat_map(|batch| &batch.block_addresses));
    let mut positions = FxHashMap::default();
    if addresses.is_empty() {
        return Ok((positions, false));
    }
    let layouts: FxHashMap<_, _> = batches
        .iter()
        .flat_map(|batch| &batch.layouts)
        .map(|(index, layout)| (*index, layout))
        .collect();
    let mut has_moved = false;
    for address in addresses {
        let layout = layouts.get(&(address.function as usize));
        let position = layout.and_then(|layout| layout.position(address.block));
        let position = position.ok_or_else(|| address.undefined())?;
        has_moved |= position != address.block;
        let function = outline.globals[address.function as usize].name;
        positions.insert((function, numbered_name(cx, address.block)), position);
    }
    Ok((positions, has_moved))
}
