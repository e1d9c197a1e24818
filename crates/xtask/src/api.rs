//! The snapshot of the public API, which makes a change to it show in review.
//!
//! `public-api` lists the items of one crate from rustdoc's JSON. It does not follow a re-export
//! into another crate, so the items that the API re-exports are taken from the lists of their own
//! crates.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;
use public_api::PublicItem;
use public_api::tokens::Token;

use crate::tools;

const SNAPSHOT: &str = "crates/inreg/public-api.txt";
/// The crates that `inreg` re-exports whole.
const WHOLE: [&str; 3] = ["inreg-api", "inreg-driver", "inreg-slots"];
/// The crates of which those re-export some items.
const PARTLY: [&str; 6] = [
    "inreg-affine",
    "inreg-analysis",
    "inreg-base",
    "inreg-interp",
    "inreg-ir",
    "inreg-rewrite",
];

#[derive(Args)]
pub(crate) struct Api {
    /// Rewrite the snapshot. A line that is removed or changed needs an upgrade step in
    /// CHANGELOG.md
    #[arg(long)]
    update: bool,
}

impl Api {
    pub(crate) fn run(&self) -> Result<()> {
        let path = tools::root().join(SNAPSHOT);
        let current = current_api()?;
        if self.update {
            return Ok(fs::write(
                path,
                current
                    .iter()
                    .flat_map(|line| [line, "\n"])
                    .collect::<String>(),
            )?);
        }
        let recorded: BTreeSet<String> = fs::read_to_string(path)?
            .lines()
            .map(str::to_owned)
            .collect();
        recorded
            .difference(&current)
            .for_each(|line| println!("- {line}"));
        current
            .difference(&recorded)
            .for_each(|line| println!("+ {line}"));
        ensure!(
            recorded == current,
            "the public API differs from {SNAPSHOT}; `cargo xtask api --update` records that"
        );
        Ok(())
    }
}

fn current_api() -> Result<BTreeSet<String>> {
    let target = tools::root().join("target");
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc
        .current_dir(tools::root())
        .args([
            "doc",
            "--quiet",
            "--locked",
            "--no-deps",
            "--lib",
            "--target-dir",
        ])
        .arg(&target);
    for package in WHOLE.iter().chain(&PARTLY) {
        rustdoc.args(["--package", package]);
    }
    // The JSON is not stable yet. Naming the crates keeps their dependencies from being rebuilt.
    let crates: Vec<String> = WHOLE
        .iter()
        .chain(&PARTLY)
        .map(|package| package.replace('-', "_"))
        .collect();
    rustdoc.env("RUSTC_BOOTSTRAP", crates.join(","));
    tools::run(rustdoc.env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json"))?;

    let mut lines = BTreeSet::new();
    let mut reexported = BTreeSet::new();
    for (index, name) in crates.iter().enumerate() {
        let listing =
            public_api::Builder::from_rustdoc_json(target.join(format!("doc/{name}.json")))
                .omit_blanket_impls(true)
                .omit_auto_trait_impls(true)
                .omit_auto_derived_impls(true);
        for item in listing.build()?.into_items() {
            let line = item.to_string();
            if index < WHOLE.len() && line.starts_with("pub use ") {
                reexported.extend(line.rsplit("::").next().map(str::to_owned));
            } else if index >= WHOLE.len()
                && subject(&item, name).is_none_or(|subject| !reexported.contains(subject))
            {
                continue;
            }
            lines.insert(line);
        }
    }
    Ok(lines)
}

/// The type, trait or function at the root of `krate` that an item is, or belongs to.
fn subject<'a>(item: &'a PublicItem, krate: &str) -> Option<&'a str> {
    let mut path = item
        .tokens()
        .skip_while(|token| token.text() != krate)
        .skip(1);
    path.find(|token| !matches!(token, Token::Symbol(_)))
        .map(Token::text)
}
