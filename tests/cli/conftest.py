import pytest
from support.commands import SAXPY


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, but for saxpy.comp."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "saxpy.comp").write_text(SAXPY)
    return tmp_path
