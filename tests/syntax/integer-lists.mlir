// The ends of each type's range, and the spellings that the short path leaves to the long one.
// RUN: opt %s
"ext.op"() {
  signless = dense<[-128, 127, 255, 0, 007, 0x7F]> : tensor<6xi8>,
  signed = dense<[-32768, 32767]> : tensor<2xsi16>,
  unsigned = dense<[0, 65535]> : tensor<2xui16>,
  wide = dense<[-1, 9999999, -10000000, 9223372036854775807]> : tensor<4xi64>,
  bits = dense<[[true, false], [1, 0]]> : tensor<2x2xi1>,
  odd = dense<[-4, 3]> : tensor<2xi3>
} : () -> ()
