"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import shlex

import pytest
from support import ROOT, cli, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_console(block, options, folder):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line[2:], comments=True) if line.startswith("$ ") else [""]
        if words[0] in ("glcompute", "pytest"):
            tool, *arguments = words
            if tool == "glcompute":
                result = cli(*arguments, cwd=folder)
            else:
                result = python("-m", "pytest", *arguments, cwd=folder)
            assert result.returncode == ("fails" in options), f"{line}\n{result}"


@each_page
def test_examples_run(page, tmp_path):
    script = []
    for language, options, block in FENCE.findall(page.read_text()):
        if title := re.search(r'title="([^"]+)"', options):
            (tmp_path / title[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title[1]).write_text(block)
            script.append(f"open({title[1]!r}, 'w').write({block!r})")
        elif language == "python":
            script.append(block)
        elif language == "console":
            run_console(block, options, tmp_path)
    (tmp_path / "examples_of_the_page.py").write_text("\n".join(script))
    result = python("examples_of_the_page.py", cwd=tmp_path)
    assert result.returncode == 0, result.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
