"""The layers. All shapes are static, so a step is one CUDA graph or one ONNX graph."""
