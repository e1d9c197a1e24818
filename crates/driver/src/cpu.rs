//! The processors that code can be compiled for by name, and what this machine's has.

use std::fmt;

use inreg_kernels::Machine;

use crate::Target;

/// A processor, under the name that LLVM gives it. Code for it is scheduled for that processor,
/// and runs on any that has the same instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    name: &'static str,
    pub(crate) instructions: InstructionSet,
}

/// What compiled code may assume of a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    /// The four levels of the x86-64 psABI.
    Sse2,
    Sse4,
    Avx2,
    Avx512,
    Neon,
    /// SVE at 128 bits, which gains nothing over Neon's vectors of a known length.
    NarrowSve,
    WideSve,
    /// SME2, without SVE outside streaming mode.
    Sme2,
}

const NAMES: [(InstructionSet, &str); 8] = [
    (InstructionSet::Sse2, "x86-64"),
    (
        InstructionSet::Sse4,
        "x86-64-v2 nehalem westmere sandybridge ivybridge",
    ),
    (
        InstructionSet::Avx2,
        "x86-64-v3 haswell broadwell skylake alderlake raptorlake meteorlake arrowlake sierraforest \
         znver1 znver2 znver3",
    ),
    (
        InstructionSet::Avx512,
        "x86-64-v4 skylake-avx512 cascadelake icelake-client icelake-server tigerlake \
         sapphirerapids emeraldrapids graniterapids znver4 znver5",
    ),
    (
        InstructionSet::Neon,
        "cortex-a53 cortex-a55 cortex-a72 cortex-a76 cortex-a78 neoverse-n1 ampere1 apple-m1 \
         apple-m2 apple-m3",
    ),
    (
        InstructionSet::NarrowSve,
        "neoverse-n2 neoverse-v2 neoverse-v3 grace",
    ),
    (InstructionSet::WideSve, "neoverse-v1 a64fx"),
    (InstructionSet::Sme2, "apple-m4"),
];

impl Cpu {
    /// Every processor that inreg knows.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.into_iter().flat_map(|(instructions, names)| {
            names
                .split(' ')
                .map(move |name| Self { name, instructions })
        })
    }

    /// The processor with this [name](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|cpu| cpu.name == name)
    }

    /// Its name on the command line, such as `x86-64-v3`, `znver4` or `neoverse-n1`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The name to schedule for. A level of x86-64 is no one processor, and has none.
    pub(crate) fn tuning(self) -> Option<&'static str> {
        (Some(self.name) != self.instructions.level()).then_some(self.name)
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl InstructionSet {
    /// What every processor of an architecture has.
    pub(crate) fn baseline(architecture: &str) -> Self {
        match architecture {
            "aarch64" => Self::Neon,
            _ => Self::Sse2,
        }
    }

    pub(crate) fn architecture(self) -> &'static str {
        match self.level() {
            Some(_) => "x86_64",
            None => "aarch64",
        }
    }

    /// LLVM's name for a level of x86-64. Arm's extensions are features of a [`Target`] instead.
    pub(crate) fn level(self) -> Option<&'static str> {
        match self {
            Self::Sse2 => Some("x86-64"),
            Self::Sse4 => Some("x86-64-v2"),
            Self::Avx2 => Some("x86-64-v3"),
            Self::Avx512 => Some("x86-64-v4"),
            Self::Neon | Self::NarrowSve | Self::WideSve | Self::Sme2 => None,
        }
    }

    /// What code with vectors of a fixed length needs, for a user.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Sse2 => "x86-64, with SSE2",
            Self::Sse4 => "x86-64-v2, which has SSE4.2",
            Self::Avx2 => "x86-64-v3, which has AVX2 and FMA",
            Self::Avx512 => "x86-64-v4, which has AVX-512",
            Self::Neon | Self::NarrowSve | Self::WideSve | Self::Sme2 => "AArch64, with Neon",
        }
    }

    /// What kernels with vectors of a fixed length are tuned for.
    pub(crate) fn machine(self) -> Machine {
        match self {
            Self::Sse2 | Self::Sse4 => Machine::SSE2,
            Self::Avx2 => Machine::AVX2,
            Self::Avx512 => Machine::AVX512,
            Self::Neon | Self::NarrowSve | Self::WideSve | Self::Sme2 => Machine::NEON,
        }
    }

    pub(crate) fn has(self, target: Target) -> bool {
        match target {
            Target::Host => true,
            Target::Sve => matches!(self, Self::NarrowSve | Self::WideSve),
            _ => self == Self::Sme2,
        }
    }

    /// The target whose kernels suit it best.
    pub(crate) fn best_target(self) -> Target {
        match self {
            Self::WideSve => Target::Sve,
            Self::Sme2 => Target::Sme2,
            _ => Target::Host,
        }
    }

    /// Whether this machine, if it has the same architecture, can run code with vectors of a fixed
    /// length for it.
    pub(crate) fn is_here(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            match self {
                Self::Sse4 => has!("sse4.2" "popcnt" "cmpxchg16b"),
                Self::Avx2 => has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "movbe"),
                Self::Avx512 => has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
                _ => true,
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        true
    }
}

/// The target whose kernels suit this machine's processor best.
pub(crate) fn best_native_target() -> Target {
    if cfg!(not(target_arch = "aarch64")) {
        return Target::Host;
    }
    let sve_bytes = std::fs::read_to_string("/proc/sys/abi/sve_default_vector_length");
    let sve_bytes = sve_bytes.ok().and_then(|text| text.trim().parse().ok());
    best_target_among(processor_has, sve_bytes.unwrap_or(0))
}

fn best_target_among(has: impl Fn(&str) -> bool, sve_bytes: u32) -> Target {
    // Both of SME's targets assume its optional outer products of 64 bits.
    let has_wide_tiles = has("SME_F64F64") && has("SME_I16I64");
    if has_wide_tiles && has("SME2") {
        Target::Sme2
    } else if has_wide_tiles && has("SME") {
        Target::Sme
    } else if has("SVE") && sve_bytes > 16 {
        Target::Sve
    } else {
        Target::Host
    }
}

/// Whether this machine's processor has one of Arm's features, such as `SME2` for FEAT_SME2.
pub(crate) fn processor_has(feature: &str) -> bool {
    if cfg!(target_os = "macos") {
        let answer = std::process::Command::new("sysctl")
            .args(["-n", &format!("hw.optional.arm.FEAT_{feature}")])
            .output();
        return answer.is_ok_and(|answer| answer.stdout.starts_with(b"1"));
    }
    let word = feature.replace('_', "").to_lowercase();
    std::fs::read_to_string("/proc/cpuinfo")
        .is_ok_and(|features| features.split_whitespace().any(|it| it == word))
}

#[cfg(test)]
mod tests {
    use super::{Target, best_target_among};

    #[test]
    fn an_arm_machine_gets_its_widest_unit() {
        let best = |features: &str, sve_bytes| {
            best_target_among(|name| features.split(' ').any(|it| it == name), sve_bytes)
        };
        assert_eq!(best("", 0), Target::Host);
        assert_eq!(best("SVE", 16), Target::Host);
        assert_eq!(best("SVE", 32), Target::Sve);
        assert_eq!(best("SME SME_F64F64 SME_I16I64", 0), Target::Sme);
        assert_eq!(best("SVE SME SME2 SME_F64F64 SME_I16I64", 32), Target::Sme2);
        assert_eq!(best("SVE SME SME2", 16), Target::Host);
    }
}
