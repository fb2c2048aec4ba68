"""The researcher's guide, with its own files and commands."""

import csv
import re
import shlex
from pathlib import Path

from markdown_it import MarkdownIt
from typer.testing import CliRunner

from byre_cli.main import app
from tests.recorders import record

GUIDE = Path(__file__).parents[3] / "docs/researcher/guide.md"


def test_the_guide_goes_from_recordings_to_scores(demo, siglip, backbone, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = []
    for block in (each for each in MarkdownIt().parse(GUIDE.read_text()) if each.type == "fence"):
        match block.info.split():
            case ["text"]:
                first, second = block.content.split()
                record(demo, tmp_path / first, 0, 6)
                record(demo, tmp_path / second, 6, 16)
            case ["csv", name]:
                Path(name).write_text(block.content)
            case _:
                program, *words = shlex.split(block.content.replace("\\\n", ""))
                done = CliRunner().invoke(
                    app, words, catch_exceptions=False, env={"COLUMNS": "200"}
                )
                assert (program, done.exit_code) == ("byre", 0), done.output
                printed.append(done.stdout)

    with Path("results/heats.csv").open(encoding="utf-8-sig") as file:
        (heat,) = csv.DictReader(file)
    assert (heat["pen"], heat["local_time"][:18]) == ("north", "2026-01-05 02:00:0")
    assert "1 heat in the recordings" in Path("results/report.html").read_text()
    for scores in (printed[1], Path("results/scores.html").read_text()):
        assert re.search(r"Heats found\D+1 of 1", scores)
        assert re.search(r"False mounts\D+0", scores)
        assert "Drinking" in scores
