//! Target triples: the architecture and the operating system that code is for.

use std::env::consts;
use std::fmt;

/// A target triple, such as `aarch64-linux-android35` or `arm64-apple-macos`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Triple(String);

/// The operating systems whose conventions inreg knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum System {
    Linux,
    Android,
    MacOs,
    Other,
}

impl Triple {
    /// The triple with this text. [`compile`](crate::compile) refuses one that it cannot serve.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The triple of the machine that inreg runs on.
    pub fn host() -> Self {
        let rest = match consts::OS {
            "linux" if cfg!(target_env = "musl") => "unknown-linux-musl",
            "linux" => "unknown-linux-gnu",
            "android" => "unknown-linux-android",
            "macos" => "apple-macosx",
            "windows" if cfg!(target_env = "gnu") => "pc-windows-gnu",
            "windows" => "pc-windows-msvc",
            other => &format!("unknown-{other}"),
        };
        Self(format!("{}-{rest}", consts::ARCH))
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The architecture, under the name that Rust gives it.
    pub(crate) fn architecture(&self) -> &str {
        match self.0.split('-').next().unwrap_or_default() {
            "arm64" => "aarch64",
            "amd64" => "x86_64",
            name => name,
        }
    }

    pub(crate) fn system(&self) -> System {
        let has = |prefix| self.0.split('-').skip(1).any(|it| it.starts_with(prefix));
        if has("android") {
            System::Android
        } else if has("linux") {
            System::Linux
        } else if has("macos") || has("darwin") {
            System::MacOs
        } else {
            System::Other
        }
    }

    /// Whether both name the same architecture and system, whatever their vendors and versions.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        self.architecture() == other.architecture() && self.system() == other.system()
    }

    pub(crate) fn is_host(&self) -> bool {
        self.agrees_with(&Self::host())
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
