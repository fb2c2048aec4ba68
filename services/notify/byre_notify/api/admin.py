"""For administrators: webhook subscriptions, the delivery log, and tokens."""

from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from fastapi import APIRouter, HTTPException, Query
from pydantic import AfterValidator, Field
from sqlalchemy import select

from byre_notify.api.callers import Admin, Caller, not_found
from byre_notify.api.shapes import Body, Page
from byre_notify.storage import outbox, tokens
from byre_notify.storage.context import Context
from byre_notify.storage.database import new_id, new_secret
from byre_notify.storage.resources import Resource, utc
from byre_notify.storage.search import Line
from byre_notify.storage.tables import DeliveryRow, SubscriptionRow, TokenRow
from byre_shared.config.alerts import Kind, http_url
from byre_shared.config.base import Id
from byre_shared.config.names import Name
from byre_shared.errors import InputError

router = APIRouter(tags=["Administration"])

_MOST_SUBSCRIPTIONS = 1000
_Ids = Annotated[list[Id], Field(max_length=1000)]


class NewSubscription(Body):
    """An empty list means all that the token may see."""

    url: Annotated[str, Field(max_length=2000), AfterValidator(http_url)] = Field(
        examples=["https://herd.example/byre"]
    )
    barns: _Ids = Field([])
    pens: _Ids = Field([])
    kinds: list[Kind] = Field([], max_length=10, examples=[["heat", "camera"]])


class Subscription(Resource):
    id: str
    host: str = Field(examples=["https://herd.example"])
    """The rest of the address may be a secret, and is never shown."""
    barns: list[str]
    pens: list[str]
    kinds: list[str]
    created_at: datetime
    secret: str | None = None
    """Verifies the signatures. Shown once, when the subscription is made."""


class Delivery(Resource):
    id: str
    """The `webhook-id` header, the same at each attempt."""
    target: str
    """A subscription's id, or a recipient of the config."""
    barn: str | None
    type: str = Field(examples=["event.created"])
    state: Literal["pending", "sending", "delivered", "failed", "dropped"]
    planned_at: datetime
    attempts: int
    attempted_at: datetime | None
    next_attempt_at: datetime | None
    outcome: str | None = Field(examples=["HTTP 204"])
    payload: dict[str, Any]


class LogQuery(Body):
    cursor: int | None = Field(None, ge=0, lt=2**62)
    limit: int = Field(50, ge=1, le=200)


class NewToken(Body):
    name: Line = Field(examples=["Relief milker's phone"])
    role: tokens.AnyRole = "farmer"
    barns: _Ids = Field([])
    """Empty for all that the token making it may see."""


class TokenName(Body):
    name: Name = Field(examples=["Seán's phone"])


class Token(Resource):
    id: str
    name: str
    role: str
    barns: list[str]
    created_at: datetime
    revoked_at: datetime | None
    token: str | None = None
    """Shown once, when it is made."""


def _when(t_s: float | None) -> datetime | None:
    return None if t_s is None else utc(t_s)


def within_reach(caller: Caller, barns: list[str]) -> list[str]:
    barns = barns or list(caller.access.barns)
    if not caller.access.covers(barns):
        raise HTTPException(403, "barns: this token may not see all of them")
    return barns


def origin_of(url: str) -> str:
    """The part of an address that holds no secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _show_subscription(row: SubscriptionRow, secret: str | None = None) -> Subscription:
    routes = {"barns": row.barns, "pens": row.pens, "kinds": row.kinds}
    return Subscription(
        id=row.id, host=origin_of(row.url), created_at=utc(row.created_s), secret=secret, **routes
    )


def _subscription(caller: Caller, context: Context, subscription_id: str) -> SubscriptionRow:
    row = context.session.get(SubscriptionRow, subscription_id)
    if row is None or not caller.access.covers(row.barns):
        raise not_found("subscription")
    return row


def _show_delivery(row: DeliveryRow) -> Delivery:
    times = {
        "planned_at": utc(row.planned_s),
        "attempted_at": _when(row.attempted_s),
        "next_attempt_at": _when(row.due_s),
    }
    same = {name: getattr(row, name) for name in Delivery.model_fields if name not in times}
    return Delivery.model_validate(same | times)


def _log(context: Context, query: LogQuery, *conditions: Any) -> Page[Delivery]:
    found = select(DeliveryRow).where(*conditions, DeliveryRow.seq < (query.cursor or 2**62))
    rows = context.session.scalars(
        found.order_by(DeliveryRow.seq.desc()).limit(query.limit + 1)
    ).all()
    cursor = str(rows[-2].seq) if len(rows) > query.limit else None
    return Page(items=[_show_delivery(row) for row in rows[: query.limit]], next_cursor=cursor)


@router.get("/subscriptions")
def list_subscriptions(caller: Admin) -> Page[Subscription]:
    with caller.read() as context:
        rows = [row for row in context.subscriptions if caller.access.covers(row.barns)]
    return Page(items=[_show_subscription(row) for row in rows])


@router.post("/subscriptions", status_code=201)
def subscribe(caller: Admin, new: NewSubscription) -> Subscription:
    barns = within_reach(caller, new.barns)
    with caller.site.write() as context:
        if len(context.subscriptions) >= _MOST_SUBSCRIPTIONS:
            raise InputError(f"there are {_MOST_SUBSCRIPTIONS} subscriptions, which is the limit")
        row = SubscriptionRow(**new.model_dump() | {"barns": barns})
        row.id, row.secret, row.created_s = new_id("sub"), new_secret(), context.now_s
        context.session.add(row)
    return _show_subscription(row, row.secret)


@router.delete("/subscriptions/{subscription_id}", status_code=204)
def unsubscribe(caller: Admin, subscription_id: Id) -> None:
    with caller.site.write() as context:
        context.session.delete(_subscription(caller, context, subscription_id))


@router.post("/subscriptions/{subscription_id}/test", status_code=202)
def send_test(caller: Admin, subscription_id: Id) -> Delivery:
    """Sends a `subscription.test`. The delivery log shows how it went."""
    with caller.site.write() as context:
        target = _subscription(caller, context, subscription_id).id
        payload = outbox.envelope(context, "subscription.test", {"subscription_id": target})
        row = outbox.post(context, target, None, payload)
    return _show_delivery(row)


@router.get("/subscriptions/{subscription_id}/deliveries")
def list_subscription_deliveries(
    caller: Admin, subscription_id: Id, query: Annotated[LogQuery, Query()]
) -> Page[Delivery]:
    with caller.read() as context:
        target = _subscription(caller, context, subscription_id).id
        return _log(context, query, DeliveryRow.target == target)


@router.get("/deliveries")
def list_deliveries(caller: Admin, query: Annotated[LogQuery, Query()]) -> Page[Delivery]:
    """To all subscriptions and recipients, newest first."""
    barns = caller.access.barns
    with caller.read() as context:
        return _log(context, query, *([DeliveryRow.barn.in_(barns)] if barns else []))


@router.post("/deliveries/{delivery_id}/redeliver", status_code=202)
def redeliver(caller: Admin, delivery_id: Id) -> Delivery:
    """Sends it again now, with the same id."""
    with caller.site.write() as context:
        row = context.session.scalar(select(DeliveryRow).filter_by(id=delivery_id))
        if row is None or (row.barn is not None and not caller.access.sees(row.barn)):
            raise not_found("delivery")
        if row.barn is None and caller.access.barns:
            _subscription(caller, context, row.target)
        if row.state != "sending":
            row.state, row.planned_s, row.due_s = "pending", context.now_s, context.now_s
    return _show_delivery(row)


def show_token(row: TokenRow, token: str | None = None) -> Token:
    times = {"created_at": utc(row.created_s), "revoked_at": _when(row.revoked_s)}
    named = {"id": row.id, "name": row.name, "role": row.role, "barns": row.barns, "token": token}
    return Token.model_validate(named | times)


@router.get("/tokens")
def list_tokens(caller: Admin) -> Page[Token]:
    with caller.read() as context:
        rows = context.session.scalars(select(TokenRow).order_by(TokenRow.created_s))
        return Page(items=[show_token(row) for row in rows if caller.access.covers(row.barns)])


@router.post("/tokens", status_code=201)
def create_token(caller: Admin, new: NewToken) -> Token:
    barns = within_reach(caller, new.barns)
    with caller.site.write() as context:
        if new.role == "relay" and (unknown := set(barns).difference(context.barns)):
            raise InputError(f"barns: no barn is called {min(unknown)}; add it to the config first")
        return show_token(*tokens.create(context.session, new.name, new.role, barns, context.now_s))


def _token(caller: Caller, context: Context, token_id: str) -> TokenRow:
    row = context.session.get(TokenRow, token_id)
    if row is None or not caller.access.covers(row.barns):
        raise not_found("token")
    return row


@router.patch("/tokens/{token_id}")
def rename_token(caller: Admin, token_id: Id, change: TokenName) -> Token:
    with caller.site.write() as context:
        row = _token(caller, context, token_id)
        row.name = change.name
    return show_token(row)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(caller: Admin, token_id: Id) -> None:
    with caller.site.write() as context:
        row = _token(caller, context, token_id)
        row.revoked_s = row.revoked_s or context.now_s
