"""SPIR-V: decode, encode, assemble, disassemble, check, reflect, edit and link."""

from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import final

from typing_extensions import disjoint_base

from .. import Diagnostic, Flow
from .._types import Buffer
from .instructions import *

def parse(text: str, *, preserve_numeric_ids: bool = False) -> Module:
    """Assembles a text. With `preserve_numeric_ids`, `%7` gets the number 7."""

def link(modules: Sequence[Module], *, library: bool = False) -> Module:
    """Returns one module that is made of `modules`. A `library` keeps its exports."""

@final
class Module:
    """A module, which is a sequence of instructions. Any edit makes all its handles stale."""

    @staticmethod
    def decode(data: Buffer) -> Module: ...
    def encode(self) -> bytes: ...
    def disassemble(
        self, *, raw_id: bool = False, lossless: bool = False, comment: bool = False
    ) -> str: ...
    @property
    def version(self) -> str: ...
    def instructions(self) -> Iterator[Instruction]: ...
    def functions(self) -> list[Function]: ...
    def definition(self, id: int) -> Instruction | None:
        """Returns the instruction whose result is `id`."""
    def name(self, id: int) -> str | None: ...
    def check(self, *, target: str | None = None) -> list[Diagnostic]:
        """Returns the warnings, or raises the errors. A target is such as `vulkan1.2`."""
    def info(self) -> SimpleNamespace:
        """Describes it with the keys of `isaforge info --json`."""
    def dot(self, kernel: str | None = None) -> str:
        """Draws the control flow of every function, or of one, in the DOT language."""
    def bindings(self) -> list[SimpleNamespace]:
        """The resources, each with its `set`, `binding`, `descriptor_type`, `count` and more."""
    def entry_points(self) -> list[SimpleNamespace]: ...
    def push_constants(self) -> list[SimpleNamespace]: ...
    def editor(self) -> Editor: ...
    def strip(self) -> None:
        """Removes debug information."""
    def prune(self) -> None:
        """Removes dead code."""
    def keep(self, *names: str) -> None:
        """Leaves these entry points and what they use."""
    def compact(self) -> None:
        """Numbers the ids again with no gaps."""
    def specialize(self, spec_id: int, value: float) -> None:
        """Gives the specialization constant with this `SpecId` a new value."""
    def freeze(self) -> None:
        """Turns specialization constants into plain ones."""
    def rebind(self, moves: Mapping[tuple[int, int], tuple[int, int]]) -> None:
        """Moves resources, from one pair of a set and a binding to another."""
    def copy(self) -> Module: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Instruction: ...
    def __iter__(self) -> Iterator[Instruction]: ...
    def __bytes__(self) -> bytes: ...

@final
class Function:
    """A function of a module."""

    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str | None: ...
    def instructions(self) -> Iterator[Instruction]: ...
    def flow(self) -> Flow:
        """A position counts the instructions from the function's first label."""

@disjoint_base
class Instruction:
    """One instruction of a module, whose operands are attributes. An id is an `int`."""

    @property
    def index(self) -> int: ...
    @property
    def mnemonic(self) -> str | None: ...
    @property
    def opcode(self) -> int: ...
    @property
    def words(self) -> list[int]: ...
    @property
    def operands(self) -> list[int | float | str]: ...
    @property
    def reads(self) -> list[int]: ...
    @property
    def writes(self) -> list[int]: ...
    @property
    def flags(self) -> list[str]:
        """What it does apart from computing what it writes, such as `may_load`."""

@final
class Editor:
    """Collects changes to a module. Nothing moves until `apply`, or a `with` block ends.

    An instruction is text without its result and with numbers for ids, as `OpIAdd %3 %7 %8`. The
    editor picks the result, and returns it.
    """

    def add(self, text: str) -> int | None:
        """Adds an instruction to the section where it belongs."""
    def constant(self, type_id: int, value: float) -> int:
        """Returns the id of a constant with this type and value."""
    def insert_before(self, site: Instruction, text: str) -> int | None: ...
    def insert_after(self, site: Instruction, text: str) -> int | None: ...
    def replace(self, site: Instruction, text: str) -> int | None: ...
    def remove(self, site: Instruction) -> None: ...
    def at_entry(self, function: Function, text: str) -> int | None: ...
    def before_exits(self, function: Function, text: str) -> None: ...
    def replace_uses(self, old: int, new: int) -> None: ...
    def apply(self) -> None: ...
    def __enter__(self) -> Editor: ...
    def __exit__(self, kind: object, _value: object, _traceback: object) -> None: ...
