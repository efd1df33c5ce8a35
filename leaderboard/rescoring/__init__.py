"""Changes that make old submissions owe new scores: new rules, new metrics and corrected gold."""
