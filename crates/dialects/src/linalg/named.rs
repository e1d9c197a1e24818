//! The table of named ops: how each indexes its operands, and what it computes from their elements.
//!
//! Indexing is written `LOOPS: OPERAND...`, with a letter for each loop, the outermost first. Each
//! operand lists its subscripts, and the output comes last. `-` is a scalar. `[hi]` is
//! `h * stride + i * dilation`, with the op's first stride and dilation in the first bracket. A
//! loop that the output does not name is a reduction.

use inreg_ir::{AffineExpr, AffineKind, AffineOperator, Attr, Context, OpKind};

use super::formula::Formula::{
    self, Apply, Convert, Forward, Pool, Product, QuantizedProduct, Random,
};
use super::formula::Sign::{Signed, Unsigned};
use super::*;

/// A row of the table.
#[derive(Clone, Copy)]
pub(super) struct Named {
    /// Empty if it follows from the op's attributes or from the rank of its output.
    pub(super) indexing: &'static str,
    pub(super) formula: Formula,
}

pub(super) fn named(kind: OpKind) -> Option<Named> {
    let (indexing, formula) = match kind {
        FILL | TRANSPOSE | BROADCAST => ("", Forward),
        COPY => ("", Convert),
        ELEMENTWISE => ("", Formula::ByKind),
        EXP => ("", Apply("exp")),
        LOG => ("", Apply("log")),
        ABS => ("", Apply("abs")),
        CEIL => ("", Apply("ceil")),
        FLOOR => ("", Apply("floor")),
        NEGF => ("", Apply("negf")),
        RECIPROCAL => ("", Apply("reciprocal")),
        ROUND => ("", Apply("round")),
        SQRT => ("", Apply("sqrt")),
        RSQRT => ("", Apply("rsqrt")),
        SQUARE => ("", Apply("square")),
        TANH => ("", Apply("tanh")),
        ERF => ("", Apply("erf")),
        ADD => ("", Apply("add")),
        SUB => ("", Apply("sub")),
        MUL => ("", Apply("mul")),
        DIV => ("", Apply("div")),
        DIV_UNSIGNED => ("", Apply("div_unsigned")),
        MAX => ("", Apply("max_signed")),
        MIN => ("", Apply("min_signed")),
        POWF => ("", Apply("powf")),
        SELECT => ("", Apply("select")),
        FILL_RNG_2D => ("mn: - - - mn", Random),

        CONTRACT => ("", Product),
        DOT => ("k: k k -", Product),
        MATVEC => ("mk: mk k m", Product),
        VECMAT => ("nk: k kn n", Product),
        MATMUL => ("mnk: mk kn mn", Product),
        BATCH_MATVEC => ("bmk: bmk bk bm", Product),
        BATCH_VECMAT => ("bnk: bk bkn bn", Product),
        BATCH_MATMUL => ("bmnk: bmk bkn bmn", Product),
        BATCH_REDUCE_MATMUL => ("bmnk: bmk bkn mn", Product),
        MMT4D => ("MNKmnk: MKmk NKnk MNmn", Product),
        BATCH_MMT4D => ("bMNKmnk: bMKmk bNKnk bMNmn", Product),
        QUANTIZED_MATMUL => ("mnk: mk kn - - mn", QuantizedProduct),
        QUANTIZED_BATCH_MATMUL => ("bmnk: bmk bkn - - bmn", QuantizedProduct),

        CONV_1D => ("wk: [wk] k w", Product),
        CONV_2D => ("hwjk: [hj][wk] jk hw", Product),
        CONV_3D => ("dhwijk: [di][hj][wk] ijk dhw", Product),
        CONV_1D_NWC_WCF => ("nwfkc: n[wk]c kcf nwf", Product),
        CONV_1D_NCW_FCW => ("nfwck: nc[wk] fck nfw", Product),
        CONV_2D_NHWC_HWCF => ("nhwfjkc: n[hj][wk]c jkcf nhwf", Product),
        CONV_2D_NHWC_HWCF_Q => ("nhwfjkc: n[hj][wk]c jkcf - - nhwf", QuantizedProduct),
        CONV_2D_NHWC_FHWC => ("nhwfjkc: n[hj][wk]c fjkc nhwf", Product),
        CONV_2D_NHWC_FHWC_Q => ("nhwfjkc: n[hj][wk]c fjkc - - nhwf", QuantizedProduct),
        CONV_2D_NCHW_FCHW => ("nfhwcjk: nc[hj][wk] fcjk nfhw", Product),
        CONV_2D_NCHW_FCHW_Q => ("nfhwcjk: nc[hj][wk] fcjk - - nfhw", QuantizedProduct),
        CONV_2D_NGCHW_FGCHW => ("ngfhwcjk: ngc[hj][wk] fgcjk ngfhw", Product),
        CONV_2D_NGCHW_GFCHW => ("ngfhwcjk: ngc[hj][wk] gfcjk ngfhw", Product),
        CONV_2D_NGCHW_GFCHW_Q => ("ngfhwcjk: ngc[hj][wk] gfcjk - - ngfhw", QuantizedProduct),
        CONV_2D_NHWGC_GFHWC => ("nhwgfjkc: n[hj][wk]gc gfjkc nhwgf", Product),
        CONV_2D_NHWGC_GFHWC_Q => ("nhwgfjkc: n[hj][wk]gc gfjkc - - nhwgf", QuantizedProduct),
        CONV_3D_NDHWC_DHWCF => ("ndhwfijkc: n[di][hj][wk]c ijkcf ndhwf", Product),
        CONV_3D_NDHWC_DHWCF_Q => (
            "ndhwfijkc: n[di][hj][wk]c ijkcf - - ndhwf",
            QuantizedProduct,
        ),
        CONV_3D_NCDHW_FCDHW => ("nfdhwcijk: nc[di][hj][wk] fcijk nfdhw", Product),

        DEPTHWISE_CONV_1D_NWC_WC => ("nwck: n[wk]c kc nwc", Product),
        DEPTHWISE_CONV_1D_NCW_CW => ("nwck: nc[wk] ck ncw", Product),
        DEPTHWISE_CONV_1D_NWC_WCM => ("nwcmk: n[wk]c kcm nwcm", Product),
        DEPTHWISE_CONV_2D_NHWC_HWC => ("nhwcjk: n[hj][wk]c jkc nhwc", Product),
        DEPTHWISE_CONV_2D_NHWC_HWC_Q => ("nhwcjk: n[hj][wk]c jkc - - nhwc", QuantizedProduct),
        DEPTHWISE_CONV_2D_NCHW_CHW => ("nhwcjk: nc[hj][wk] cjk nchw", Product),
        DEPTHWISE_CONV_2D_NHWC_HWCM => ("nhwcmjk: n[hj][wk]c jkcm nhwcm", Product),
        DEPTHWISE_CONV_2D_NHWC_HWCM_Q => ("nhwcmjk: n[hj][wk]c jkcm - - nhwcm", QuantizedProduct),
        DEPTHWISE_CONV_3D_NDHWC_DHWC => ("ndhwijkc: n[di][hj][wk]c ijkc ndhwc", Product),
        DEPTHWISE_CONV_3D_NCDHW_CDHW => ("ndhwijkc: nc[di][hj][wk] cijk ncdhw", Product),
        DEPTHWISE_CONV_3D_NDHWC_DHWCM => ("ndhwmijkc: n[di][hj][wk]c ijkcm ndhwcm", Product),

        POOLING_NWC_SUM => (NWC, Pool("add", Signed)),
        POOLING_NWC_MAX => (NWC, Pool("max_signed", Signed)),
        POOLING_NWC_MIN => (NWC, Pool("min_signed", Signed)),
        POOLING_NWC_MAX_UNSIGNED => (NWC, Pool("max_unsigned", Unsigned)),
        POOLING_NWC_MIN_UNSIGNED => (NWC, Pool("min_unsigned", Unsigned)),
        POOLING_NCW_SUM => (NCW, Pool("add", Signed)),
        POOLING_NCW_MAX => (NCW, Pool("max_signed", Signed)),
        POOLING_NHWC_SUM => (NHWC, Pool("add", Signed)),
        POOLING_NHWC_MAX => (NHWC, Pool("max_signed", Signed)),
        POOLING_NHWC_MIN => (NHWC, Pool("min_signed", Signed)),
        POOLING_NHWC_MAX_UNSIGNED => (NHWC, Pool("max_unsigned", Unsigned)),
        POOLING_NHWC_MIN_UNSIGNED => (NHWC, Pool("min_unsigned", Unsigned)),
        POOLING_NCHW_SUM => (NCHW, Pool("add", Signed)),
        POOLING_NCHW_MAX => (NCHW, Pool("max_signed", Signed)),
        POOLING_NDHWC_SUM => (NDHWC, Pool("add", Signed)),
        POOLING_NDHWC_MAX => (NDHWC, Pool("max_signed", Signed)),
        POOLING_NDHWC_MIN => (NDHWC, Pool("min_signed", Signed)),
        _ => return None,
    };
    Some(Named { indexing, formula })
}

// The second input of a pooling gives only the size of the window.
const NWC: &str = "nwck: n[wk]c k nwc";
const NCW: &str = "ncwk: nc[wk] k ncw";
const NHWC: &str = "nhwcjk: n[hj][wk]c jk nhwc";
const NCHW: &str = "nchwjk: nc[hj][wk] jk nchw";
const NDHWC: &str = "ndhwcijk: n[di][hj][wk]c ijk ndhwc";

impl Named {
    /// How many strides and dilations the op has.
    pub(super) fn window_rank(self) -> usize {
        self.indexing.matches('[').count()
    }
}

/// The indexing map of each operand, from the notation of the table.
pub(super) fn maps(cx: &Context, indexing: &str, strides: &[i64], dilations: &[i64]) -> Vec<Attr> {
    let (loops, operands) = indexing
        .split_once(": ")
        .expect("the indexing starts with the loops");
    let counter = |letter: Option<char>| {
        let position = letter
            .and_then(|letter| loops.find(letter))
            .expect("each letter is a loop");
        cx.affine_expr(AffineKind::Dim(position as u32))
    };
    let binary = |operator, lhs, rhs| cx.affine_expr(AffineKind::Binary(operator, lhs, rhs));
    let scaled = |expr, by| {
        binary(
            AffineOperator::Mul,
            expr,
            cx.affine_expr(AffineKind::Constant(by)),
        )
    };
    let map = |operand: &str| {
        let mut letters = operand.chars();
        let mut subscripts = Vec::<AffineExpr>::new();
        let mut window = 0;
        while let Some(letter) = letters.next() {
            match letter {
                '-' | ']' => {}
                '[' => {
                    let [place, tap] =
                        [strides, dilations].map(|by| scaled(counter(letters.next()), by[window]));
                    subscripts.push(binary(AffineOperator::Add, place, tap));
                    window += 1;
                }
                _ => subscripts.push(counter(Some(letter))),
            }
        }
        cx.affine_map_attr(loops.len() as u32, 0, &subscripts)
    };
    operands.split(' ').map(map).collect()
}
