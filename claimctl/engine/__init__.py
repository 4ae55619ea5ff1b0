"""Generation and scoring on ONNX Runtime. Knows no transport."""
