//! The length of scalable vectors.

use std::fmt;
use std::str::FromStr;

/// The bits in a scalable register. A run has one such length, which is that of streaming mode too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VectorLength {
    /// The base-2 logarithm of `vscale`.
    doublings: u8,
}

impl VectorLength {
    /// Every length that Arm allows, from 128 bits to 2,048.
    pub const ALL: [Self; 5] = [
        Self { doublings: 0 },
        Self { doublings: 1 },
        Self { doublings: 2 },
        Self { doublings: 3 },
        Self { doublings: 4 },
    ];

    /// The length of so many bits, if there is one.
    pub fn from_bits(bits: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|length| length.bits() == bits)
    }

    /// The number of bits.
    pub fn bits(self) -> u32 {
        128 << self.doublings
    }

    pub(crate) fn bytes(self) -> usize {
        16 << self.doublings
    }

    /// What the scalable dimensions of vectors are multiplied by.
    pub(crate) fn vscale(self) -> i64 {
        1 << self.doublings
    }

    /// Its position in [`ALL`](Self::ALL).
    pub(crate) fn index(self) -> usize {
        self.doublings.into()
    }
}

/// 256 bits, which is QEMU's default in streaming mode.
impl Default for VectorLength {
    fn default() -> Self {
        Self::ALL[1]
    }
}

impl FromStr for VectorLength {
    type Err = &'static str;

    fn from_str(bits: &str) -> Result<Self, Self::Err> {
        bits.parse()
            .ok()
            .and_then(Self::from_bits)
            .ok_or("expected 128, 256, 512, 1024 or 2048 bits")
    }
}

impl fmt::Display for VectorLength {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bits().fmt(f)
    }
}
