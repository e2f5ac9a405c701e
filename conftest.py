"""Find the built site, make nbval strict, and let continuous integration skip nothing."""

import os
from pathlib import Path

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from book.tools import KERNEL_ENVIRONMENT, SITE
from book.tools.checksums import checksums
from book.tools.notebook import expressions, stored_values

os.environ.update(KERNEL_ENVIRONMENT)
collect_ignore_glob = ["book/*.py", "coursework/*.ipynb"]
NOT_COMMITTED = ("text/html", "text/latex", "text/markdown", "image/svg+xml")


@pytest.fixture(scope="session")
def html():
    """The folder of the built site."""
    folder = Path(os.environ.get("BOOK_HTML", SITE))
    if not (folder / "index.html").exists():
        pytest.skip("The site is not built: run `make book`.")
    return folder


def prose_as_code(cell):
    """Return a code cell that displays a Markdown cell's {eval} values, as they were stored."""
    stored = stored_values(cell)
    outputs = [
        nbformat.v4.new_output("display_data", {"text/plain": stored.get(text, "(never stored)")})
        for text in expressions(cell)
    ]
    source = "\n".join(f"display(({text}))" for text in expressions(cell))
    return nbformat.v4.new_code_cell(source, outputs=outputs, execution_count=0)


class StrictCell(IPyNbCell):
    """Compare a figure's checksums too. Stored ones lie in metadata, which no reader sees."""

    def compare_outputs(self, test, ref):
        for output in (output for output in test if "data" in output):
            output["data"].update(checksums(output["data"].get("text/html", "")))
        for output in (output for output in ref if "checksums" in output.get("metadata", {})):
            output["data"]["checksums"] = output["metadata"]["checksums"]
        return super().compare_outputs(test, ref)


class StrictNotebook(IPyNbFile):
    """Compare every cell and every number in the prose, in one run, with no way to opt out."""

    def collect(self):
        self.skip_compare += NOT_COMMITTED
        self.nb = nbformat.read(self.path, as_version=4)
        for number, cell in enumerate(self.nb.cells):
            if cell.cell_type == "markdown" and expressions(cell):
                cell = prose_as_code(cell)
            elif cell.cell_type != "code":
                continue
            elif cell.source and cell.execution_count is None:  # nbval would compare nothing
                raise self.CollectError(f"Cell {number} was never executed. Run `make refresh`.")
            raises = "raises-exception" in cell.metadata.get("tags", [])
            options = {"check": True, "skip": False, "check_exception": raises}
            yield StrictCell.from_parent(
                self, name=f"Cell {number}", cell_num=number, cell=cell, options=options
            )


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(parent):
    return [
        StrictNotebook.from_parent(parent, path=found.path)
        if isinstance(found, IPyNbFile)
        else found
        for found in (yield)
    ]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("BIASVAR_REQUIRE_ALL") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"BIASVAR_REQUIRE_ALL is set, so nothing may skip. {report.longrepr[2]}"
    return report
