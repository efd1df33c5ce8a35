"""Lease jobs, score them in separate processes, and record the outcomes."""
