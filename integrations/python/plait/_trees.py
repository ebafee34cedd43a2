"""How the flat arguments and results of a function nest. The file keeps this as JSON."""

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from plait._errors import ArgumentError

Path = Sequence[str | int]
#: None; the number of a result; or {"tuple" | "list" | "dict": [[key, node], ...]}.
Node = Any


@dataclasses.dataclass
class Tree:
    #: The names of the parameters that can be passed by position. "*rest" takes all that follow.
    parameters: list[str]
    #: For each flat argument, its parameter's name and the keys that lead from there.
    arguments: list[Path]
    results: Node

    @classmethod
    def from_json(cls, text: str) -> "Tree":
        fields = json.loads(text)
        return cls(fields["parameters"], fields["arguments"], fields["results"])

    def to_json(self) -> str:
        return json.dumps(vars(self), separators=(",", ":"))

    def argument_names(self) -> list[str]:
        return [name_of(path) for path in self.arguments]

    def result_names(self) -> list[str]:
        """A result that is known only by its position has none."""
        paths = _paths(self.results, ())
        return [
            name_of(path) if any(isinstance(key, str) for key in path) else "" for path in paths
        ]

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        given: dict[str, Any] = {}
        for position, name in enumerate(self.parameters[: len(args)]):
            given[name.lstrip("*")] = args[position:] if name[0] == "*" else args[position]
        if len(args) > len(self.parameters) and "*" not in "".join(self.parameters):
            raise ArgumentError(f"got {len(args)} arguments for ({', '.join(self.parameters)})")
        for name in given.keys() & kwargs.keys():
            raise ArgumentError(f"got the argument {name} twice")
        given |= kwargs
        leaves = [_follow(given, path) for path in self.arguments]
        for path in _unused(given, (), list(map(tuple, self.arguments))):
            raise ArgumentError(
                f"got {name_of(path)}, but the function was compiled for only "
                + ", ".join(self.argument_names())
            )
        return leaves

    def unflatten(self, results: Sequence[Any]) -> Any:
        return _build(self.results, results)


def children(value: Any) -> list[tuple[Any, Any]] | None:
    """Those of a mapping, a list or a tuple, by key, index or field."""
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, tuple | list):
        return list(zip(getattr(value, "_fields", range(len(value))), value))
    return None


def _unused(value: Any, path: Path, used: Sequence[Path]) -> Iterator[Path]:
    if value is None or path in used:
        return
    below = [other for other in used if other[: len(path)] == path]
    if (items := children(value)) is None and not below:
        yield path
    for key, child in items or ():
        yield from _unused(child, (*path, key), below)


def name_of(path: Path) -> str:
    return ".".join(map(str, path))


def _paths(node: Node, path: Path) -> Iterator[Path]:
    if isinstance(node, int):
        yield path
    elif node is not None:
        for key, child in next(iter(node.values())):
            yield from _paths(child, (*path, key))


def _follow(value: Any, path: Path) -> Any:
    try:
        for key in path:
            is_field = isinstance(key, str) and not isinstance(value, Mapping)
            value = getattr(value, str(key)) if is_field else value[key]
    except (LookupError, AttributeError, TypeError):
        raise ArgumentError(f"the argument {name_of(path)} is missing") from None
    return value


def _build(node: Node, results: Sequence[Any]) -> Any:
    if node is None or isinstance(node, int):
        return None if node is None else results[node]
    ((kind, children),) = node.items()
    items = {key: _build(child, results) for key, child in children}
    return items if kind == "dict" else (tuple if kind == "tuple" else list)(items.values())
