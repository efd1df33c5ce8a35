"""Keep the columns that each gold version was read from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("gold_versions", sa.Column("layout", sa.String, nullable=True))
