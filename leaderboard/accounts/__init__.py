"""Users, teams, tokens and secret links."""
