"""Renders README.md and CONTRIBUTING.md from their notebooks, with links that work in the repository."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from nbdev.processors import FilterDefaults
from nbdev.serve_drv import main as process_notebook

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    shutil.rmtree(ROOT / "pictures", ignore_errors=True)
    for name, page in {"index": "README.md", "contributing": "CONTRIBUTING.md"}.items():
        with tempfile.TemporaryDirectory() as folder:
            notebook = Path(folder) / f"{name}.ipynb"
            process_notebook((ROOT / "nbs" / notebook.name, notebook, FilterDefaults))
            subprocess.run(["quarto", "render", notebook.name, "--to", "gfm", "--wrap", "none"], cwd=folder, check=True)
            text = next(Path(folder).glob("*.md")).read_text("utf-8")
            (picture,) = Path(folder).glob(f"{name}_files/*/*")
            (kept := ROOT / "pictures" / f"{name}{picture.suffix}").parent.mkdir(exist_ok=True)
            shutil.copy(picture, kept)
        text = text.replace(picture.relative_to(folder).as_posix(), f"pictures/{kept.name}").replace("data-fig-", "")
        (ROOT / page).write_text(re.sub(r"\]\((?=[\w/-]+\.ipynb)", "](nbs/", text), "utf-8")
