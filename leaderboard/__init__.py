"""A leaderboard for shared tasks."""
