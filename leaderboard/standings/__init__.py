"""Boards, ranks, comparisons, history and exports: all read from the facts, none writes."""
