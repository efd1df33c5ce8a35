"""Accept, check, withdraw and list submissions. Scoring is asked for by writing a job row."""
