//! The attributes of functions, calls and parameters.

use inreg_ir::{Attr, AttrKind, Op};

use super::super::{Writer, write_string};

/// Unit attributes of the dialect, and what LLVM calls them.
const FLAGS: [(&str, &str); 15] = [
    ("no_inline", "noinline"),
    ("always_inline", "alwaysinline"),
    ("inline_hint", "inlinehint"),
    ("no_unwind", "nounwind"),
    ("will_return", "willreturn"),
    ("optimize_none", "optnone"),
    ("convergent", "convergent"),
    ("arm_streaming", "\"aarch64_pstate_sm_enabled\""),
    ("arm_locally_streaming", "\"aarch64_pstate_sm_body\""),
    (
        "arm_streaming_compatible",
        "\"aarch64_pstate_sm_compatible\"",
    ),
    ("arm_new_za", "\"aarch64_new_za\""),
    ("arm_in_za", "\"aarch64_in_za\""),
    ("arm_out_za", "\"aarch64_out_za\""),
    ("arm_inout_za", "\"aarch64_inout_za\""),
    ("arm_preserves_za", "\"aarch64_preserves_za\""),
];

/// Attributes that hold a string or a truth value. LLVM has dashes in their names.
const SETTINGS: &str = "target_cpu tune_cpu prefer_vector_width reciprocal_estimates denormal_fp_math \
    denormal_fp_math_f32 fp_contract no_infs_fp_math no_nans_fp_math no_signed_zeros_fp_math instrument_function_entry \
    instrument_function_exit";

/// What `passthrough` may name that is a keyword in LLVM IR, and not a string.
const KEYWORDS: &str = "alwaysinline builtin cold convergent disable_sanitizer_instrumentation fn_ret_thunk_extern hot \
    inlinehint jumptable minsize mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison \
    nodivergencesource noduplicate nofree noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone \
    noreturn nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug optforfuzzing optnone \
    optsize presplitcoroutine returns_twice safestack sanitize_address sanitize_hwaddress sanitize_memory \
    sanitize_memtag sanitize_thread shadowcallstack skipprofile speculatable speculative_load_hardening ssp sspreq \
    sspstrong strictfp uwtable willreturn";

/// Keywords whose values `passthrough` holds in an encoding of LLVM's own. They only inform.
const ENCODED: &str = "allockind allocsize memory uwtable vscale_range nofpclass";

const PARAMETER_WORDS: &str = "align alignstack byref byval dead_on_unwind dereferenceable dereferenceable_or_null \
    elementtype immarg inalloca inreg nest noalias nocapture nofree nonnull noundef preallocated readnone readonly \
    returned signext sret writable writeonly zeroext";

fn is_among(word: &[u8], list: &str) -> bool {
    list.split(' ').any(|known| known.as_bytes() == word)
}

impl Writer<'_> {
    /// Writes the calling convention and the attributes of the result, each with a space after it.
    pub(super) fn convention_and_result(&mut self, op: Op) {
        match self.enum_case(op, "CConv") {
            0 => {}
            8 => self.put("fastcc "),
            number => self.put(format!("cc {number} ")),
        }
        self.parameter_attributes(self.array_attr(op, self.keys.res_attrs).first());
    }

    /// Writes those that LLVM has, each with a space after it.
    pub(super) fn parameter_attributes(&mut self, dict: Option<&Attr>) {
        let cx = self.cx;
        let mut entries = dict
            .and_then(|&dict| cx.as_entries(dict))
            .unwrap_or_default()
            .to_vec();
        entries.retain(|entry| {
            cx.bytes(entry.name)
                .strip_prefix(b"llvm.")
                .is_some_and(|word| is_among(word, PARAMETER_WORDS))
        });
        if !entries.is_empty() {
            self.attributes(cx.dict_attr(&mut entries), false);
        }
    }

    fn setting(&mut self, key: &[u8], value: Option<&[u8]>) {
        self.put(" ");
        write_string(self.out, key);
        if let Some(value) = value {
            self.put("=");
            write_string(self.out, value);
        }
    }

    /// Writes those of a function or a call, each after a space.
    pub(super) fn function_attributes(&mut self, op: Op) {
        let cx = self.cx;
        let mut attrs = self.body.attrs(op).to_vec();
        attrs.sort_by_key(|attr| cx.bytes(attr.name));
        for attr in attrs {
            let name = cx.bytes(attr.name);
            let value = attr.value;
            let list = |attr: Option<Attr>| {
                attr.and_then(|attr| cx.as_array(attr))
                    .unwrap_or_default()
                    .iter()
            };
            let number = |field| {
                cx.field(value, field)
                    .and_then(|number| cx.as_int(number))
                    .unwrap_or(0)
            };
            match name {
                b"passthrough" => list(Some(value)).for_each(|&entry| self.passed_through(entry)),
                b"target_features" => {
                    let features = Vec::from_iter(
                        list(cx.field(value, "features")).filter_map(|&each| cx.as_string(each)),
                    );
                    self.setting(b"target-features", Some(&features.join(&b',')));
                }
                b"frame_pointer" => self.setting(
                    b"frame-pointer",
                    inreg_dialects::llvm::case_name(cx, value).map(str::as_bytes),
                ),
                b"uwtable_kind" => {
                    self.put(["", " uwtable(sync)", " uwtable"][number("value") as usize])
                }
                b"vscale_range" => self.put(format!(
                    " vscale_range({},{})",
                    number("minRange"),
                    number("maxRange")
                )),
                _ if is_among(name, SETTINGS) => {
                    let text = cx.as_string(value).unwrap_or(if value == Attr::TRUE {
                        b"true"
                    } else {
                        b"false"
                    });
                    self.setting(
                        cx.show_name(attr.name).replace('_', "-").as_bytes(),
                        Some(text),
                    );
                }
                _ => {
                    if let Some((_, word)) = FLAGS.iter().find(|flag| flag.0.as_bytes() == name) {
                        self.put(" ");
                        self.put(word);
                    }
                }
            }
        }
    }

    /// Writes an entry of `passthrough`: a name, or a name and a value.
    fn passed_through(&mut self, entry: Attr) {
        let cx = self.cx;
        match cx.attr(entry) {
            AttrKind::String(word) if is_among(word, KEYWORDS) => self.put([b" ", word].concat()),
            AttrKind::String(key) => self.setting(key, None),
            AttrKind::Array(&[key, value]) => match (cx.as_string(key), cx.as_string(value)) {
                (Some(b"alignstack"), Some(bytes)) if bytes.iter().all(u8::is_ascii_digit) => {
                    self.put([b" alignstack(", bytes, b")"].concat());
                }
                (Some(key), value) if !is_among(key, ENCODED) => self.setting(key, value),
                _ => {}
            },
            _ => {}
        }
    }
}
