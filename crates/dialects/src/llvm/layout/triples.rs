//! The data layouts of LLVM's targets, as far as sizes, alignments and byte order go.

/// The layout that LLVM gives a module which states only this target triple, without the parts
/// that have no bearing on memory. `None` if the triple does not settle it.
pub fn layout_of_triple(triple: &[u8]) -> Option<&'static str> {
    let triple = std::str::from_utf8(triple).ok()?;
    let parts: Vec<&str> = triple.split('-').collect();
    let mentions = |word| parts[1..].iter().any(|part| part.contains(word));
    let is_apple = ["apple", "darwin", "macho"].into_iter().any(mentions);
    let is_windows = ["windows", "win32", "mingw", "cygwin"]
        .into_iter()
        .any(mentions);
    // LLVM's programs disagree on a triple that leaves out its vendor: some put the other parts in
    // their places first, and some do not. So a variant of an ABI counts only in the full form.
    let variant = |layout| (parts.len() == 4).then_some(layout);
    let arch = parts[0];
    Some(match arch {
        "x86_64" | "x86_64h" | "amd64" if mentions("x32") => {
            variant("e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128")?
        }
        "x86_64" | "x86_64h" | "amd64" => {
            "e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128"
        }
        "i386" | "i486" | "i586" | "i686" => match parts[1..] {
            [_, "windows", "msvc"] => "e-p:32:32-p272:64:64-i64:64-i128:128-f80:128",
            [_, "windows", "gnu" | "cygnus"] => "e-p:32:32-p272:64:64-i64:64-i128:128-f80:32",
            ["apple", _] => "e-p:32:32-p272:64:64-i128:128-f64:32-f80:128",
            _ if is_apple || is_windows || mentions("iamcu") => return None,
            _ => "e-p:32:32-p272:64:64-i128:128-f64:32-f80:32",
        },
        "aarch64" | "arm64" | "aarch64_be" if mentions("ilp32") => return None,
        "aarch64" | "arm64" | "arm64e" | "arm64ec" => "e-p270:32:32-p271:32:32-i64:64-i128:128",
        "aarch64_be" => "E-p270:32:32-p271:32:32-i64:64-i128:128",
        "arm64_32" | "aarch64_32" => "e-p:32:32-p272:64:64-i64:64-i128:128",
        _ if arch.starts_with("arm") || arch.starts_with("thumb") => {
            // Older ABIs align 64-bit numbers otherwise.
            let is_aapcs =
                !is_apple && (is_windows || ["eabi", "android", "linux"].into_iter().any(mentions));
            match arch.contains("eb") {
                _ if !is_aapcs => return None,
                true => "E-p:32:32-i64:64-v128:64",
                false => "e-p:32:32-i64:64-v128:64",
            }
        }
        "mips64" | "mips64el" if mentions("abin32") => return None,
        "powerpc" | "powerpc64" if mentions("aix") || mentions("lv2") => return None,
        "riscv64" | "loongarch64" | "mips64el" | "powerpc64le" | "bpfel" => "e-i64:64-i128:128",
        "riscv64be" | "mips64" | "powerpc64" | "sparcv9" | "sparc64" | "bpfeb" => {
            "E-i64:64-i128:128"
        }
        "riscv32" | "loongarch32" | "mipsel" | "powerpcle" | "xtensa" | "hexagon" | "spirv32"
        | "r600" => "e-p:32:32-i64:64",
        "mips" | "powerpc" | "lanai" => "E-p:32:32-i64:64",
        "sparc" => "E-p:32:32-i64:64-i128:128-f128:64",
        "s390x" | "systemz" if !mentions("zos") => "E-i64:64-f128:64-v128:64",
        "wasm32" if mentions("emscripten") => {
            "e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-ni:1:10:20"
        }
        "wasm32" => "e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-ni:1:10:20",
        "wasm64" if !mentions("emscripten") => "e-p10:8:8-p20:8:8-i64:64-i128:128-ni:1:10:20",
        "nvptx" => "e-p:32:32-i64:64-i128:128-i256:256",
        "nvptx64" => "e-p6:32:32-i64:64-i128:128-i256:256",
        "amdgcn" => {
            "e-p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-ni:7:8:9"
        }
        "spirv64" if !mentions("amd") => "e-i64:64",
        "avr" => "e-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8",
        "msp430" => "e-p:16:16-i32:16-i64:16-f32:16-f64:16",
        "m68k" => "E-p:32:16-i32:16",
        "xcore" => "e-p:32:32-f64:32",
        _ => return None,
    })
}
