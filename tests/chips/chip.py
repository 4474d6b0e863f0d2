"""A back end for CPython that runs the viper kernel's machine code on an emulated ARM processor.

CPython imports the viper package's own source. `@micropython.viper` there gives a function that
lays out its arguments in the chip's memory, and calls the code that mpy-cross made of it.
"""

import ast
import builtins
import struct
from array import array
from pathlib import Path
from types import ModuleType, SimpleNamespace

from calfit import kernel
from chips import compilers, objects
from chips.runtime import BASE, CODE_END, ROUTINES, THUMB_BIT
from chips.unicorn_cpu import UnicornCpu

_KERNEL = Path(kernel.__file__).parent
_PACKAGE = "calfit.kernel.viper"
# Places in mp_fun_table. The code may use no other: their address is 0.
_PLACES = {"unbox": 3, "box": 4, "item": 15, "call": 27}
_TABLE_SIZE = 80


class Chip:
    """While it is entered, every program that is built runs on it."""

    def __init__(self, architecture, release):
        compilers.find(release)
        self._target = (architecture, release)
        self.cpu = UnicornCpu(architecture)
        self._free = 0
        self._modules = {}
        table = [objects.NONE, objects.FALSE, objects.TRUE] + [0] * _TABLE_SIZE
        for name, place in _PLACES.items():
            table[place] = self._place(ROUTINES[name]) | THUMB_BIT
        constants = self._place_words([self._place_words(table)] * 64)  # wherever it is looked for
        self._context = self._place_words([0, 0, constants, constants])
        self._closure = self._place(ROUTINES["closure"]) | THUMB_BIT
        self._identity = self._function(ROUTINES["identity"])
        harmless = self._function(ROUTINES["box"])  # it reads no argument
        self._system = {
            "sys": SimpleNamespace(platform="rp2", maxsize=2**31 - 1),
            "machine": SimpleNamespace(disable_irq=harmless, enable_irq=self._identity),
        }

    def __enter__(self):
        self._viper = self._module(_PACKAGE)
        self.OPERATIONS, self.pending = self._viper.OPERATIONS, self._viper.pending
        while self.pending:
            self._viper.load(min(self.pending))
        self._previous, kernel.backend = kernel.backend, self
        return self

    def __exit__(self, *_):
        kernel.backend = self._previous
        self.cpu.close()

    def bind(self, cells, code, refuse, atomic, many):
        """Machine code cannot call CPython, so it hands the status back, and `refuse` is here."""
        native = self._viper.bind(cells, code, self._identity, atomic, many)

        def run(x, y):
            status = native(x, y)
            return True if status is True else refuse(status)

        return native if many else run

    def bind_value(self, cells, code, refuse):
        """Machine code cannot make a float here, so this one stores to an array."""
        run = self.bind(cells, code, refuse, True, False)

        def value(x):
            result = array("d", (0,))
            run(x, result)
            return result[0]

        return value

    def load(self, path):
        """Run a source file as a module, with its viper functions on this chip."""
        tree = ast.parse(path.read_text())
        lines = sorted(
            node.decorator_list[0].lineno
            for node in ast.walk(tree)
            if "micropython.viper" in map(ast.unparse, getattr(node, "decorator_list", ()))
        )
        codes = compilers.viper_functions(compilers.translate(path, *self._target))
        functions = dict(zip(lines, map(self._function, codes), strict=True))

        def viper(function):
            compiled = functions[function.__code__.co_firstlineno]
            return _Native(self.cpu, compiled, _closed_over(function, tree), self._closure)

        def import_(name, scope=None, local=None, names=(), level=0):
            if name == "micropython":
                return SimpleNamespace(viper=viper, const=lambda value: value)
            if name == _PACKAGE:
                return SimpleNamespace(**{part: self._module(f"{name}.{part}") for part in names})
            if name.startswith(_PACKAGE):
                return self._module(name)
            return self._system.get(name) or __import__(name, scope, local, names, level)

        module = ModuleType(path.stem)
        board = {"__import__": import_, "float": objects.Single, "abs": self._identity}
        board |= dict.fromkeys(("ptr8", "ptr16", "ptr32", "uint"))  # in annotations
        module.__builtins__ = vars(builtins) | board
        exec(compile(tree, path, "exec"), vars(module))
        return module

    def _module(self, name):
        if name not in self._modules:
            path = _KERNEL.joinpath(*name.split(".")[2:])
            path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
            self._modules[name] = self.load(path)
        return self._modules[name]

    def _function(self, code):
        return objects.Function(self._place(code) | THUMB_BIT, self._context)

    def _place_words(self, words):
        return self._place(struct.pack(f"<{len(words)}I", *words))

    def _place(self, data):
        start = self._free
        self._free += len(data) + -len(data) % 4
        assert self._free < CODE_END
        self.cpu.memory[start : start + len(data)] = data
        return BASE + start


class _Native(objects.Function):
    def __init__(self, cpu, compiled, cells, closure):
        super().__init__(compiled.address, compiled.context)
        self._cpu, self._cells, self._closure = cpu, cells, closure

    def fields(self, heap):
        if not self._cells:
            return super().fields(heap)
        return self.context, 0, self._closure, self.address, *map(heap.word, self._cells)

    def __call__(self, *arguments):
        heap = objects.Heap(self._cpu)
        words = [heap.word(argument) for argument in (*self._cells, *arguments)]
        registers = (heap.word(self), len(words), 0, heap.words(*words))
        with heap:
            return objects.result(self._cpu.call(self.address, *registers))


def _closed_over(function, tree):
    """A closure's first arguments, in the order that the outer function first names them."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    line = function.__code__.co_firstlineno
    mentions = sorted(
        (node.lineno, node.col_offset, getattr(node, "id", None) or node.arg)
        for outer in tree.body
        if outer.lineno < line <= outer.end_lineno
        for node in ast.walk(outer)
        if isinstance(node, (ast.Name, ast.arg))
    )
    names = dict.fromkeys(name for *_, name in mentions if name in cells)
    return [objects.Cell(cells[name].cell_contents) for name in names]
