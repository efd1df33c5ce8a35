"""Benchmarks: their definitions, rules, gold versions and recorded facts, and who may see what."""
