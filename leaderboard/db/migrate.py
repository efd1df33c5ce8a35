"""Bring a database to this release's schema."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from leaderboard.errors import Conflict


def folder() -> Path:
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "_migrations"
    return in_wheel if in_wheel.is_dir() else package.parent / "migrations"


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(folder()).replace("%", "%%"))
    return config


@cache
def _versions(scripts: Path) -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory(scripts).walk_revisions()]


def stored_version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def is_current(version: str | None, what: str = "database") -> bool:
    """Whether a database at this version needs no migration. One from a later release is refused."""
    versions = _versions(folder())
    if version is not None and version not in versions:
        raise Conflict(
            f"this {what} was written by a newer release (schema {version}) and was left untouched; "
            "upgrade eval-leaderboard to open it"
        )
    return version == versions[0]


def upgrade(connection: Connection, version: str = "head", **for_migrations: object) -> None:
    config = _config()
    config.attributes.update(connection=connection, **for_migrations)
    command.upgrade(config, version)
