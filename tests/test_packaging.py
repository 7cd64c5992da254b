"""The wheel holds everything that the package reads at run time."""

import zipfile
from pathlib import Path

from hatchling.build import build_wheel

ROOT = Path(__file__).parent.parent


def test_the_wheel_is_typed_and_holds_the_templates(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}

    assert {"burnish/py.typed", "burnish/report/templates/report.html"} <= packed
    assert packed == {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "burnish").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
