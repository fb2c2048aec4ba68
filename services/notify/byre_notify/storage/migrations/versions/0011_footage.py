"""What was imported from recordings is marked, and the imported time is kept."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("events", sa.Column("imported_s", sa.Double()))
    op.add_column("budgets", sa.Column("imported_s", sa.Double()))
    op.add_column(
        "heats", sa.Column("imported", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "footage",
        sa.Column("barn", sa.Text(), primary_key=True),
        sa.Column("pen", sa.Text(), primary_key=True),
        sa.Column("camera", sa.Text(), primary_key=True),
        sa.Column("start_s", sa.Double(), primary_key=True),
        sa.Column("end_s", sa.Double(), nullable=False),
    )
