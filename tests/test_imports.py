"""Imports run in one direction, including lazy imports and those under TYPE_CHECKING."""

import ast
from graphlib import TopologicalSorter

from tests.support import ROOT

# A package may import only those before it.
PACKAGE_ORDER = """
exceptions _model_registry _utils _compat _base _migrations _reporting metrics model_selection
preprocessing augmentation features _networks classification extending datasets benchmarking
persistence forecasting cli __main__
""".split()  # noqa: SIM905
MODULE_PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("sktime_flare/**/*.py")
}


def find_imported_modules(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                names.add(submodule if submodule in MODULE_PATHS else node.module)
    return (names & MODULE_PATHS.keys()) - {"sktime_flare"}


IMPORTS = {name: find_imported_modules(path) for name, path in MODULE_PATHS.items()}


def get_package_rank(module_name):
    return PACKAGE_ORDER.index(module_name.split(".")[1])


def test_packages_import_only_earlier_packages():
    violations = [
        (importer, imported)
        for importer, imported_modules in IMPORTS.items()
        for imported in imported_modules
        if get_package_rank(imported) > get_package_rank(importer)
    ]
    assert violations == []


def test_modules_have_no_import_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == MODULE_PATHS.keys()


def test_sibling_subpackages_have_no_import_cycle():
    def get_subpackage(module_name):
        return ".".join(module_name.split(".")[:3])

    sorter = TopologicalSorter()
    for importer, imported_modules in IMPORTS.items():
        dependencies = set(map(get_subpackage, imported_modules)) - {get_subpackage(importer)}
        sorter.add(get_subpackage(importer), *dependencies)
    order = list(sorter.static_order())
    assert order.index("sktime_flare.datasets.flares") < order.index("sktime_flare.datasets.sharp")
