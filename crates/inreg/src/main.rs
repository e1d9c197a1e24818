//! The `inreg` command, whose code is in the crate `inreg-cli`.

#![forbid(unsafe_code)]

/// Touching fresh memory is the dearest thing that a run does. This allocator reuses freed blocks
/// across threads, and takes huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    inreg_cli::main(std::env::args_os()).into()
}
