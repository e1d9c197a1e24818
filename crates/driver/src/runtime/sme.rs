//! SME's support routines, which are assembly because they must keep nearly every register.

use crate::triple::{System, Triple};

const ROUTINES: &str = include_str!("sme.s");
const ELF: &str = include_str!("elf.s");
const MACH_O: &str = include_str!("macho.s");

/// The name and the text of each routine.
fn routines() -> impl Iterator<Item = (&'static str, &'static str)> {
    ROUTINES.split("\n\n").filter_map(|text| {
        let name = text.split_once("inreg_routine ")?.1.lines().next()?;
        Some((name, text))
    })
}

pub(super) fn is_routine(name: &str) -> bool {
    name.starts_with("__arm_") && routines().any(|(own, _)| own == name)
}

/// The lines of `module asm` that define the routines which `is_wanted` accepts.
pub(super) fn module_assembly(triple: &Triple, is_wanted: impl Fn(&str) -> bool) -> String {
    let wanted: String = routines()
        .filter(|(name, _)| is_wanted(name))
        .map(|(_, text)| format!("{text}\n.cfi_endproc\n"))
        .collect();
    if wanted.is_empty() {
        return wanted;
    }
    let system = match triple.system() {
        System::MacOs => MACH_O,
        _ => ELF,
    };
    let (macros, _) = ROUTINES.split_once("\n\n").expect("macros come first");
    let assembly = format!("{system}\n{macros}\n{wanted}.popsection");
    let lines = assembly
        .lines()
        .map(|line| line.split("//").next().unwrap_or(line).trim())
        .filter(|line| !line.is_empty());
    let escaped = lines.map(|line| line.replace('\\', "\\\\").replace('"', "\\22"));
    escaped.fold("\n".to_owned(), |all, line| {
        all + "module asm \"" + &line + "\"\n"
    })
}
