// Every named op, with strides and dilations that all differ. CI compares the result with mlir-opt's.
// RUN: opt --linalg-generalize-named-ops %s

func.func @named(
    %f16_1: memref<?xf16>,
    %f16_2: memref<?x?xf16>,
    %f16_3: memref<?x?x?xf16>,
    %f16_4: memref<?x?x?x?xf16>,
    %f16_5: memref<?x?x?x?x?xf16>,
    %f32_0: memref<f32>,
    %f32_1: memref<?xf32>,
    %f32_2: memref<?x?xf32>,
    %f32_3: memref<?x?x?xf32>,
    %f32_4: memref<?x?x?x?xf32>,
    %f32_5: memref<?x?x?x?x?xf32>,
    %f32_6: memref<?x?x?x?x?x?xf32>,
    %f64: f64,
    %i1_2: memref<?x?xi1>,
    %i32: i32,
    %i32_2: memref<?x?xi32>,
    %i32_3: memref<?x?x?xi32>,
    %i32_4: memref<?x?x?x?xi32>,
    %i32_5: memref<?x?x?x?x?xi32>,
    %i8_1: memref<?xi8>,
    %i8_2: memref<?x?xi8>,
    %i8_3: memref<?x?x?xi8>,
    %i8_4: memref<?x?x?x?xi8>,
    %i8_5: memref<?x?x?x?x?xi8>) {
  linalg.copy ins(%i8_2 : memref<?x?xi8>) outs(%f32_2 : memref<?x?xf32>)
  linalg.exp ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.log ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.abs ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.ceil ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.floor ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.negf ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.reciprocal ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.round ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.sqrt ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.rsqrt ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.square ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.tanh ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.erf ins(%f32_2 : memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.add ins(%f32_2, %f32_2 : memref<?x?xf32>, memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.sub ins(%f32_2, %f32_2 : memref<?x?xf32>, memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.mul ins(%f32_2, %f32_2 : memref<?x?xf32>, memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.div ins(%f32_2, %f32_2 : memref<?x?xf32>, memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.div_unsigned ins(%i32_2, %i32_2 : memref<?x?xi32>, memref<?x?xi32>) outs(%i32_2 : memref<?x?xi32>)
  linalg.max ins(%f32_2, %f32_2 : memref<?x?xf32>, memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.min ins(%f32_2, %f32_2 : memref<?x?xf32>, memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.powf ins(%f32_2, %f32_2 : memref<?x?xf32>, memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.select ins(%i1_2, %f32_2, %f32_2 : memref<?x?xi1>, memref<?x?xf32>, memref<?x?xf32>) outs(%f32_2 : memref<?x?xf32>)
  linalg.fill_rng_2d ins(%f64, %f64, %i32 : f64, f64, i32) outs(%f32_2 : memref<?x?xf32>)
  linalg.dot ins(%f16_1, %f16_1 : memref<?xf16>, memref<?xf16>) outs(%f32_0 : memref<f32>)
  linalg.matvec ins(%f16_2, %f16_1 : memref<?x?xf16>, memref<?xf16>) outs(%f32_1 : memref<?xf32>)
  linalg.vecmat ins(%f16_1, %f16_2 : memref<?xf16>, memref<?x?xf16>) outs(%f32_1 : memref<?xf32>)
  linalg.matmul ins(%f16_2, %f16_2 : memref<?x?xf16>, memref<?x?xf16>) outs(%f32_2 : memref<?x?xf32>)
  linalg.batch_matvec ins(%f16_3, %f16_2 : memref<?x?x?xf16>, memref<?x?xf16>) outs(%f32_2 : memref<?x?xf32>)
  linalg.batch_vecmat ins(%f16_2, %f16_3 : memref<?x?xf16>, memref<?x?x?xf16>) outs(%f32_2 : memref<?x?xf32>)
  linalg.batch_matmul ins(%f16_3, %f16_3 : memref<?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.batch_reduce_matmul ins(%f16_3, %f16_3 : memref<?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_2 : memref<?x?xf32>)
  linalg.mmt4d ins(%f16_4, %f16_4 : memref<?x?x?x?xf16>, memref<?x?x?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.batch_mmt4d ins(%f16_5, %f16_5 : memref<?x?x?x?x?xf16>, memref<?x?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.quantized_matmul ins(%i8_2, %i8_2, %i32, %i32 : memref<?x?xi8>, memref<?x?xi8>, i32, i32) outs(%i32_2 : memref<?x?xi32>)
  linalg.quantized_batch_matmul ins(%i8_3, %i8_3, %i32, %i32 : memref<?x?x?xi8>, memref<?x?x?xi8>, i32, i32) outs(%i32_3 : memref<?x?x?xi32>)
  linalg.conv_1d ins(%f16_1, %f16_1 : memref<?xf16>, memref<?xf16>) outs(%f32_1 : memref<?xf32>)
  linalg.conv_2d ins(%f16_2, %f16_2 : memref<?x?xf16>, memref<?x?xf16>) outs(%f32_2 : memref<?x?xf32>)
  linalg.conv_3d ins(%f16_3, %f16_3 : memref<?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.conv_1d_nwc_wcf {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_3 : memref<?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.conv_1d_ncw_fcw {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_3 : memref<?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.conv_2d_nhwc_hwcf {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_4 : memref<?x?x?x?xf16>, memref<?x?x?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.conv_2d_nhwc_hwcf_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_4, %i8_4, %i32, %i32 : memref<?x?x?x?xi8>, memref<?x?x?x?xi8>, i32, i32) outs(%i32_4 : memref<?x?x?x?xi32>)
  linalg.conv_2d_nhwc_fhwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_4 : memref<?x?x?x?xf16>, memref<?x?x?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.conv_2d_nhwc_fhwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_4, %i8_4, %i32, %i32 : memref<?x?x?x?xi8>, memref<?x?x?x?xi8>, i32, i32) outs(%i32_4 : memref<?x?x?x?xi32>)
  linalg.conv_2d_nchw_fchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_4 : memref<?x?x?x?xf16>, memref<?x?x?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.conv_2d_nchw_fchw_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_4, %i8_4, %i32, %i32 : memref<?x?x?x?xi8>, memref<?x?x?x?xi8>, i32, i32) outs(%i32_4 : memref<?x?x?x?xi32>)
  linalg.conv_2d_ngchw_fgchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_5, %f16_5 : memref<?x?x?x?x?xf16>, memref<?x?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.conv_2d_ngchw_gfchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_5, %f16_5 : memref<?x?x?x?x?xf16>, memref<?x?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.conv_2d_ngchw_gfchw_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_5, %i8_5, %i32, %i32 : memref<?x?x?x?x?xi8>, memref<?x?x?x?x?xi8>, i32, i32) outs(%i32_5 : memref<?x?x?x?x?xi32>)
  linalg.conv_2d_nhwgc_gfhwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_5, %f16_5 : memref<?x?x?x?x?xf16>, memref<?x?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.conv_2d_nhwgc_gfhwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_5, %i8_5, %i32, %i32 : memref<?x?x?x?x?xi8>, memref<?x?x?x?x?xi8>, i32, i32) outs(%i32_5 : memref<?x?x?x?x?xi32>)
  linalg.conv_3d_ndhwc_dhwcf {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f16_5, %f16_5 : memref<?x?x?x?x?xf16>, memref<?x?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.conv_3d_ndhwc_dhwcf_q {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%i8_5, %i8_5, %i32, %i32 : memref<?x?x?x?x?xi8>, memref<?x?x?x?x?xi8>, i32, i32) outs(%i32_5 : memref<?x?x?x?x?xi32>)
  linalg.conv_3d_ncdhw_fcdhw {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f16_5, %f16_5 : memref<?x?x?x?x?xf16>, memref<?x?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.depthwise_conv_1d_nwc_wc {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_2 : memref<?x?x?xf16>, memref<?x?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.depthwise_conv_1d_ncw_cw {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_2 : memref<?x?x?xf16>, memref<?x?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.depthwise_conv_1d_nwc_wcm {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_3 : memref<?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_3 : memref<?x?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_4, %i8_3, %i32, %i32 : memref<?x?x?x?xi8>, memref<?x?x?xi8>, i32, i32) outs(%i32_4 : memref<?x?x?x?xi32>)
  linalg.depthwise_conv_2d_nchw_chw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_3 : memref<?x?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_4 : memref<?x?x?x?xf16>, memref<?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.depthwise_conv_2d_nhwc_hwcm_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_4, %i8_4, %i32, %i32 : memref<?x?x?x?xi8>, memref<?x?x?x?xi8>, i32, i32) outs(%i32_5 : memref<?x?x?x?x?xi32>)
  linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f16_5, %f16_4 : memref<?x?x?x?x?xf16>, memref<?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.depthwise_conv_3d_ncdhw_cdhw {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f16_5, %f16_4 : memref<?x?x?x?x?xf16>, memref<?x?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.depthwise_conv_3d_ndhwc_dhwcm {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f16_5, %f16_5 : memref<?x?x?x?x?xf16>, memref<?x?x?x?x?xf16>) outs(%f32_6 : memref<?x?x?x?x?x?xf32>)
  linalg.pooling_nwc_sum {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_1 : memref<?x?x?xf16>, memref<?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.pooling_nwc_max {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_1 : memref<?x?x?xf16>, memref<?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.pooling_nwc_min {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_1 : memref<?x?x?xf16>, memref<?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.pooling_nwc_max_unsigned {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%i8_3, %i8_1 : memref<?x?x?xi8>, memref<?xi8>) outs(%i32_3 : memref<?x?x?xi32>)
  linalg.pooling_nwc_min_unsigned {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%i8_3, %i8_1 : memref<?x?x?xi8>, memref<?xi8>) outs(%i32_3 : memref<?x?x?xi32>)
  linalg.pooling_ncw_sum {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_1 : memref<?x?x?xf16>, memref<?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.pooling_ncw_max {dilations = dense<5> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%f16_3, %f16_1 : memref<?x?x?xf16>, memref<?xf16>) outs(%f32_3 : memref<?x?x?xf32>)
  linalg.pooling_nhwc_sum {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_2 : memref<?x?x?x?xf16>, memref<?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.pooling_nhwc_max {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_2 : memref<?x?x?x?xf16>, memref<?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.pooling_nhwc_min {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_2 : memref<?x?x?x?xf16>, memref<?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.pooling_nhwc_max_unsigned {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_4, %i8_2 : memref<?x?x?x?xi8>, memref<?x?xi8>) outs(%i32_4 : memref<?x?x?x?xi32>)
  linalg.pooling_nhwc_min_unsigned {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%i8_4, %i8_2 : memref<?x?x?x?xi8>, memref<?x?xi8>) outs(%i32_4 : memref<?x?x?x?xi32>)
  linalg.pooling_nchw_sum {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_2 : memref<?x?x?x?xf16>, memref<?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.pooling_nchw_max {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>} ins(%f16_4, %f16_2 : memref<?x?x?x?xf16>, memref<?x?xf16>) outs(%f32_4 : memref<?x?x?x?xf32>)
  linalg.pooling_ndhwc_sum {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f16_5, %f16_3 : memref<?x?x?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.pooling_ndhwc_max {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f16_5, %f16_3 : memref<?x?x?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  linalg.pooling_ndhwc_min {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>} ins(%f16_5, %f16_3 : memref<?x?x?x?x?xf16>, memref<?x?x?xf16>) outs(%f32_5 : memref<?x?x?x?x?xf32>)
  return
}
