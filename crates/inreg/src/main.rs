//! The `inreg` command, whose code is in the crate `inreg-cli`.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;

fn main() -> std::process::ExitCode {
    inreg_cli::main()
}
