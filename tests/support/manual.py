"""The pages of the manual, and their Markdown as tokens."""

from markdown_it import MarkdownIt

from tests.support.models import ROOT

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))
