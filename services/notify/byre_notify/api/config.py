"""The barns, cameras and recipients of `byre.yaml`, for an administrator to manage."""

from fastapi import APIRouter
from pydantic import Field

from byre_notify.api import config_barns, config_recipients
from byre_notify.api.callers import Admin
from byre_notify.api.config_barns import ConfiguredBarn
from byre_notify.api.config_recipients import ConfiguredRecipient
from byre_notify.storage.resources import Resource
from byre_shared.config.editing import why_read_only
from byre_shared.config.sources import local_barn

router = APIRouter()
router.include_router(config_barns.router)
router.include_router(config_recipients.router)


class Configuration(Resource):
    read_only: str | None
    """Why every change would be refused with 409. Null if changes can be saved."""
    timezone: str = Field(examples=["Europe/Dublin"])
    """The machine's own, which a new barn gets by default."""
    barns: list[ConfiguredBarn]
    recipients: list[ConfiguredRecipient]


@router.get("/config", tags=["Configuration"])
def get_config(caller: Admin) -> Configuration:
    """As it is in use, without its secrets, and as far as the token may see."""
    text = config_barns.config_text(caller)
    with caller.read() as context:
        return Configuration(
            read_only=why_read_only(caller.site.settings.config_path),
            timezone=local_barn().timezone,
            barns=[
                config_barns.show_barn(context.barns[barn], text) for barn in caller.barns(context)
            ],
            recipients=[
                config_recipients.show_recipient(context, each)
                for each in context.alerts.recipients
                if caller.access.covers(each.barns)
            ],
        )
