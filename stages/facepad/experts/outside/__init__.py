"""Methods that were trained elsewhere: a file of scores, or an ONNX model."""
