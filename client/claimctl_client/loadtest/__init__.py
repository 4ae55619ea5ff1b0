"""Measuring a server under load: workload -> driver -> samples -> report -> SLO, or a sweep."""
