"""Keeping Byre running with nobody at the machine, and signing in to it then."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byre_cli.commands.options import MotionOnlyOption, WeightsOption
from byre_cli.commands.site import ConfigOption, DataDirOption
from byre_shared.errors import InputError

if TYPE_CHECKING:
    from byre_shared.settings import Settings

app = typer.Typer()


def _as_last_started(**options: object) -> Settings:
    from byre_cli.up import last_start
    from byre_shared.settings import load_settings

    given = {name: value for name, value in options.items() if value}
    return last_start.recall(load_settings().model_copy(update=given))


@app.command()
def autostart(
    remove: Annotated[
        bool, typer.Option("--remove", help="Stop Byre, and no longer start it. Its data stays.")
    ] = False,
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the systemd unit, and change nothing.")
    ] = False,
    config: ConfigOption = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="As for `byre up`.")] = None,
    host: Annotated[str | None, typer.Option(help="As for `byre up`.")] = None,
    data_dir: DataDirOption = None,
    motion_only: MotionOnlyOption = False,
    weights: WeightsOption = None,
) -> None:
    """Start Byre now and at every boot, with the options that `byre up` last had."""
    from byre_cli.up import last_start
    from byre_cli.up.service_environment import variables_for
    from byre_cli.up.systemd import UNIT, Service
    from byre_shared.config.load import load

    service = Service.of_this_user()
    if remove and not only_print:
        if not service.unit_path.exists():
            raise InputError(f"there is no {service.unit_path}, so there is nothing to remove")
        service.remove()
        typer.echo("Byre has stopped, and no longer starts by itself. Its data is kept.")
        return
    settings = _as_last_started(
        config=config,
        port=port,
        host=host,
        data_dir=data_dir,
        motion_only=motion_only,
        weights=weights,
    )
    if only_print:
        typer.echo(service.unit_text(settings.data_dir.absolute()), nl=False)
        return
    if not last_start.is_known(settings):
        settings = _as_at_a_first_start(settings)
    if lacking := last_start.lacking(settings):
        raise InputError(f"`byre up` last ran with {', '.join(lacking)}. Set that here too")
    if settings.config or settings.config_path.exists():
        load(settings.config_path, may_lack=lambda _: False)  # the service gets only these secrets
    service.install(settings.data_dir.absolute(), variables_for(settings))
    scope = " ".join([*service.scope, ""])
    folder = f" --data-dir {shlex.quote(str(data_dir))}" if data_dir else ""
    typer.echo(
        "Byre now starts at every boot, and again if it fails. If `byre up` is running in a\n"
        "terminal, press Ctrl-C there, and the service takes over within 10 seconds.\n\n"
        f"  Data     {settings.data_dir.absolute()}\n"
        f"  Config   {settings.config_path.absolute()}\n"
        f"  Port     {settings.port}\n"
        f"  Sign in  byre link{folder}\n"
        f"  State    systemctl {scope}status {UNIT}\n"
        f"  Log      journalctl {scope}-u {UNIT}"
    )


def _as_at_a_first_start(settings: Settings) -> Settings:
    if "SUDO_USER" in os.environ and "data_dir" not in settings.model_fields_set:
        raise InputError(
            "with sudo, Byre would start with root's empty data folder. Run this without sudo"
        )
    if not settings.config and Path("byre.yaml").exists():
        return settings.model_copy(update={"config": Path("byre.yaml")})
    return settings


@app.command()
def link(
    network: Annotated[
        bool | None,
        typer.Option(help="Also open Byre to the farm's network, or close it.", show_default=False),
    ] = None,
    data_dir: DataDirOption = None,
) -> None:
    """Print the link that signs in to the web app as its administrator. Keep it private."""
    from byre_cli.up import last_start
    from byre_cli.up.sign_in import sign_in_links
    from byre_notify.storage import network as switch

    settings = _as_last_started(data_dir=data_dir)
    if "BYRE_API_TOKEN" in last_start.lacking(settings):
        raise InputError("Byre was started with a token in BYRE_API_TOKEN. Set that here too")
    if not (settings.api_token or (settings.data_dir / "api-token").exists()):
        raise InputError(
            f"{settings.data_dir} holds no token. Start `byre up`, or give its --data-dir"
        )
    if network is not None:
        switch.switch(settings, network)
    typer.echo("\n".join(sign_in_links(settings)))
