"""The relevancy ratio, its intervals, and diversity: counts in, figures out."""
