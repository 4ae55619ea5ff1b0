"""SRXLNet and the translators that it feeds: from parallel text to a trained model."""
