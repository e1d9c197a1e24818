//! The attributes that say in which mode a function runs, and who owns ZA.

use inreg_dialects::llvm::FuncOp;
use inreg_dialects::llvm::attrs::VscaleRangeAttr;
use inreg_ir::{Attr, Body, Context, NamedAttr, Op};

/// How a function relates to streaming mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Its caller enters the mode.
    Streaming,
    /// It enters and leaves the mode itself.
    LocallyStreaming,
    /// It may be called in either mode, and returns in the same.
    Compatible,
}

/// How a function relates to ZA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZaUse {
    /// It turns ZA on for itself.
    New,
    /// It takes ZA from its caller.
    In,
    /// It gives ZA to its caller.
    Out,
    /// It does both.
    InOut,
    /// It may read its caller's ZA, and leaves it as it was.
    Preserves,
}

/// Something that a function states by an attribute without a value.
pub(crate) trait Property: Copy {
    /// The attribute's name in MLIR and in LLVM IR.
    fn names(self) -> (&'static str, &'static str);

    /// Whether a function with these attributes has it. A `func.func` may put `llvm.` before the
    /// name, and LLVM's name may be in `passthrough`.
    fn is_in(self, cx: &Context, attrs: &[NamedAttr]) -> bool {
        let (own, llvm) = self.names();
        attrs.iter().any(|attr| {
            let name = cx.bytes(attr.name);
            let name = name.strip_prefix(b"llvm.").unwrap_or(name);
            let passed = cx
                .as_array(attr.value)
                .filter(|_| name == FuncOp::PASSTHROUGH.as_bytes());
            let is_passed = |&word: &Attr| cx.as_string(word) == Some(llvm.as_bytes());
            name == own.as_bytes() || passed.unwrap_or_default().iter().any(is_passed)
        })
    }

    fn is_on(self, body: &Body<'_>, function: Op) -> bool {
        self.is_in(body.cx(), body.attrs(function))
    }

    fn give_to(self, body: &mut Body<'_>, function: Op) {
        if !self.is_on(body, function) {
            body.set_attr(function, body.cx().name(self.names().0), Some(Attr::UNIT));
        }
    }
}

impl Property for Mode {
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Streaming => (FuncOp::ARM_STREAMING, "aarch64_pstate_sm_enabled"),
            Self::LocallyStreaming => (FuncOp::ARM_LOCALLY_STREAMING, "aarch64_pstate_sm_body"),
            Self::Compatible => (
                FuncOp::ARM_STREAMING_COMPATIBLE,
                "aarch64_pstate_sm_compatible",
            ),
        }
    }
}

impl Property for ZaUse {
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::New => (FuncOp::ARM_NEW_ZA, "aarch64_new_za"),
            Self::In => (FuncOp::ARM_IN_ZA, "aarch64_in_za"),
            Self::Out => (FuncOp::ARM_OUT_ZA, "aarch64_out_za"),
            Self::InOut => (FuncOp::ARM_INOUT_ZA, "aarch64_inout_za"),
            Self::Preserves => (FuncOp::ARM_PRESERVES_ZA, "aarch64_preserves_za"),
        }
    }
}

/// The attribute that keeps a function out of streaming mode.
#[derive(Clone, Copy)]
pub(super) struct Ignore;

impl Ignore {
    pub(super) const NAME: &str = "enable_arm_streaming_ignore";
}

impl Property for Ignore {
    fn names(self) -> (&'static str, &'static str) {
        (Self::NAME, Self::NAME)
    }
}

const SHARED: [ZaUse; 4] = [ZaUse::In, ZaUse::Out, ZaUse::InOut, ZaUse::Preserves];

/// Whether a function with these attributes works in its caller's ZA.
pub(crate) fn shares_za(cx: &Context, attrs: &[NamedAttr]) -> bool {
    SHARED.iter().any(|za| za.is_in(cx, attrs))
}

/// Whether a function with these attributes has ZA, its own or its caller's.
pub(crate) fn has_za(cx: &Context, attrs: &[NamedAttr]) -> bool {
    ZaUse::New.is_in(cx, attrs) || shares_za(cx, attrs)
}

/// Whether the body of a function with these attributes is in streaming mode.
pub(crate) fn is_streaming(cx: &Context, attrs: &[NamedAttr]) -> bool {
    Mode::Streaming.is_in(cx, attrs) || Mode::LocallyStreaming.is_in(cx, attrs)
}

/// The name of an attribute by which a function expects its caller to set up streaming mode or ZA.
pub fn demand_on_caller(cx: &Context, attrs: &[NamedAttr]) -> Option<&'static str> {
    let streaming = Mode::Streaming
        .is_in(cx, attrs)
        .then(|| Mode::Streaming.names());
    let za = SHARED.into_iter().find(|za| za.is_in(cx, attrs));
    streaming.or(za.map(Property::names)).map(|(name, _)| name)
}

/// The `vscale` of an `llvm.func` that runs at only one vector length, as a tuned kernel may.
pub(super) fn only_vscale(body: &Body<'_>, function: Op) -> Option<i64> {
    let cx = body.cx();
    let range = VscaleRangeAttr::of(cx, FuncOp::new(body, function).vscale_range()?)?;
    let vscale = cx.as_int(range.min_range())?;
    (range.min_range() == range.max_range() && (1..=16).contains(&vscale)).then_some(vscale)
}

/// Adds to the features of LLVM that an `llvm.func` may use.
pub fn add_target_features(body: &mut Body<'_>, function: Op, added: &[&str]) {
    use inreg_dialects::llvm::attrs::TargetFeaturesAttr;
    let cx = body.cx();
    let own = FuncOp::new(body, function)
        .target_features()
        .and_then(|own| TargetFeaturesAttr::of(cx, own));
    let mut features = own.map_or(Vec::new(), |own| own.features().to_vec());
    for feature in added.iter().map(|feature| cx.name(feature).attr()) {
        if !features.contains(&feature) {
            features.push(feature);
        }
    }
    let features = TargetFeaturesAttr::build(cx, &features).build();
    body.set_attr(function, cx.name(FuncOp::TARGET_FEATURES), Some(features));
}
