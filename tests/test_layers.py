"""Imports point one way, in the library and in the host tools."""

import ast
import graphlib
import re
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest

import calfit_host
from calfit_host.board.library import ROOT as LIBRARY

HOST = Path(calfit_host.__file__).parent
LAYERS = ["logs", "analysis", "board", "output", "commands"]


def modules(root):
    """The source of each, by its name."""
    return {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): (
            path.read_text("utf-8")
        )
        for path in root.rglob("*.py")
    }


def imports(source, known=()):
    """Wherever they stand: at the top, in a function, or under `if False`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in known else node.module for name in names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_the_hosts_imports_point_one_way(layer):
    text = "".join(modules(HOST / layer).values())
    imported = set(re.findall(r"calfit_host(?:\.| import )(\w+)", text))
    assert text
    assert imported.isdisjoint(LAYERS[LAYERS.index(layer) + 1 :])


def test_the_library_has_no_import_circle():
    sources = modules(LIBRARY)
    graph = {name: set(imports(source, sources)) for name, source in sources.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("calfit.programs.fitting") < order.index("calfit.fit")


def test_the_librarys_top_level_stays_small():
    assert len(list(LIBRARY.glob("*.py"))) <= 12


def test_only_a_fit_touches_its_private_members():
    sources = modules(LIBRARY) | modules(HOST)
    assert [name for name, text in sources.items() if re.search(r"\bfit\._[a-z]", text)] == [
        "calfit.fit"
    ]


def test_the_host_has_one_door_to_the_cells():
    door = re.compile(r"\.(memory|state|view|snapshot\(|adopt\()\B|\.(memory|state)\b|\.record\.")
    assert [name for name, text in modules(HOST).items() if door.search(text)] == [
        "calfit_host.analysis.cells"
    ]


def test_whatever_the_host_imports_is_declared():
    declared = {re.match(r"[\w-]+", line)[0].lower() for line in requires("calfit")}
    imported = {name.partition(".")[0] for text in modules(HOST).values() for name in imports(text)}
    foreign = {name for name in imported - sys.stdlib_module_names if not name.startswith("calfit")}
    suppliers = packages_distributions()
    assert "serial" in foreign
    assert [n for n in foreign if suppliers[n][0].lower().replace("_", "-") not in declared] == []


def test_the_back_ends_copies_of_a_constant_agree():
    """`const()` cannot be imported, so each native module has its own."""
    from calfit import kernel
    from calfit.kernel.plain import OPERATIONS

    shared = {
        "WRONG_SIZE": kernel.WRONG_SIZE,
        "WRONG_TYPE": kernel.WRONG_TYPE,
        "NOT_FINITE": kernel.NOT_FINITE,
        "SKIP": OPERATIONS.index("skip"),
        "STORE": OPERATIONS.index("store"),
        "SIGNED": kernel.KINDS[ord("b")] - 1,
        "FLOAT": kernel.KINDS[ord("d")] - 8,
        "OBJECTS": 64,
        "FALSE": 0x0E,
        "TRUE": 0x1E,
        "BIAS": 1023,
        "TINY": 1023 - 991,
        "HUGE": 1023 + 993,
    }
    checked = 0
    for backend in ("rp2040", "viper"):
        values = dict(shared)
        if backend == "rp2040":  # it looks at an exponent's top six bits
            values["HUGE"] >>= 5
        for module, source in modules(LIBRARY / "kernel" / backend).items():
            for name, text in re.findall(r"(?m)^_(\w+) = const\((.*?)\)(?:  #.*)?$", source):
                checked += name in values
                assert values.setdefault(name, eval(text)) == eval(text), f"{name} in {module}"
    assert checked > 30
