"""Load a user's own function, named as FILE.py:NAME or by an entry point, or given from Python."""

import inspect
import marshal
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import sha256
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import require_local
from coarsen.core.terminal import shown


@dataclass(frozen=True)
class Plugin:
    """A user's function. A file's source travels with it, so workers need no copy."""

    name: str
    code: str
    """The SHA-256 of its source, by which a manifest knows that it was edited."""
    load: Callable[[], Callable[..., Any]] = field(compare=False)

    @cached_property
    def function(self) -> Callable[..., Any]:
        return self.load()

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plugin, (self.name, self.code, self.load)


def file_and_name(spec: object) -> tuple[str, str] | None:
    """Return the two halves of FILE.py:NAME, or None if `spec` has another form."""
    file, _, name = spec.rpartition(":") if isinstance(spec, str) else ("", "", "")
    return (file, name) if file.endswith(".py") else None


def find_plugin(spec: object, group: str) -> Plugin | None:
    """Return the function that `spec` names, or None if no entry point of `group` has the name."""
    if isinstance(spec, Plugin):
        return spec
    if callable(spec):
        name = getattr(spec, "__name__", type(spec).__name__)
        return Plugin(name, _hash_function(spec), _Given(spec))
    require_local(spec, "A scheme's or filter's file")
    if halves := file_and_name(spec):
        return _load_from_file(*halves)
    if str(spec).endswith(".py"):
        raise CoarsenError(f"{shown(str(spec))} names no function. Write FILE.py:NAME.")
    if str(spec) not in installed_names(group):
        return None
    load = _FromEntryPoint(group, str(spec))
    return Plugin(str(spec), _hash_package(load().__module__), load)


def installed_names(group: str) -> list[str]:
    return sorted(entry_points(group=group).names)


def describe_error(error: BaseException) -> str:
    """Describe on one line what a user's code raised."""
    return shown(f"{type(error).__name__}: {error}".removesuffix(": "))


@dataclass(frozen=True)
class _Given:
    function: Callable[..., Any]

    def __call__(self) -> Callable[..., Any]:
        return self.function


@dataclass(frozen=True)
class _FromSource:
    path: str
    source: bytes
    name: str

    def __call__(self) -> Callable[..., Any]:
        function: Any = getattr(_run_module(self.path, self.source), self.name, None)
        if not callable(function):
            raise CoarsenError(
                f"{shown(self.path)} has no function {self.name!r}. Check the name after the colon."
            )
        return function  # type: ignore[no-any-return]


@dataclass(frozen=True)
class _FromEntryPoint:
    group: str
    name: str

    def __call__(self) -> Callable[..., Any]:
        try:
            function: Callable[..., Any] = entry_points(group=self.group)[self.name].load()
        except Exception as error:
            raise CoarsenError(
                f"The entry point {self.name} of {self.group} cannot be loaded "
                f"({describe_error(error)}). Install its package again, also on every worker."
            ) from error
        return function


def _load_from_file(file: str, name: str) -> Plugin:
    try:
        source = Path(file).read_bytes()
    except OSError as error:
        raise CoarsenError(f"{shown(file)}: {error.strerror}. Check the path.") from error
    load = _FromSource(str(Path(file).absolute()), source, name)
    load()  # A fault shows here, and not in a worker.
    return Plugin(name, sha256(source).hexdigest(), load)


@lru_cache(maxsize=16)
def _run_module(path: str, source: bytes) -> ModuleType:
    """Run the source as a module.

    `import` would not do, since its cached bytecode can miss an edit made within one second.
    """
    module = ModuleType(f"coarsen_plugin_{sha256(path.encode() + source).hexdigest()[:16]}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # Dataclasses and pickle look their module up there.
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise CoarsenError(
            f"{shown(path)} cannot be loaded ({describe_error(error)}). Mend it."
        ) from error
    return module


def _hash_package(module: str) -> str:
    """Hash all the source of the package that holds a module, since it may call any of it."""
    top = sys.modules[module.partition(".")[0]]
    folders = map(Path, getattr(top, "__path__", ()))
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    digest = sha256()
    for file in files or [Path(inspect.getfile(top))]:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _hash_function(function: Callable[..., Any]) -> str:
    """Hash the file that defines a function or, in a notebook, its own source or bytecode."""
    defined = function if inspect.isroutine(function) else type(function)
    try:
        source = "".join(inspect.findsource(defined)[0]).encode()
    except (OSError, TypeError):
        source = marshal.dumps(getattr(defined, "__code__", repr(defined)))
    return sha256(source).hexdigest()
