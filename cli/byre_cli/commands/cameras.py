"""Why a camera or a config doesn't work."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byre_cli.commands.options import FpsOption, JsonOption, WeightsOption
from byre_cli.commands.site import DataDirOption, site_settings
from byre_shared.errors import InputError

if TYPE_CHECKING:
    from byre_ingest.probe import Report
    from byre_shared.config import Camera
    from byre_shared.vision.backbone import Backbone

app = typer.Typer()


@app.command()
def probe(
    source: Annotated[
        str, typer.Argument(help="An RTSP address, a file, or with --config a camera's id.")
    ],
    config: Annotated[Path | None, typer.Option(help="The byre.yaml with that camera.")] = None,
    username: Annotated[str | None, typer.Option(help="The camera's user.")] = None,
    password: Annotated[
        str | None, typer.Option(envvar="BYRE_CAMERA_PASSWORD", help="As it is, not encoded.")
    ] = None,
    certificate: Annotated[
        str | None, typer.Option(metavar="SHA256", help="The fingerprint of one to trust.")
    ] = None,
    fps: FpsOption = None,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try a camera or a file, and say what it sends or why it fails."""
    import msgspec
    from pydantic import SecretStr

    from byre.networks import optional_backbone
    from byre_shared.config.cameras import fingerprint
    from byre_shared.config.load import load_config
    from byre_shared.config.sources import camera_of

    if config:
        cameras = {
            name: camera
            for barn, camera in load_config(config).cameras()
            for name in (camera.id, f"{barn.id}/{camera.id}")
        }
        if source not in cameras or not cameras[source].url:
            known = ", ".join(name for name, c in cameras.items() if "/" in name and c.url)
            raise InputError(f"{config} has no such camera with a url; it has: {known or 'none'}")
        camera = cameras[source]
    else:
        camera = camera_of(SecretStr(source))
    try:
        given = {
            "username": username,
            "password": password and SecretStr(password),
            "certificate": certificate and fingerprint(certificate),
            "source_fps": fps,
        }
    except ValueError as error:
        raise InputError(f"--certificate: {error}") from None
    camera = camera.model_copy(update={key: value for key, value in given.items() if value})
    for report in _probe(camera, lambda: optional_backbone(weights)):
        typer.echo(msgspec.json.encode(report).decode() if as_json else _describe(report))


@app.command()
def check(
    config: Annotated[Path | None, typer.Argument(help="By default, the last `byre up`'s.")] = None,
    data_dir: DataDirOption = None,
    connect: Annotated[bool, typer.Option("--connect", help="Also try each camera.")] = False,
    without_secrets: Annotated[
        bool,
        typer.Option("--without-secrets", help="Pass over the values whose secrets are not here."),
    ] = False,
) -> None:
    """Read a byre.yaml, and name each mistake by its key and line."""
    from concurrent.futures import ThreadPoolExecutor

    from byre_notify.alerts.channels import check_channels
    from byre_shared.config.load import load

    config = config or site_settings(data_dir, None).config_path
    loaded, missing, document = load(config, may_lack=lambda _: without_secrets)
    for place, secret in missing.items():
        typer.echo(document.describe(place, f"not checked: {secret.why}"), err=True)
    check_channels(loaded.alerts)
    cameras = loaded.cameras()
    faults = []
    with ThreadPoolExecutor(8) as pool:
        # Files cost nothing to try, so they always are.
        trials = [
            pool.submit(_probe, camera)
            if camera.url
            and not barn.remote
            and not camera.missing_secret
            and (connect or "://" not in camera.url.get_secret_value())
            else None
            for barn, camera in cameras
        ]
        for (barn, camera), trial in zip(cameras, trials, strict=True):
            pens = ", ".join(pen.id for pen in camera.scene.pens) or "the whole picture"
            note = "" if camera.url else "; it has no url, so it is not watched"
            typer.echo(f"{barn.id}/{camera.id}: pens: {pens}{note}")
            try:
                _check_models(camera)
                for report in trial.result() if trial else []:
                    typer.echo(f"  {_describe(report)}")
            except InputError as error:
                faults.append(f"{barn.id}/{camera.id}: {error}")
    if faults:
        raise InputError("\n".join(faults))
    apart = ", apart from the values that were not checked" if missing else ""
    typer.echo(f"{config} is sound{apart}{'' if cameras else ', but names no camera'}.")


def _check_models(camera: Camera) -> None:
    if camera.analysis.model:
        from byre_classify.mounts.model import load_model

        if outdated := load_model(camera.analysis.model).outdated:
            typer.echo(outdated, err=True)
    if camera.tracking.finder:
        from byre_mhi.tracking.finder_model import FinderModel

        FinderModel.load(camera.tracking.finder)


def _probe(camera: Camera, backbone: Callable[[], Backbone | None] = lambda: None) -> list[Report]:
    from byre_ingest.probe import probe
    from byre_ingest.source import source_of

    urls = (url for url in (camera.url, camera.analysis_url) if url)
    return [probe(source_of(camera, url), camera, backbone) for url in urls]


def _describe(report: Report) -> str:
    every_s = report.keyframe_every_s
    keyframes = f"a keyframe every {every_s:g} s" if every_s else "few keyframes"
    summary = (
        f"{report.source} works: {report.codec}, {report.width}×{report.height}, "
        f"{report.fps:g} fps, {report.kbit_per_s} kbit/s, {keyframes}."
    )
    return "\n  ".join([summary, *report.advice])
