"""Fine-tuning on PyTorch: a corpus in, a checkpoint out."""
