"""Build the API reference from the docstrings, into the given directory or ``site``."""

import pkgutil
import sys
from pathlib import Path

import pdoc

import sktime_flare

if __name__ == "__main__":
    names = [module.name for module in pkgutil.iter_modules(sktime_flare.__path__)]
    public = [f"sktime_flare.{name}" for name in names if name[0] != "_" and name != "cli"]
    pdoc.render.configure(
        docformat="numpy", show_source=False, template_directory=Path(__file__).with_name("api")
    )
    pdoc.pdoc(*public, output_directory=Path(sys.argv[1] if sys.argv[1:] else "site"))
