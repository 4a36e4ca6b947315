"""AMDGPU: single instructions, bare code and code objects."""

from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Literal, TypeAlias, final

from typing_extensions import disjoint_base

from .. import Diagnostic, Flow
from .._types import Buffer, Folders, Symbols
from .instructions import *

_Code: TypeAlias = str | Instruction | Iterable[str | Instruction]
_File: TypeAlias = Literal["s", "v", "a"]

def parse(
    text: str,
    *,
    target: str | None = None,
    wave_size: int | None = None,
    symbols: Symbols = None,
    include: Folders = None,
) -> CodeObject:
    """Assembles a text to an object."""

def assemble(
    target: str,
    text: str,
    *,
    wave_size: int | None = None,
    symbols: Symbols = None,
    include: Folders = None,
) -> bytes:
    """Assembles a text to bare code."""

def disassemble(target: str, code: Buffer, *, wave_size: int | None = None) -> str:
    """Returns a listing of bare code, which assembles to the same bytes."""

def decode(
    target: str, code: Buffer, *, wave_size: int | None = None, skip_data: bool = False
) -> Iterator[Instruction]:
    """Iterates over bare code. Bytes that are no instruction raise, unless `skip_data` is set."""

def link(objects: Sequence[CodeObject]) -> CodeObject:
    """Returns the loadable code object that is made of `objects`."""

@disjoint_base
class Instruction:
    """One instruction, which never changes. Its operands are attributes as text."""

    @staticmethod
    def parse(target: str, text: str, *, wave_size: int | None = None) -> Instruction: ...
    @staticmethod
    def decode(target: str, data: Buffer, *, wave_size: int | None = None) -> Instruction: ...
    def encode(self) -> bytes: ...
    def with_modifiers(self, **modifiers: int) -> Instruction: ...
    @property
    def mnemonic(self) -> str: ...
    @property
    def target(self) -> str: ...
    @property
    def size(self) -> int: ...
    @property
    def offset(self) -> int | None:
        """Where it stands in the code that it was found in. The modifier is in `modifiers`."""
    @property
    def operands(self) -> list[str]: ...
    @property
    def modifiers(self) -> dict[str, int]: ...
    @property
    def reads(self) -> list[str]: ...
    @property
    def writes(self) -> list[str]: ...
    @property
    def flags(self) -> list[str]:
        """What it does apart from computing what it writes, such as `may_load`."""
    @property
    def address_space(self) -> str | None:
        """The memory that it loads from or stores to, such as `global` or `local`."""
    def __bytes__(self) -> bytes: ...

@final
class CodeObject:
    """An ELF object or a loadable code object, which never changes. `str()` disassembles it."""

    @staticmethod
    def decode(data: Buffer) -> CodeObject: ...
    def encode(self) -> bytes: ...
    @property
    def target(self) -> str: ...
    @property
    def target_id(self) -> str: ...
    @property
    def is_linked(self) -> bool: ...
    def section(self, name: str) -> bytes | None: ...
    def functions(self) -> list[Function]: ...
    def kernels(self) -> list[Function]: ...
    def disassemble(self, *, offsets: bool = False, live: bool = False) -> str: ...
    def check(self) -> list[Diagnostic]:
        """Returns the warnings, or raises the errors."""
    def info(self) -> SimpleNamespace:
        """Describes it with the keys of `isaforge info --json`."""
    def dot(self, kernel: str | None = None) -> str:
        """Draws the control flow of every function, or of one, in the DOT language."""
    def editor(self) -> Editor: ...
    def __getitem__(self, name: str, /) -> Function: ...
    def __iter__(self) -> Iterator[Function]: ...
    def __bytes__(self) -> bytes: ...

@final
class Function:
    """A kernel or another function. What only a kernel has is `None` for the others."""

    @property
    def name(self) -> str: ...
    @property
    def demangled_name(self) -> str: ...
    @property
    def address(self) -> int: ...
    @property
    def code(self) -> bytes: ...
    @property
    def is_kernel(self) -> bool: ...
    @property
    def vgpr_count(self) -> int | None: ...
    @property
    def agpr_count(self) -> int | None: ...
    @property
    def sgpr_count(self) -> int | None: ...
    @property
    def lds_size(self) -> int | None: ...
    @property
    def scratch_size(self) -> int | None: ...
    def instructions(self, *, skip_data: bool = False) -> Iterator[Instruction]: ...
    def flow(self) -> Flow:
        """A position counts the function's instructions."""

@final
class Editor:
    """Collects changes to a code object."""

    def sites(self, function: Function) -> list[Site]:
        """Returns a site for each instruction of `function`, in order."""
    def insert_before(self, site: Site, code: _Code) -> None:
        """Inserts code that runs on every path to `site`."""
    def insert_after(self, site: Site, code: _Code) -> None:
        """Inserts code that runs if control goes on from `site` to the next instruction."""
    def replace(self, site: Site, code: _Code) -> None: ...
    def remove(self, site: Site) -> None: ...
    def at_entry(self, function: Function, code: _Code) -> None:
        """Inserts code that runs once as `function` starts."""
    def before_exits(self, function: Function, code: _Code) -> None:
        """Inserts code before each instruction that ends or leaves `function`."""
    def append(self, text: str) -> None:
        """Adds assembly after the object's own, such as a variable."""
    def reserve(self, function: Function, file: _File, count: int = 1) -> str:
        """Returns registers that nothing in the function uses, such as `v[8:9]`."""
    def free(self, site: Site, file: _File, count: int = 1) -> str:
        """Returns registers that hold nothing at a site."""
    def apply(self, *, waits: bool = False) -> CodeObject:
        """Returns a new, loadable code object with all the changes.

        With `waits`, it also inserts the waits and wait states that `check` would ask for.
        """

@final
class Site:
    """An instruction that an editor can change the code around."""

    @property
    def instruction(self) -> Instruction: ...
    @property
    def position(self) -> int: ...
    @property
    def live_before(self) -> list[str]: ...
    @property
    def live_after(self) -> list[str]: ...
    @property
    def source_line(self) -> tuple[str, int] | None:
        """The path and the line that it was compiled from, if the object has a line table."""
