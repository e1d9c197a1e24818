// ERROR: expected 'dialect_resources' or 'external_resources', found 'other'
{-# other: {} #-}

// -----

// ERROR: a blob is "0x" and hex digits: its alignment in four bytes, then its data
{-# dialect_resources: {builtin: {blob: "0x0300000000"}} #-}

// -----

// ERROR: a blob is "0x" and hex digits: its alignment in four bytes, then its data
{-# dialect_resources: {builtin: {blob: "text"}} #-}

// -----

// ERROR: expected a string, 'true' or 'false', found '1'
{-# external_resources: {tool: {key: 1}} #-}

// -----

// ERROR: this is no value of type i8: it is out of range
"ext.op"() {a = 256 : i8} : () -> ()

// -----

// ERROR: this is no value of type ui8: it is out of range
"ext.op"() {a = -1 : ui8} : () -> ()

// -----

// ERROR: this is no value of type f32: a float needs a decimal point
"ext.op"() {a = 1 : f32} : () -> ()

// -----

// ERROR: this dictionary has 'a' twice
"ext.op"() {a, a} : () -> ()

// -----

// ERROR: an array holds i1, or integers or floats of whole bytes
"ext.op"() {a = array<i7: 1>} : () -> ()

// -----

// ERROR: these elements do not have the shape of tensor<3xi32>
"ext.op"() {a = dense<[1, 2]> : tensor<3xi32>} : () -> ()

// -----

// ERROR: this is no value of type i8: it is out of range
"ext.op"() {a = dense<[0, 256]> : tensor<2xi8>} : () -> ()

// -----

// ERROR: this is no value of type i8: it is out of range
"ext.op"() {a = dense<[0, -129]> : tensor<2xi8>} : () -> ()

// -----

// ERROR: this is no value of type si8: it is out of range
"ext.op"() {a = dense<[0, 128]> : tensor<2xsi8>} : () -> ()

// -----

// ERROR: this is no value of type ui32: it is out of range
"ext.op"() {a = dense<[0, -1]> : tensor<2xui32>} : () -> ()

// -----

// ERROR: this has another shape than the items before it
"ext.op"() {a = dense<[[1], 2]> : tensor<2x1xi32>} : () -> ()

// -----

// ERROR: this has another shape than the items before it
"ext.op"() {a = dense<[1, [2]]> : tensor<2x1xi32>} : () -> ()

// -----

// ERROR: expected a tensor, vector or memref of static shape
"ext.op"() {a = dense<1> : tensor<?xi32>} : () -> ()

// -----

// ERROR: the number of bytes does not suit the type
"ext.op"() {a = dense<"0x01"> : tensor<2xi32>} : () -> ()

// -----

// ERROR: an index lies outside the type's shape
"ext.op"() {a = sparse<[[2]], [1]> : tensor<2xi32>} : () -> ()

// -----

// ERROR: this is not affine: it multiplies or divides by a dimension
"ext.op"() {a = affine_map<(i, j) -> (i * j)>} : () -> ()

// -----

// ERROR: 'j' is not declared
"ext.op"() {a = affine_map<(i) -> (j)>} : () -> ()

// -----

// ERROR: expected '>=', '<=' or '==', found '0'
"ext.op"() {a = affine_set<(i) : (i > 0)>} : () -> ()

// -----

// ERROR: a vector has at most 64 dimensions, each of at least one element
"ext.op"() : () -> vector<0xf32>

// -----

// ERROR: a tensor cannot hold tensor<f32>
"ext.op"() : () -> tensor<2xtensor<f32>>

// -----

// ERROR: this layout is for a memref of rank 2
"ext.op"() : () -> memref<2xf32, strided<[1, 1]>>

// -----

// ERROR: an integer has at most 16777215 bits
"ext.op"() : () -> i16777216

// -----

// ERROR: this location's alias is never defined
"ext.op"() : () -> () loc(#missing)
