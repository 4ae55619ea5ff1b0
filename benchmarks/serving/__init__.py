"""claimctl against its peers, with the same weights, threads and work."""
