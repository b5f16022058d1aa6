#!/usr/bin/env python3
"""Checks that imports in src/ go one way: no cycle of files, and no module uses one below it in LAYERS."""

import graphlib
import re
import sys
from pathlib import Path

Module = tuple[str, ...]
SOURCE = Path(__file__).resolve().parent.parent / "src"
LAYERS = "util labels split metrics picture perceptron features data config model experiment report cli".split()  # noqa: SIM905


def expand_use_tree(tree: str) -> list[Module]:
    """The paths in a use tree such as a::{b, c::{d, e}}."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = (group[1] + item.strip() for item in group[2].split(",") if item.strip())
        tree = tree[: group.start()] + ",".join(items) + tree[group.end() :]
    return [tuple(item.split(" as ")[0].strip().removesuffix("::self").split("::")) for item in tree.split(",")]


def read_modules() -> dict[Module, str]:
    modules = {}
    for path in SOURCE.rglob("*.rs"):
        parts = path.relative_to(SOURCE).with_suffix("").parts
        if parts != ("main",):
            modules[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = re.sub(r"//.*", "", path.read_text())
    return modules


def find_definition(modules: dict[Module, str], module: Module, path: Module) -> Module | None:
    """The module that defines path, as seen from module, with re-exports followed."""
    if not path:
        return module
    name, rest = path[0], path[1:]
    child = {"crate": (), "self": module, "super": module[:-1]}.get(name, (*module, name))
    if child in modules and (rest or not re.search(rf"use (self::)?{name}::.*\b{name}\b", modules[module])):
        return find_definition(modules, child, rest)
    if re.search(rf"\b(struct|enum|fn|type|trait|const|static|macro_rules!) {name}\b", modules[module]):
        return module
    for tree in re.findall(r"\buse ([^;]+);", modules[module]):
        for export in expand_use_tree(tree):
            is_local = export[0] in ("crate", "self", "super") or (*module, export[0]) in modules
            is_match = is_local and export[-1] in (name, "*")
            if is_match and (found := find_definition(modules, module, (*export[:-1], name))):
                return found
    return None


def list_imports(modules: dict[Module, str], module: Module) -> set[Module]:
    """The files that module uses. A re-export is no use."""
    text = re.sub(r"\bpub(\([\w :]+\))? use [^;]+;", "", modules[module])
    paths = [path for tree in re.findall(r"\buse ([^;]+);", text) for path in expand_use_tree(tree)]
    paths += [tuple(path.split("::")) for path in re.findall(r"\b\w+(?:::\w+)+\b(?!::)", text)]
    local = (path for path in paths if path[0] in ("crate", "self", "super") or (*module, path[0]) in modules)
    return {found for path in local if (found := find_definition(modules, module, path))} - {module}


def main() -> int:
    modules = read_modules()
    graph = {module: list_imports(modules, module) for module in modules}
    ranks = {name: float(rank) for rank, name in enumerate(LAYERS)}
    # `Error` wraps the error of every stage, and only experiments return it.
    ranks["error"] = ranks["experiment"] - 0.5
    faults = [
        f"{'::'.join(module)} uses {'::'.join(used)}, which is below it"
        for module, imports in graph.items()
        for used in imports
        if module and used and ranks[used[0]] > ranks[module[0]]
    ]
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            break
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            faults.append("cycle: " + " → ".join("::".join(module) for module in cycle))
            graph[cycle[0]].discard(cycle[1])
    print(*sorted(faults), f"{len(modules)} files, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
