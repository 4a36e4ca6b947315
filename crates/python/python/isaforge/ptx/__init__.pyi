"""PTX: parse, print, check, analyse, edit and link."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import TypeAlias, final

from typing_extensions import disjoint_base

from .. import Diagnostic, Flow
from .._types import Buffer
from .instructions import *

_Code: TypeAlias = str | Instruction | Iterable[str | Instruction]

def parse(text: str, *, lenient: bool = False) -> Module:
    """Reads a module. With `lenient`, unknown instructions are kept as they are written."""

def format(text: str, *, lenient: bool = False) -> str:
    """Returns the text as `isaforge fmt` prints it."""

def link(modules: Sequence[Module]) -> Module:
    """Returns one module that is made of copies of `modules`."""

def fat_binary(
    modules: Sequence[Module], *, cubins: Mapping[str, Buffer] | None = None, compress: bool = False
) -> bytes:
    """Returns a CUDA fat binary of `modules`, and of `cubins` by their targets."""

@final
class Module:
    """A PTX module. `str()` prints it. A pass makes the handles of its instructions stale."""

    @property
    def version(self) -> str | None: ...
    @property
    def target(self) -> str | None: ...
    def functions(self) -> list[Function]:
        """The kernels and device functions that have a body."""
    def kernels(self) -> list[Function]: ...
    def instructions(self) -> Iterator[Instruction]: ...
    def check(
        self, *, target: str | None = None, externs: Sequence[str] | None = None
    ) -> list[Diagnostic]:
        """Returns the warnings, or raises the errors. Their lines are those of `str()`."""
    def info(self) -> SimpleNamespace:
        """Describes it with the keys of `isaforge info --json`."""
    def dot(self, kernel: str | None = None) -> str:
        """Draws the control flow of every function, or of one, in the DOT language."""
    def strip(self) -> None:
        """Removes debug information."""
    def prune(self) -> None:
        """Removes dead instructions, registers, functions and variables."""
    def keep(self, *names: str) -> None:
        """Leaves these kernels and what they use."""
    def retarget(self, target: str) -> None: ...
    def lower_version(self) -> str:
        """Gives the module the lowest version that it can have, and returns that."""
    def copy(self) -> Module: ...
    def __getitem__(self, name: str, /) -> Function: ...
    def __iter__(self) -> Iterator[Function]: ...

@final
class Function:
    """A kernel or a device function. The handle stays good until an edit removes the function."""

    @property
    def name(self) -> str: ...
    @property
    def is_kernel(self) -> bool: ...
    def instructions(self) -> Iterator[Instruction]: ...
    def flow(self) -> Flow:
        """A position counts the function's labels and instructions, as `Instruction.position`."""
    def editor(self) -> Editor: ...

@disjoint_base
class Instruction:
    """One instruction with its guard. Its modifiers and operands are attributes that may be set."""

    guard: str | None
    """The predicate, such as `%p` or `!%p`."""

    @staticmethod
    def parse(text: str) -> Instruction: ...
    @property
    def opcode(self) -> str: ...
    @property
    def modifiers(self) -> list[str]: ...
    @property
    def position(self) -> int | None:
        """Its place in its function's flow, unless it stands alone."""
    @property
    def reads(self) -> list[str]: ...
    @property
    def writes(self) -> list[str]: ...
    @property
    def flags(self) -> list[str]:
        """What it does apart from computing what it writes, such as `may_load`."""
    @property
    def accesses(self) -> list[SimpleNamespace]:
        """Each has a `role`, a `space`, `is_generic`, an `address` and a `size` in bytes."""

@final
class Editor:
    """Collects changes to one function. Nothing moves until `apply`, or a `with` block ends."""

    def insert_before(self, site: Instruction | int, code: _Code) -> None: ...
    def insert_after(self, site: Instruction | int, code: _Code) -> None: ...
    def replace(self, site: Instruction | int, code: _Code) -> None: ...
    def remove(self, site: Instruction | int) -> None: ...
    def at_entry(self, code: _Code) -> None: ...
    def before_exits(self, code: _Code) -> None: ...
    def add_parameter(self, type: str, name: str) -> str: ...
    def fresh_register(self, type: str) -> str:
        """Declares a register of a type such as `u64`, and returns its name."""
    def fresh_label(self) -> str: ...
    def apply(self) -> None:
        """Makes all the changes, or none if one is wrong. Older instructions become stale."""
    def __enter__(self) -> Editor: ...
    def __exit__(self, kind: object, _value: object, _traceback: object) -> None: ...
