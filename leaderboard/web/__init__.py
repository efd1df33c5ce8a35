"""The Flask app: the JSON API and the pages."""

from leaderboard.web.app import create_app

__all__ = ["create_app"]
