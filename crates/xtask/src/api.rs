//! The snapshot of the public API.
//!
//! It is taken from rustdoc's pages, which are what users see. Its JSON, and the tools that read
//! that, need a nightly compiler and do not follow re-exports into other crates.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use regex_lite::Regex;

use crate::tools;

const SNAPSHOT: &str = "crates/inreg/public-api.txt";

#[derive(Args)]
pub(crate) struct Api {
    /// Rewrite the snapshot. A line may be added, but none removed or changed
    #[arg(long)]
    update: bool,
}

impl Api {
    pub(crate) fn run(&self) -> Result<()> {
        let root = tools::root();
        let target = tools::root().join("target");
        let arguments = [
            "doc",
            "--quiet",
            "--locked",
            "--no-deps",
            "--package",
            "inreg",
            "--lib",
            "--target-dir",
        ];
        tools::run(
            Command::new(env!("CARGO"))
                .current_dir(&root)
                .args(arguments)
                .arg(&target)
                .env("RUSTDOCFLAGS", "-Dwarnings"),
        )?;
        let current = list(&target.join("doc/inreg"))?;
        if self.update {
            return Ok(fs::write(
                root.join(SNAPSHOT),
                current
                    .iter()
                    .flat_map(|line| [line, "\n"])
                    .collect::<String>(),
            )?);
        }
        let recorded: BTreeSet<String> = fs::read_to_string(root.join(SNAPSHOT))?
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
            "the public API differs from {SNAPSHOT}; `cargo xtask api --update` records additions"
        );
        Ok(())
    }
}

/// A line for each item, and for each of its fields, variants, methods and traits.
fn list(folder: &Path) -> Result<BTreeSet<String>> {
    let link = Regex::new(r#"<li><a href="([^"]+)">([^<]+)</a></li>"#)?;
    let member = Regex::new(concat!(
        r#"(?s)<section id="(tymethod|[a-z]+)[.-][^>]*>(?:[^<]|<a |</a>|<span|</span>)*<h[34] class="code-header">(.*?)</h[34]>"#,
        r#"|<span id="(?:structfield|variant\.(\w+\.))[^>]*>.*?<code>(.*?)</code>"#
    ))?;
    let tag = Regex::new("<[^>]*>")?;
    let mut lines = BTreeSet::new();
    let plain = |html: &str| {
        let text = tag
            .replace_all(&html.replace("<div", " <div"), "")
            .replace('ⓘ', "");
        let text = text
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&#39;", "'")
            .replace("&amp;", "&");
        text.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace("( ", "(")
            .replace(", )", ")")
    };
    let index = fs::read_to_string(folder.join("all.html"))?;
    for (_, [page, name]) in link
        .captures_iter(&index)
        .map(|found| found.extract())
        .filter(|found| found.1[0].ends_with(".html"))
    {
        let page = fs::read_to_string(folder.join(page))?;
        let (_, page) = page
            .split_once(r#"<pre class="rust item-decl">"#)
            .context("a page has a declaration")?;
        let (declaration, members) = page.split_once("</pre>").context("a declaration ends")?;
        let declaration = plain(declaration);
        let is_closed = declaration.contains("private fields");
        let head = declaration.split(" {").next().unwrap_or_default();
        lines.insert(format!(
            "{name}: {head}{}",
            if is_closed { " { .. }" } else { "" }
        ));
        let members = members
            .split(r#"id="blanket-implementations""#)
            .next()
            .unwrap_or_default();
        let (own, traits) = members
            .split_once(r#"id="trait-implementations""#)
            .unwrap_or((members, ""));
        let (own, implementors) = own
            .split_once(r#"id="foreign-impls""#)
            .or(own.split_once(r#"id="implementors""#))
            .unwrap_or((own, ""));
        for (part, wants_members) in [(own, true), (implementors, false), (traits, false)] {
            for found in member.captures_iter(part) {
                let kind = found.get(1).map_or("field", |kind| kind.as_str());
                let text = found.get(2).or(found.get(4));
                let variant = found.get(3).map_or("", |variant| variant.as_str());
                let text = variant.to_owned() + &plain(text.map_or("", |text| text.as_str()));
                // Of the traits that the compiler infers, only these two are promised.
                let is_inferred = ["Freeze for", "Unpin for", "UnwindSafe for"]
                    .iter()
                    .any(|end| text.contains(end));
                match kind {
                    "impl"
                        if is_inferred
                            || !text.contains(" for ")
                            || text.contains("StructuralPartialEq") => {}
                    "tymethod" => _ = lines.insert(format!("{name}: required {text}")),
                    _ if wants_members || kind == "impl" => {
                        _ = lines.insert(format!("{name}: {text}"))
                    }
                    _ => {}
                }
            }
        }
    }
    Ok(lines)
}
