"""Identify classes and functions, so that an edit to their code invalidates the stored fits.

Library code is identified by its version. User code is identified by a hash of its source, and by
the variables that it refers to.
"""

import ast
import importlib.util
import inspect
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import xxhash

import sktime_flare

type FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@cache
def hash_package_source() -> str:
    """Hash this package's source, which can change while its version does not."""
    return _hash_files(Path(sktime_flare.__file__).parent.rglob("*.py"))


def get_library_version(module_name: str) -> str | None:
    """Return the name and version of the library that contains a module, or None for user code."""
    package_name = module_name.partition(".")[0]
    if package_name == "__main__":
        return None
    package = sys.modules.get(package_name)
    spec = None if package or not package_name else importlib.util.find_spec(package_name)
    file = getattr(package, "__file__", None) or getattr(spec, "origin", None)
    location = file or next(iter(getattr(package, "__path__", "")), "")  # a namespace package
    path = Path(location)
    is_installed = bool({"site-packages", "dist-packages"} & set(path.parts))
    if is_installed or package_name in sys.stdlib_module_names or package is sktime_flare:
        return f"{package_name} {getattr(package, '__version__', '')}".strip()
    return None


def describe_definition(definition: type | FunctionType) -> Any:
    """Return the parts of a user's class or function that only a new definition changes."""
    if isinstance(definition, type):
        return definition.__bases__
    code = definition.__code__
    package = definition.__globals__.get("__package__")
    node = _find_function_node(code)
    body: Any
    if node is None:
        # Without source, any name in the code could be that of an imported module.
        body, imports = _describe_code_object(code), _list_names(code)
    else:
        body, imports = ast.dump(node), list(_iter_imports(node))
    return {
        "body": body,
        "imports": _hash_user_modules(imports, package),
        "defaults": [definition.__defaults__, definition.__kwdefaults__],
    }


def collect_variables(definition: type | FunctionType) -> dict[str, Any]:
    """Return the attributes, globals and closure variables of user code, by qualified name."""
    scope = f"{definition.__module__}.{definition.__qualname__}"
    if isinstance(definition, type):
        return {f"{scope}.{name}": member for name, member in _iter_class_members(definition)}

    variables = {f"{scope}.{name}": value for name, value in vars(definition).items()}
    code = definition.__code__
    referenced_names = _list_names(code)
    referenced = {
        f"{definition.__module__}.{name}": definition.__globals__[name]
        for name in referenced_names
        if name in definition.__globals__
    }
    for name, cell in zip(code.co_freevars, definition.__closure__ or (), strict=True):
        with suppress(ValueError):  # the cell is empty
            referenced[f"{scope}.<closure>.{name}"] = cell.cell_contents
    for name, value in referenced.items():
        variables |= _expand_module(name, value, referenced_names, visited=set())
    return variables


def _expand_module(
    name: str, value: Any, referenced_names: list[str], visited: set[str]
) -> dict[str, Any]:
    """Replace a library by its version, and a user's module by its ``referenced_names``."""
    if not isinstance(value, ModuleType):
        return {name: value}
    library_version = get_library_version(value.__name__)
    variables = {name: library_version or value.__name__}
    if library_version is None and value.__name__ not in visited:
        visited.add(value.__name__)
        for member_name in filter(vars(value).__contains__, referenced_names):
            member = vars(value)[member_name]
            qualified_name = f"{value.__name__}.{member_name}"
            variables |= _expand_module(qualified_name, member, referenced_names, visited)
    return variables


def _iter_class_members(cls: type) -> Iterator[tuple[str, Any]]:
    for name, member in vars(cls).items():
        # Python fills the annotation cache on first access; scikit-learn adds `set_*_request`.
        if name.startswith(("__annotat", "_abc_")) or name.endswith("_request"):
            continue
        if isinstance(member, staticmethod | classmethod):
            member = member.__func__
        elif isinstance(member, property):
            member = member.fget
        elif isinstance(member, cached_property):
            member = member.func
        if isinstance(member, FunctionType) or not name.startswith("__"):
            yield name, member


def _find_function_node(code: CodeType) -> FunctionNode | None:
    """Return the syntax tree that ``code`` was compiled from, or None if that is not certain.

    Code from ``exec`` has no source, and a file can be edited after it has been imported.
    """
    try:
        lines, _ = inspect.findsource(code)
        tree, code_objects = _compile_source("".join(lines))
    except OSError, SyntaxError:
        return None
    if code not in code_objects:
        return None
    candidates = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and _get_first_line_number(node) == code.co_firstlineno
    ]
    return candidates[0] if len(candidates) == 1 else None  # one line can have several lambdas


def _get_first_line_number(node: FunctionNode) -> int:
    """Return the line of the first decorator, or else of the definition."""
    decorators = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno


@lru_cache(maxsize=32)
def _compile_source(source: str) -> tuple[ast.Module, set[CodeType]]:
    with warnings.catch_warnings(action="ignore"):  # the import has shown any SyntaxWarning
        tree = ast.parse(source)
        return tree, set(_iter_code_objects(compile(tree, "<source>", "exec", dont_inherit=True)))


def _describe_code_object(code: CodeType) -> list[Any]:
    """Return the compiled code as opaque data, without its file name and line numbers."""
    constants = [
        _describe_code_object(constant) if isinstance(constant, CodeType) else constant
        for constant in code.co_consts
    ]
    bytecode = code.co_code + code.co_exceptiontable
    return [bytecode.hex(), code.co_names, code.co_varnames, code.co_freevars, constants]


def _iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_code_objects(constant)


def _list_names(code: CodeType) -> list[str]:
    """Return the global, attribute and module names in ``code`` and its nested functions."""
    return sorted({name for nested in _iter_code_objects(code) for name in nested.co_names})


def _iter_imports(function_node: FunctionNode) -> Iterator[str]:
    for node in ast.walk(function_node):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from [node.module] if node.module else (alias.name for alias in node.names)


def _hash_user_modules(module_names: list[str], package: str | None) -> dict[str, str]:
    """Hash the files of those ``module_names``, absolute or in ``package``, that are user code."""
    relative_names = [f"{package}.{name}" for name in module_names if package]
    hashes = {}
    for name in [*module_names, *relative_names]:
        with suppress(ImportError, ValueError, OSError):
            spec = None if get_library_version(name) else importlib.util.find_spec(name)
            if spec and spec.origin:
                path = Path(spec.origin)
                is_package = path.stem == "__init__"
                hashes[name] = _hash_files(path.parent.rglob("*.py") if is_package else [path])
    return hashes


def _hash_files(paths: Iterable[Path]) -> str:
    return xxhash.xxh3_128_hexdigest(b"".join(path.read_bytes() for path in sorted(paths)))
