"""The claimctl library: claims, corpora, the ONNX Runtime engine and Triton's model classes."""

__version__ = "0.1.0"
