//! Generates Rust from the files in `ops/`: a constant for each declaration, and the typed views,
//! enums and builders that `src/views.rs` describes.
//!
//! A context numbers declarations in the order in which it loads them, and it loads `FILES` first.
//! Counting the headings here therefore predicts those numbers, so that Rust can `match` on them.

mod attrs;
mod declarations;
mod enums;
mod index;
mod keys;
mod names;
mod ops;
mod values;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use self::declarations::{Declarations, Heading};

/// Large dialects that little Rust looks into. To keep builds short they get constants, and a view
/// only of an op whose declaration names the hook `DIALECT.OP`.
const WITH_FEW_VIEWS: [&str; 4] = ["fir", "gpu", "hlfir", "omp"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=ops");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("ops");
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ops"));
    paths.sort();

    let mut all = Declarations::default();
    let mut dialects = Vec::new();
    for path in &paths {
        let dialect = path
            .file_stem()
            .and_then(|stem| stem.to_str())
            .ok_or("a dialect's file has a UTF-8 name")?;
        all.read(dialect, &fs::read_to_string(path)?);
        dialects.push(dialect);
    }
    for dialect in dialects {
        fs::write(out.join(format!("{dialect}.rs")), module(&all, dialect))?;
    }
    let files = index::files(&paths)? + &all.keys.constant();
    Ok(fs::write(out.join("files.rs"), files)?)
}

/// All that is generated for one dialect.
fn module(all: &Declarations, dialect: &str) -> String {
    let mut code = ops::membership_test(all, dialect);
    let has_few_views = WITH_FEW_VIEWS.contains(&dialect);
    let mut types = String::new();
    let mut attrs = String::new();
    for declaration in all.of_dialect(dialect) {
        match declaration.heading {
            Heading::Op if has_few_views && !declaration.names_own_hook() => {
                code += &ops::constant(declaration)
            }
            Heading::Attr if has_few_views => attrs += &attrs::constant(declaration),
            Heading::Template | Heading::Enum if has_few_views => {}
            Heading::Op if has_few_views => code += &ops::view(all, declaration),
            Heading::Op => code += &ops::view_and_builder(all, declaration),
            Heading::Template => code += &ops::template(all, declaration),
            Heading::Enum => code += &enums::definition(declaration),
            Heading::Type => types += &attrs::constant(declaration),
            Heading::Attr => attrs += &attrs::attribute(all, declaration),
            Heading::AttrConstraint => {}
        }
    }
    for (module, what, items) in [("types", "types", types), ("attrs", "attributes", attrs)] {
        if !items.is_empty() {
            code += &format!(
                "/// The dialect's {what}.\npub mod {module} {{\nuse crate::views::support::*;\n{items}}}\n"
            );
        }
    }
    code
}
