"""Who is asking, what they may see, and how often they may ask."""

import threading
import time
from collections import OrderedDict
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import select

from byre_notify.storage import tokens
from byre_notify.storage.context import Context
from byre_notify.storage.site import Site
from byre_notify.storage.tables import ChangeRow, CowRow, EventRow, HeatRow
from byre_notify.storage.tokens import Access, Role
from byre_shared.config import Camera

REQUESTS_PER_S, BURST = 50, 500
_MOST_CALLERS = 10_000


class RateLimit:
    """A token bucket for each caller."""

    def __init__(self, per_s: float = REQUESTS_PER_S, burst: int = BURST) -> None:
        self._per_s, self._burst = per_s, burst
        self._full_at_s: OrderedDict[str, float] = OrderedDict()
        self._lock = threading.Lock()

    def count(self, caller: str) -> None:
        now_s = time.monotonic()
        with self._lock:
            full_at_s = max(self._full_at_s.get(caller, 0), now_s) + 1 / self._per_s
            if full_at_s - now_s > self._burst / self._per_s:
                detail = f"more than {self._per_s:g} requests a second"
                raise HTTPException(429, detail, {"Retry-After": "1"})
            self._full_at_s[caller] = full_at_s
            self._full_at_s.move_to_end(caller)
            if len(self._full_at_s) > _MOST_CALLERS:
                self._full_at_s.popitem(last=False)


def not_found(what: str) -> HTTPException:
    """Also for what belongs to another barn, which is not even known to exist."""
    return HTTPException(404, f"no such {what}")


def unauthorised(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def access_of(request: Request, token: str) -> Access | None:
    with site_of(request).database.read() as session:
        return tokens.look_up(session, token, request.app.state.first_token)


@dataclass(frozen=True)
class Caller:
    site: Site
    access: Access
    token: str
    base_url: str

    def require(self, role: Role) -> None:
        if not self.access.has_role(role):
            raise HTTPException(403, f"this needs a token with the role {role}")

    def require_whole_site(self) -> None:
        if self.access.barns:
            raise HTTPException(403, "this needs a token that is not limited to some barns")

    def read(self) -> AbstractContextManager[Context]:
        """Links in it lead to the address that the caller used."""
        return self.site.read(self.base_url)

    def find[Row: (EventRow, HeatRow, CowRow, ChangeRow)](
        self, context: Context, table: type[Row], row_id: str
    ) -> Row:
        for row in context.session.scalars(select(table).filter_by(id=row_id)):
            if self.access.sees(row.barn):
                return row
        raise not_found(table.__tablename__.removesuffix("s"))

    def barns(self, context: Context, only: str | None = None) -> list[str]:
        return [barn for barn in context.barns if self.access.sees(barn) and only in (None, barn)]

    def camera(self, barn: str, camera_id: str) -> Camera:
        for in_barn, camera in self.site.config.cameras():
            if (in_barn.id, camera.id) == (barn, camera_id) and self.access.sees(barn):
                return camera
        raise not_found("camera")


_bearer = HTTPBearer(auto_error=False, description="`BYRE_API_TOKEN`, or from `byre token create`")


def count_request(request: Request, access: Access | None) -> None:
    address = request.client.host if request.client else ""
    request.app.state.rate_limit.count(access.id if access else address)


def _maybe_caller(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Caller | None:
    access = access_of(request, given.credentials) if given else None
    count_request(request, access)
    if given is None:
        return None
    if access is None:
        raise unauthorised("this token is unknown, or has been revoked")
    return Caller(site_of(request), access, given.credentials, str(request.base_url))


MaybeCaller = Annotated[Caller | None, Depends(_maybe_caller)]


class _Needs:
    def __init__(self, role: Role) -> None:
        self._role = role

    async def __call__(self, caller: MaybeCaller) -> Caller:
        if caller is None:
            raise unauthorised("send a token, as in `Authorization: Bearer TOKEN`")
        caller.require(self._role)
        return caller


Viewer = Annotated[Caller, Depends(_Needs("viewer"))]
Farmer = Annotated[Caller, Depends(_Needs("farmer"))]
Admin = Annotated[Caller, Depends(_Needs("admin"))]
