"""Every setting. The field `job_seconds` is read from the environment variable LEADERBOARD_JOB_SECONDS.

This is a dataclass and not pydantic-settings, whose import would add a fifth of a second to every command.
"""

import os
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin

from leaderboard.errors import Invalid

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class Settings:
    # Where commands find the site.
    data: str = ""
    url: str = ""
    token: str = ""
    database_url: str = ""
    broker_url: str = ""
    database_memory_mb: int = 256

    # The web server.
    secret_key: str = ""
    require_sign_in: bool = False
    trusted_proxy: str = ""
    proxy_count: int = 1
    sign_in_attempts: int = 10
    sign_ups_per_hour: int = 100
    uploads_per_team: int = 256
    log_level: Literal["info", "warning", "error"] = "info"
    public_url: str = ""
    install_from: str = ""

    # Notices.
    smtp_url: str = ""
    mail_from: str = ""
    webhook_url: str = ""

    # Signing in through an identity provider.
    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: str = ""
    oidc_name: str = ""
    oidc_admits_all: bool = False
    passwords: bool = True

    # Scoring.
    workers: int = max(2, min(os.cpu_count() or 1, 4))
    job_seconds: int = 600
    job_memory_mb: int = 4096
    slow_job_seconds: int = 7200
    slow_job_memory_mb: int = 16384
    lease_seconds: int = 30
    sweep_seconds: int = 5
    allow_scorers: bool = False
    scorer_seconds: int = 30

    # Users' SQL.
    sql_seconds: int = 10
    sql_memory_mb: int = 512
    sql_rows: int = 100_000

    # Files.
    max_upload_bytes: int = 512 * 2**20
    max_unpacked_bytes: int = 512 * 2**20
    max_archive_members: int = 1000
    max_archive_depth: int = 3
    max_items: int = 20_000_000
    max_columns: int = 2000
    max_cells: int = 150_000_000
    max_document_bytes: int = 256 * 2**20
    max_document_values: int = 15_000_000
    max_output_chars: int = 1_000_000
    max_nesting: int = 32
    max_task_factor: int = 1


def variable(name: str) -> str:
    return f"LEADERBOARD_{name.upper()}"


def _parse(name: str, kind: Any, written: str) -> Any:
    if kind is bool:
        if (flag := _FLAGS.get(written.strip().lower())) is None:
            raise Invalid(f'{variable(name)} must be true or false, not "{written}"')
        return flag
    if kind is int:
        if not (written.strip().isdecimal() and int(written)):
            raise Invalid(f'{variable(name)} must be a whole number above 0, not "{written}"')
        return int(written)
    if get_origin(kind) is Literal:
        if written.lower() not in get_args(kind):
            raise Invalid(f'{variable(name)} is "{written}"; choose from {", ".join(get_args(kind))}')
        return written.lower()
    return written


def settings() -> Settings:
    """The settings in the environment now. A variable that is empty counts as unset."""
    given = ((field, os.environ.get(variable(field.name), "")) for field in fields(Settings))
    return Settings(**{field.name: _parse(field.name, field.type, text) for field, text in given if text.strip()})


def public_address(path: str) -> str:
    """A page's whole address, as the operator says that visitors reach the site. Empty if that is not set."""
    base = settings().public_url.strip().rstrip("/")
    return base and base + path
