# Functions for scripts that compile for SME and run under QEMU. They work in $scratch.

# emulate SVL VL, in bits
emulate() {
  "$QEMU" -cpu "max,sme_fa64=off,sme-default-vector-length=$(($1 / 8)),sve-default-vector-length=$(($2 / 8))" "$scratch/program"
}

# Compiles a file, and makes sure that no SVE instruction runs outside streaming mode.
compile() {
  "$INREG" compile "$@" --target sme --emit exe -o "$scratch/program" 2>"$scratch/warnings" ||
    { cat "$scratch/warnings" >&2 && false; }
  "$INREG" compile "$@" --target sme --emit asm -o "$scratch/program.s" 2>/dev/null
  "$INREG" compile "$@" --target sme --emit llvm-ir -o "$scratch/program.ll" 2>/dev/null
  if grep -E 'za[0-9hv]*\.[bhsdq]\[#' "$scratch/program.s"; then echo "a slice has no index register" && false; fi
  tests/tools/check-streaming "$scratch/program.ll" "$scratch/program.s"
}
