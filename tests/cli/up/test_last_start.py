"""Other commands find the config with which `byre up` last ran."""

from zipfile import ZipFile

from typer.testing import CliRunner

from byre_cli.commands.site import open_site
from byre_cli.main import app
from byre_cli.up import last_start


def test_a_backup_and_a_check_take_the_config_in_use_and_not_an_old_one(settings, tmp_path):
    with open_site(None, None, make=True):
        settings.config_path.write_text("barns: [{id: old}]")
    in_use, saved = tmp_path / "farm.yaml", tmp_path / "farm.zip"
    in_use.write_text("barns: [{id: new}]")
    last_start.record(settings.model_copy(update={"config": in_use}))
    assert f"{in_use} is sound" in CliRunner().invoke(app, ["check"]).output
    CliRunner().invoke(app, ["backup", str(saved)], catch_exceptions=False)
    with ZipFile(saved) as backup:
        assert backup.read("byre.yaml") == in_use.read_bytes()
