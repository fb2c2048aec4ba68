"""Opening a site's database and store, for the commands on what notify keeps."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byre_shared.errors import InputError

if TYPE_CHECKING:
    from byre_notify.storage.site import Site
    from byre_shared.settings import Settings

DataDirOption = Annotated[Path | None, typer.Option(help="As given to `byre up`.")]
ConfigOption = Annotated[Path | None, typer.Option(help="By default, the last `byre up`'s.")]
BarnOption = Annotated[str | None, typer.Option(help="Only this barn.")]


def site_settings(data_dir: Path | None, config: Path | None) -> Settings:
    """With no config named, it is the one with which `byre up` last ran on that data folder."""
    from byre_cli.up import last_start
    from byre_shared.settings import load_settings

    given = {"data_dir": data_dir, "config": config}
    settings = load_settings().model_copy(update={k: v for k, v in given.items() if v})
    last = last_start.recall(settings).config
    return settings.model_copy(update={"config": last}) if last and last.exists() else settings


@contextmanager
def open_site(
    data_dir: Path | None, config: Path | None, *, make: bool = False, migrate: bool = True
) -> Iterator[Site]:
    from byre_notify.storage.site import DATABASE_OUTAGES, Site

    settings = site_settings(data_dir, config)
    if not (make or settings.database_url or (settings.data_dir / "byre.db").exists()):
        raise InputError(
            f"{settings.data_dir} holds no database; run `byre up`, or give --data-dir"
        )
    site = Site(settings)
    try:
        if migrate:
            site.database.migrate()
        yield site
    except DATABASE_OUTAGES as error:
        reason = str(getattr(error, "orig", "it is busy")).partition("\n")[0]
        raise InputError(f"cannot use the database: {reason}") from None
    finally:
        site.database.engine.dispose()
