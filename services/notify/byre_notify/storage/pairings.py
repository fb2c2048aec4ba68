"""Codes that give a phone a farmer's token of its own. Each works once, and for minutes."""

import secrets
from collections.abc import Collection

from sqlalchemy import delete, func

from byre_notify.storage import tokens
from byre_notify.storage.context import Context
from byre_notify.storage.tables import PairingRow, TokenRow

LASTS_S = 600


def _drop_expired(context: Context) -> None:
    # Either way, so that putting the clock back does not prolong one.
    age_s = func.abs(PairingRow.created_s - context.now_s)
    context.session.execute(delete(PairingRow).where(age_s > LASTS_S))


def create(context: Context, barns: Collection[str]) -> str:
    """Only its hash is stored."""
    _drop_expired(context)
    code = secrets.token_urlsafe(24)
    context.session.add(
        PairingRow(digest=tokens.digest(code), barns=sorted(barns), created_s=context.now_s)
    )
    return code


def redeem(context: Context, code: str, name: str) -> tuple[TokenRow, str] | None:
    """None if the code is unknown, has been used or has expired."""
    _drop_expired(context)
    row = context.session.get(PairingRow, tokens.digest(code))
    if row is None:
        return None
    context.session.delete(row)
    return tokens.create(context.session, name, "farmer", row.barns, context.now_s)
