//! The data layout that bitcode means.
//!
//! LLVM's reader brings the layout in a file up to date, which its parser of text does not do. That
//! can change what the program means: from LLVM 18 on, an `i128` on x86 is aligned to 16 bytes even
//! if the file does not say so. Passes must see the layout that the file's own release will use.
//! Front ends write layouts that are up to date, so this is for files that were made from old text.

const MIXED_POINTERS: [&str; 3] = ["p270:32:32", "p271:32:32", "p272:64:64"];
const ALIGNED_I128: &str = "i128:128";

/// The layout that `release` of LLVM uses for a file with this `layout` and `triple`.
pub(super) fn upgrade(layout: &str, triple: &str, release: u32) -> String {
    let mut entries: Vec<&str> = layout.split('-').collect();
    let architecture = triple.split('-').next().unwrap_or_default();
    let is = |prefixes: &[&str]| prefixes.iter().any(|name| architecture.starts_with(name));
    let has_aligned_i128 = entries.contains(&ALIGNED_I128);
    if is(&["x86_64", "amd64", "i386", "i486", "i586", "i686"]) {
        add_mixed_pointers(&mut entries);
        let is_early = |entry: &str| entry.starts_with(['m', 'p', 'i']);
        let end = 1 + entries[1..]
            .iter()
            .take_while(|entry| is_early(entry))
            .count();
        let is_ordered = entries[0] == "e" && !entries[end..].iter().any(|entry| is_early(entry));
        if release >= 18 && is_ordered && !has_aligned_i128 && !triple.contains("iamcu") {
            entries.insert(end, ALIGNED_I128);
        }
        if is(&["i"]) && triple.contains("msvc") {
            replace(&mut entries, "f80:32", "f80:128");
        }
    } else if is(&["aarch64", "arm64"]) {
        if release >= 19 && !layout.is_empty() && !entries.contains(&"Fn32") {
            entries.push("Fn32");
        }
        if release >= 20 {
            add_mixed_pointers(&mut entries);
        }
    } else if is(&["sparc", "powerpc64", "ppc64", "wasm"])
        || (is(&["mips64"]) && !entries.contains(&"m:m"))
    {
        let position = entries.iter().position(|&entry| entry == "i64:64");
        if let Some(position) = position.filter(|_| release >= 20 && !has_aligned_i128) {
            entries.insert(position + 1, ALIGNED_I128);
        }
    } else if (is(&["riscv64"]) && release >= 16) || (is(&["loongarch64"]) && release >= 19) {
        replace(&mut entries, "n64", "n32:64");
    }
    entries.join("-")
}

/// Adds the address spaces of Microsoft's `__ptr32` and `__ptr64` to a layout that states its
/// mangling.
fn add_mixed_pointers(entries: &mut Vec<&str>) {
    let position = match entries[..] {
        _ if entries.contains(&MIXED_POINTERS[0]) => return,
        ["e" | "E", mangling, "p:32:32", _, ..] if mangling.starts_with("m:") => 3,
        ["e" | "E", mangling, _, ..] if mangling.starts_with("m:") => 2,
        _ => return,
    };
    entries.splice(position..position, MIXED_POINTERS);
}

fn replace<'a>(entries: &mut [&'a str], old: &str, new: &'a str) {
    if let Some(entry) = entries.iter_mut().find(|entry| **entry == old) {
        *entry = new;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_gains_what_its_release_adds() {
        let old = "e-m:e-i64:64-f80:128-S128";
        let upgraded = |release| upgrade(old, "x86_64-linux-gnu", release);
        assert_eq!(
            upgraded(14),
            "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-S128"
        );
        assert_eq!(
            upgraded(22),
            upgraded(14).replace("i64:64", "i64:64-i128:128")
        );
        assert_eq!(upgrade(&upgraded(22), "x86_64", 22), upgraded(22));
        assert_eq!(
            upgrade("E-m:e-i64:64-n32:64", "powerpc64", 22),
            "E-m:e-i64:64-i128:128-n32:64"
        );
        assert_eq!(upgrade(old, "avr", 22), old);
    }
}
