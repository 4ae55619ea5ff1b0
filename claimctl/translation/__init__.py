"""What running a translator needs: segmenters, vocabularies and beam search, without torch."""
