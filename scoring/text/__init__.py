"""Text as the metrics need it: tokens, n-grams, stems and synonyms."""
