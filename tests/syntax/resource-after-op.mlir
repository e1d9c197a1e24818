// RUN: opt --split-input-file %s
// The brace of a resource section starts neither the attributes nor a region of the op before it.
memref.global @w : memref<2xi32> = dense_resource<w>
{-# dialect_resources: { builtin: { w: "0x040000000700000009000000" } } #-}
// -----
llvm.mlir.global external @g(dense_resource<w> : tensor<2xi32>) : !llvm.array<2 x i32>
{-# dialect_resources: { builtin: { w: "0x040000000700000009000000" } } #-}
// -----
fir.global @g(dense_resource<w> : tensor<2xi32>) : !fir.array<2xi32>
{-# dialect_resources: { builtin: { w: "0x040000000700000009000000" } } #-}
// -----
acme.global @g = dense_resource<w>
{-# dialect_resources: { builtin: { w: "0x040000000700000009000000" } } #-}
