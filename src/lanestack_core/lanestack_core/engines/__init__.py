"""What the networks share on their way to ONNX and TensorRT."""
