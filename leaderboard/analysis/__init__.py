"""What many systems show together, and what an organiser publishes at the end: the report, and the outputs."""
