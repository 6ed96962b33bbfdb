"""Finds and hashes the source files of packages. A package here is any top-level module, even a single file."""

import ast
import contextlib
import hashlib
import importlib.machinery
import importlib.util
import site
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

DTCORE = ("dtcore", "dtcore_plugins")
_SUFFIXES = (*importlib.machinery.SOURCE_SUFFIXES, *importlib.machinery.EXTENSION_SUFFIXES)


def package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def is_library(package: str) -> bool:
    """Whether it is part of Python or of dtcore, or is installed. Any other is the user's own."""
    if package in sys.stdlib_module_names or package in DTCORE:
        return True
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    return any(place.is_relative_to(folder) for place in places(package) for folder in installed)


def places(package: str) -> list[Path]:
    """Its folders or its one file, found without importing it. A script and a notebook have none."""
    if package in sys.stdlib_module_names or package == "__main__":
        return []
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:  # a module made at run time
        return []
    if spec is None:
        return []
    return list(map(Path, spec.submodule_search_locations or filter(None, [spec.origin])))


def with_their_imports(packages: Iterable[str]) -> list[str]:
    """These packages, and those that the user's own among them import, directly or not."""
    found = list(packages)
    for package in found:
        for file in () if is_library(package) else _files(places(package)):
            found += _imported_by(file).difference(found)
    return sorted(found)


def hash_sources(package: str) -> str:
    whole = hashlib.sha256()
    for path in _files(places(package)):
        with path.open("rb") as file:
            whole.update(path.name.encode(errors="replace") + hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            inside = sorted(path.iterdir())
            yield from _files(one for one in inside if one.is_file() or (one / "__init__.py").is_file())
        elif path.name.endswith(_SUFFIXES) and path.is_file():
            yield path


def _imported_by(file: Path) -> set[str]:
    modules = []
    with contextlib.suppress(SyntaxError, ValueError):  # compiled, or too broken to import anything
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.append(node.module)
    return set(map(package_of, modules))
