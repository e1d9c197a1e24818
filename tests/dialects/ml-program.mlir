// tests/peers/dialect-files checks that mlir-opt reads these as inreg does.
// ROUNDTRIP

module {
  ml_program.global private @weights(dense<1.000000e+00> : tensor<4xf32>) : tensor<4xf32>
  ml_program.global public mutable @state(#ml_program.extern : tensor<4xf32>) : tensor<4xf32>
  ml_program.func @step(%arg0: tensor<4xf32>) -> tensor<4xf32> {
    %weights = ml_program.global_load_const @weights : tensor<4xf32>
    %state = ml_program.global_load @state : tensor<4xf32>
    ml_program.global_store @state = %arg0 : tensor<4xf32>
    ml_program.return %state : tensor<4xf32>
  }
  ml_program.subgraph @graph() -> tensor<4xf32> {
    %result, %produceToken = ml_program.global_load_graph @state ordering(() -> !ml_program.token) : tensor<4xf32>
    %0 = ml_program.global_store_graph @state = %result ordering(%produceToken -> !ml_program.token) : tensor<4xf32>
    ml_program.output %result : tensor<4xf32>
  }
}
