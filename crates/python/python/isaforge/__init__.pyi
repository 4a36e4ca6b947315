"""Parses, checks, edits, assembles and disassembles GPU code: PTX, SPIR-V, AMDGPU and R600."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, Literal, final

from . import amdgpu, ptx, r600, spirv
from ._types import Buffer, Folders, Path, Symbols

__all__ = [
    "Block",
    "Container",
    "Diagnostic",
    "Error",
    "Flow",
    "Grammar",
    "GrammarInstruction",
    "Member",
    "StaleError",
    "__version__",
    "amdgpu",
    "explain",
    "open",
    "ptx",
    "r600",
    "spirv",
]
__version__: str

def open(source: Path | Buffer, *, isa: str | None = None, target: str | None = None) -> Any:
    """Opens a file of any kind, by its path or as a buffer.

    The result is a `ptx.Module`, a `spirv.Module`, an `amdgpu.CodeObject`, an `r600.Code` or a
    `Container`. `isa` and `target` mean what they mean to the command.
    """

def explain(text: str, *, isa: str | None = None, target: str | None = None) -> SimpleNamespace:
    """Explains a name or a whole instruction, with the keys of `isaforge explain --json`."""

class Error(ValueError):
    """Bad input. Its message shows each fault in its source."""

    kind: str
    """The class of the first fault, such as `UnknownInstruction`."""
    line: int | None
    column: int | None
    offset: int | None
    """The first faulty byte, in a binary or in the UTF-8 of a text."""
    diagnostics: list[Diagnostic]

class StaleError(ReferenceError):
    """An edit has removed or moved what a handle stood for."""

@final
class Diagnostic:
    """An error or a warning. `str()` shows it in its source."""

    @property
    def severity(self) -> Literal["error", "warning"]: ...
    @property
    def message(self) -> str: ...
    @property
    def help(self) -> str | None: ...
    @property
    def code(self) -> str | None:
        """A stable name for the class of finding, such as `missing-wait`."""
    @property
    def file(self) -> str | None: ...
    @property
    def line(self) -> int | None: ...
    @property
    def column(self) -> int | None: ...
    @property
    def offset(self) -> int | None: ...
    @property
    def snippet(self) -> str: ...

@final
class Container:
    """A library, an archive, a fat binary or a bundle. It is read anew by each method."""

    def members(self, *, isa: str | None = None, target: str | None = None) -> list[Member]:
        """Unpacks the members, or those of one ISA or target."""
    def check(self) -> list[Diagnostic]:
        """Returns the warnings of all members, or raises their errors."""
    def info(self) -> SimpleNamespace: ...
    def __iter__(self) -> Iterator[Member]: ...

@final
class Member:
    """A PTX module, a cubin or a code object out of a container. `bytes()` gives its content."""

    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> Literal["ptx", "cubin", "hsaco", "bin"]: ...
    @property
    def target(self) -> str: ...
    def open(self) -> Any:
        """Returns a `ptx.Module` or an `amdgpu.CodeObject`. A cubin is an error."""
    def __bytes__(self) -> bytes: ...

@final
class Flow:
    """The control-flow graph of a function, and what its instructions do with registers.

    It is a copy, which later edits do not change. Each ISA's `flow` says what a position is.
    """

    @property
    def blocks(self) -> list[Block]:
        """The basic blocks in the order of the code. The first is the entry."""
    @property
    def is_exact(self) -> bool:
        """False if an unknown instruction or jump made liveness assume the worst."""
    def block_at(self, position: int) -> Block: ...
    def reads(self, position: int) -> list[str]: ...
    def writes(self, position: int) -> list[str]: ...
    def live_before(self, position: int) -> list[str]: ...

@final
class Block:
    """A basic block."""

    @property
    def index(self) -> int: ...
    @property
    def positions(self) -> range: ...
    @property
    def successors(self) -> list[Block]: ...
    @property
    def predecessors(self) -> list[Block]: ...
    @property
    def has_unknown_successors(self) -> bool: ...
    @property
    def is_exit(self) -> bool: ...
    @property
    def immediate_dominator(self) -> Block | None: ...
    @property
    def loop_depth(self) -> int: ...
    @property
    def live_in(self) -> list[str]: ...
    @property
    def live_out(self) -> list[str]: ...

@final
class Grammar:
    """An assembler and a disassembler for the bits grammar in a folder."""

    def __new__(cls, path: Path, *, target: str | None = None) -> Grammar: ...
    @property
    def target(self) -> str: ...
    @property
    def mnemonics(self) -> list[str]: ...
    def assemble(self, text: str, *, symbols: Symbols = None, include: Folders = None) -> bytes:
        """Assembles a whole program, with labels, macros and data."""
    def disassemble(self, code: Buffer) -> str:
        """Returns a listing that assembles to the same bytes."""
    def parse(self, text: str) -> GrammarInstruction: ...
    def decode(self, code: Buffer) -> GrammarInstruction: ...
    def flow(self, code: Buffer) -> Flow:
        """A position is an offset in bytes."""

@final
class GrammarInstruction:
    """One instruction of a `Grammar`."""

    @property
    def mnemonic(self) -> str: ...
    @property
    def operands(self) -> dict[str, int]: ...
    @property
    def size(self) -> int: ...
    @property
    def reads(self) -> list[str]: ...
    @property
    def writes(self) -> list[str]: ...
    @property
    def flags(self) -> list[str]: ...
    def encode(self) -> bytes: ...
