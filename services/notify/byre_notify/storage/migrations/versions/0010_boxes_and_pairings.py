"""The box in each remote barn, and the codes that sign phones in."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "boxes",
        sa.Column("barn", sa.Text(), primary_key=True),
        sa.Column("version", sa.Text()),
    )
    op.execute("INSERT INTO boxes (barn) SELECT DISTINCT barn FROM cameras WHERE status_s > 0")
    op.create_table(
        "pairings",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("barns", sa.JSON(), nullable=False),
        sa.Column("created_s", sa.Double(), nullable=False),
    )
