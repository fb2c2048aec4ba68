"""The manual's links lead somewhere, and the commands and source files that it shows exist."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt
from typer.core import TyperGroup
from typer.main import get_command

from byre_cli.commands.labels import EventsByDefault
from byre_cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BYRE = get_command(app)
MARKDOWN = MarkdownIt().enable("table")

#: `byre` where a shell would run it, and its words up to the end of that command.
INVOCATION = re.compile(
    r"(?:^\s*|\$ |\$\(|&& |-- |exec -T \w+ |docker run .* )byre ((?:(?! \| | # |[)>]).)*)",
    re.MULTILINE,
)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
SOURCE_PATH = re.compile(r"(?:cli|lab|library|services|shared|tests|scripts)/[\w/.]+")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens(page):
    for block in MARKDOWN.parse(page.read_text()):
        yield block
        yield from block.children or ()


def links(page):
    for token in tokens(page):
        if token.type in ("link_open", "image"):
            yield token.attrs.get("href") or token.attrs["src"]
        elif token.type in ("html_block", "html_inline"):
            yield from re.findall(r'(?:href|src)="([^"]*)"', token.content)


def anchors(page):
    """As GitHub makes them: a heading that comes again gets a number."""
    seen = Counter()
    for opening, heading in pairwise(MARKDOWN.parse(page.read_text())):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def broken_links(page):
    for link in links(page):
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = page.parent / parts.path if parts.path else page
        if not target.exists() or (parts.fragment and parts.fragment not in anchors(target)):
            yield link


def code(page):
    """Each code span and code block, with continued lines joined."""
    for token in tokens(page):
        if token.type in ("code_inline", "fence"):
            yield token.content.replace("\\\n", " ")


def options_of(command):
    return {
        "--help",
        *(name for each in command.params for name in each.opts + each.secondary_opts),
    }


def unknown_words(invocation):
    command = BYRE
    for word in invocation.split():
        if not isinstance(command, TyperGroup) or word in options_of(command):
            break
        if word in command.commands:
            command = command.commands[word]
        elif isinstance(command, EventsByDefault):
            command = command.commands["events"]
        else:
            return [word]
    return [option for option in OPTION.findall(invocation) if option not in options_of(command)]


def unknown_commands(page):
    for text in code(page):
        for invocation in INVOCATION.findall(text):
            for word in unknown_words(invocation):
                yield f"{word} in: byre {invocation.strip()}"


def all_options(command=BYRE):
    below = command.commands.values() if isinstance(command, TyperGroup) else ()
    return options_of(command).union(*map(all_options, below))


def unknown_lone_options(page):
    """A code span that starts with an option names no command, so any of Byre's may have it."""
    of_other_programs = {"--profile", "--server-side", "--user", "--web"}
    known = all_options() | of_other_programs
    for text in code(page):
        if (option := OPTION.match(text)) and option[0] not in known:
            yield option[0]


@each_page
def test_links_and_anchors_resolve(page):
    assert list(broken_links(page)) == []


@each_page
def test_commands_and_options_exist(page):
    assert [*unknown_commands(page), *unknown_lone_options(page)] == []


@each_page
def test_source_paths_exist(page):
    paths = (path for text in code(page) for path in text.split() if SOURCE_PATH.fullmatch(path))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page_of_the_manual():
    listed = {ROOT / urlsplit(link).path for link in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/**/*.md")) - listed == set()


def test_the_checks_find_mistakes(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `first` part\n\n"
        '[good](#the-first-part) [anchor](page.md#second) [file](gone.md) <img src="gone.webp">\n\n'
        "| A |\n| --- |\n| `byre token burn`, `--fast` and `--json` |\n\n"
        "```sh\n"
        "byre train labels.csv --out a.npz \\\n  --epochs 3\n"
        "kubectl exec notify -- byre backup - --no-clips --zip | gzip --best\n"
        "```\n"
    )
    assert list(broken_links(page)) == ["page.md#second", "gone.md", "gone.webp"]
    assert [fault.split()[0] for fault in unknown_commands(page)] == ["burn", "--epochs", "--zip"]
    assert list(unknown_lone_options(page)) == ["--fast"]
