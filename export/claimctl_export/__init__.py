"""Checkpoints in, a checked Triton repository of fused ONNX graphs out."""
