"""Notebooks that need no MyST, made from the build's own run of each chapter."""

import posixpath
import re
import zipfile
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
from bs4 import BeautifulSoup
from nbformat import NotebookNode

from book.tools import ROOT, address, notebook, notebooks
from book.tools.plain import Translator
from book.tools.public import Public

PACKAGE = "biasvar.zip"
WIDGET = "application/vnd.jupyter.widget-view+json"
STILL = re.compile(r'<img alt="[^"]*" src="data:image/png;base64,([^"]+)"')
CITATION = re.compile(r"^\(([\w-]+)\)=\n#+ .*\n+\[[^\n]*?\]\((https?://\S+)\)", flags=re.MULTILINE)
INSTALL = """# Install the book's package, if it is missing.
from importlib.util import find_spec

if not find_spec("biasvar"):
    %pip install --quiet {source}"""
INSTALL_FROM_DISK = f"""# Install the book's package, if it is missing.
from importlib.util import find_spec
from pathlib import Path

if not find_spec("biasvar"):
    if not Path("{PACKAGE}").exists():
        raise FileNotFoundError(
            "biasvar is not installed. Choose 'Download the package' on this notebook's page of "
            "the book, put {PACKAGE} beside this notebook, and run this cell again."
        )
    %pip install --quiet {PACKAGE}"""


def package_files() -> list[Path]:
    """Return what it takes to install the package, relative to ROOT."""
    inside = (path.relative_to(ROOT) for path in ROOT.glob("biasvar/**/*") if path.is_file())
    kept = (p for p in inside if not any(x.startswith((".", "__pycache__")) for x in p.parts))
    return [Path("pyproject.toml"), Path("LICENSE"), *sorted(kept)]


def relink(url: str, page: Path, site: str) -> str:
    """Send a citation to the work, and another link to the site or, failing that, next door."""
    parts = urlsplit(url)
    if parts.scheme:
        return url
    target = Path(posixpath.normpath(f"{page.parent}/{parts.path}")) if parts.path else page
    fragment = parts.fragment and f"#{parts.fragment}"
    if target.name == "references.md":
        works = dict(CITATION.findall((ROOT / target).read_text(encoding="utf-8")))
        if parts.fragment in works:
            return works[parts.fragment]
    if target in notebooks() and not site:
        return target.name
    return f"{site or '../'}{address(target)}{fragment}"


def store_pictures(cell: NotebookNode) -> None:
    """Keep the outputs that outlive a kernel, with a PNG for viewers that show no HTML."""
    if "remove-output" in cell.metadata.get("tags", []):
        cell.outputs = []
    cell.outputs = [output for output in cell.outputs if WIDGET not in output.get("data", {})]
    for output in cell.outputs:
        if still := STILL.search(output.get("data", {}).get("text/html", "")):
            output.data["image/png"] = still[1]


def translate(executed: NotebookNode, translator: Translator, install: str) -> NotebookNode:
    set_up = nbformat.v4.new_code_cell(install, id="install")
    cells, folded = [set_up, *executed.cells], []
    for cell in cells:
        cell.metadata.pop("user_expressions", None)
        cell.metadata["id"] = cell.id  # where Colab looks for it
        if cell.cell_type == "markdown":
            cell.source = translator.translate(cell.source)
            if cell.metadata.get("jp-MarkdownHeadingCollapsed"):
                folded.append(cell.id)
        elif cell.cell_type == "code":
            store_pictures(cell)
            if "hide-input" in cell.metadata.get("tags", []):  # Colab folds code under a title
                cell.source = re.sub(r"^# ", "# @title ", cell.source)
                cell.metadata["cellView"] = "form"
    metadata = notebook.METADATA | {"colab": {"collapsed_sections": folded}}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def write_notebooks(executed: Path, site: Path, public: Public | None) -> None:
    """Write ``notebooks/`` into a built site, from the notebooks that its build ran."""
    (folder := site / "notebooks").mkdir(exist_ok=True)
    install = INSTALL.format(source=public.package()) if public else INSTALL_FROM_DISK
    for page in notebooks():
        built = BeautifulSoup((site / address(page)).read_text(encoding="utf-8"), "html.parser")
        links = partial(relink, page=page, site=public.site if public else "")
        try:
            portable = translate(notebook.read(executed / page), Translator(built, links), install)
        except ValueError as error:
            raise ValueError(f"{page}: {error}") from None
        nbformat.write(portable, folder / page.name)
    with zipfile.ZipFile(folder / PACKAGE, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in package_files():
            archive.write(ROOT / path, f"biasvar/{path.as_posix()}")
