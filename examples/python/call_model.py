"""Compiles a model for this machine, and calls it on numpy arrays."""

from pathlib import Path

import numpy

import inreg

model = inreg.load(Path(__file__).with_name("classifier.mlir"))
print(model.forward)

batch = numpy.arange(12, dtype="float32").reshape(3, 4)
print(model.forward(batch).tolist())
