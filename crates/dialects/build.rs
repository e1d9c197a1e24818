//! Gives each op, type and attribute of the files in `ops/` a constant.
//!
//! A context numbers declarations in the order in which it loads them. `register` loads `FILES` first,
//! so counting the headings here predicts those numbers, and Rust can `match` on them.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=ops");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("ops");
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ops"));
    paths.sort();

    let (mut op_count, mut schema_count, mut files) = (0, 0, String::new());
    for path in paths {
        let dialect = path.file_stem().and_then(|stem| stem.to_str()).ok_or("a dialect's file has a UTF-8 name")?;
        let [mut ops, mut types, mut attrs] = [const { String::new() }; 3];
        for line in fs::read_to_string(&path)?.lines() {
            let Some((heading, rest)) = line.split_once(' ') else { continue };
            let (code, sigil, id, count) = match heading {
                "op" => (&mut ops, "", "OpKind", &mut op_count),
                "type" => (&mut types, "!", "Schema", &mut schema_count),
                "attr" => (&mut attrs, "#", "Schema", &mut schema_count),
                _ => continue,
            };
            let name = rest.split([' ', ':']).next().unwrap_or(rest);
            let constant = name.replace('.', "_").to_uppercase();
            writeln!(code, "/// `{sigil}{dialect}.{name}`")?;
            writeln!(code, "pub const {constant}: inreg_ir::{id} = inreg_ir::{id}::at({count});")?;
            *count += 1;
        }
        for (module, what, code) in [("types", "types", types), ("attrs", "attributes", attrs)] {
            if !code.is_empty() {
                writeln!(ops, "/// The dialect's {what}.\npub mod {module} {{\n{code}}}")?;
            }
        }
        fs::write(out.join(format!("{dialect}.rs")), ops)?;
        writeln!(files, "    include_str!({path:?}),")?;
    }
    Ok(fs::write(out.join("files.rs"), format!("const FILES: &[&str] = &[\n{files}];\n"))?)
}
