"""Fails if artstyle/ is not what the notebooks export.

The export is made afresh in a temporary folder, so the check needs no git and finds a deleted notebook's module too.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def modules(root: Path) -> dict[str, str]:
    return {str(path.relative_to(root)): path.read_text("utf-8") for path in (root / "artstyle").rglob("*.py")}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        shutil.copytree(ROOT / "nbs", copy / "nbs")
        (copy / "artstyle").mkdir()
        for name in ("pyproject.toml", "artstyle/__init__.py"):  # the second holds the version
            shutil.copy(ROOT / name, copy / name)
        subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=copy, check=True)
        fresh, kept = modules(copy), modules(ROOT)
    stale = sorted(name for name in fresh.keys() | kept.keys() if fresh.get(name) != kept.get(name))
    for name in stale:
        print(f"{name}: " + ("differs from its notebook; run `make export`" if name in fresh else "has no notebook"))
    print(f"{len(fresh)} modules exported, {len(stale)} out of step")
    return bool(stale)


if __name__ == "__main__":
    sys.exit(main())
