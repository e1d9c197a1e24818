//! The instruction sets that inreg generates code for.

/// An instruction set to compile for. All but the host are extensions of AArch64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The machine that inreg runs on. Scalable vectors have a `vscale` of 1.
    #[default]
    Host,
    /// The Scalable Vector Extension.
    Sve,
    /// The Scalable Matrix Extension, without SVE outside streaming mode.
    Sme,
    /// The same, with the instructions of SME2.
    Sme2,
}

impl Target {
    /// Every target.
    pub const ALL: &[Self] = &[Self::Host, Self::Sve, Self::Sme, Self::Sme2];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Sve => "sve",
            Self::Sme => "sme",
            Self::Sme2 => "sme2",
        }
    }

    /// The target with this [name](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.name() == name)
    }

    /// Whether it has streaming mode and the ZA array.
    pub fn has_sme(self) -> bool {
        matches!(self, Self::Sme | Self::Sme2)
    }

    /// The target triple that applies when none is given. The host has no fixed one.
    pub fn triple(self) -> Option<&'static str> {
        (self != Self::Host).then_some("aarch64-unknown-linux-gnu")
    }

    /// The features of LLVM that every function may use.
    pub fn features(self) -> &'static [&'static str] {
        match self {
            Self::Host => &[],
            Self::Sve => &["+sve"],
            Self::Sme => &["+sme", "+sme-f64f64", "+sme-i16i64"],
            Self::Sme2 => &["+sme", "+sme2", "+sme-f64f64", "+sme-i16i64"],
        }
    }
}
