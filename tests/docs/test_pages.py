"""The manual's links lead somewhere, and it needs nothing but a clone."""

import functools
import itertools
import re
import urllib.parse
from collections import Counter

import pytest

from tests.support.manual import PAGES, README, tokens
from tests.support.models import ROOT

pytestmark = pytest.mark.host_only
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links(page):
    """The file and the anchor of each link or picture that stays in the project."""
    for part in (part for token in tokens(page) for part in token.children or ()):
        if target := part.attrGet("href") or part.attrGet("src"):
            url = urllib.parse.urlsplit(urllib.parse.unquote(target))
            if not url.scheme:
                yield (page.parent / (url.path or page.name)).resolve(), url.fragment


@functools.cache
def anchors(page):
    """As GitHub makes them from the headings."""
    titles = (title for opening, title in itertools.pairwise(tokens(page)) if opening.type == "heading_open")
    texts = ("".join(part.content for part in title.children).lower() for title in titles)
    counts = Counter(re.sub(r"[^\w\- ]", "", text).replace(" ", "-") for text in texts)
    return {f"{name}-{index}" if index else name for name, count in counts.items() for index in range(count)}


def broken_links(page, root):
    def is_whole(file, anchor):
        is_there = file.exists() and file.is_relative_to(root.resolve())
        return is_there and (not anchor or (file.is_file() and anchor in anchors(file)))

    return [f"{file.name}#{anchor}".rstrip("#") for file, anchor in links(page) if not is_whole(file, anchor)]


@each_page
def test_links_lead_to_files_and_headings(page):
    assert not broken_links(page, ROOT)


def test_broken_links_are_found(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "# It's `here`\n# Twice\n# Twice\n```\n# Code\n[a](in-code.md)\n```\n"
        "[a](#its-here) [b](page.md#twice-1) [c](#twice-2) [d](#code) ![e](gone.svg) [f](..)\n\n"
        "| A |\n|---|\n| [g](gone.md) |\n"
    )
    expected = ["page.md#twice-2", "page.md#code", "gone.svg", tmp_path.parent.name, "gone.md"]
    assert broken_links(page, tmp_path) == expected


def test_the_readme_lists_every_page():
    assert not {page.resolve() for page in PAGES if page != README} - {file for file, _ in links(README)}


@each_page
def test_only_the_page_for_developers_names_the_folder_of_trained_models(page):
    assert ("../shared" in page.read_text("utf-8")) == (page.name == "development.md")
