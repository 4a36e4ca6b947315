"""R600 to Cayman: decode, encode, parse, print and analyse."""

from types import SimpleNamespace
from typing import Literal, final

from typing_extensions import disjoint_base

from .. import Flow
from .._types import Buffer, Folders, Symbols
from .instructions import *

def parse(
    text: str, *, target: str | None = None, symbols: Symbols = None, include: Folders = None
) -> Code:
    """Reads a listing."""

@final
class Code:
    """The programs of an object, a listing or bare code. `str()` is its listing."""

    @staticmethod
    def decode(data: Buffer, *, target: str | None = None) -> Code:
        """Reads an ELF object, or with a `target`, bare code."""
    def encode(self) -> bytes:
        """Returns bare code."""
    @property
    def target(self) -> str: ...
    def programs(self) -> list[Program]: ...
    def info(self) -> SimpleNamespace:
        """Describes it with the keys of `isaforge info --json`."""
    def dot(self, kernel: str | None = None) -> str:
        """Draws the control flow of every function, or of one, in the DOT language."""

@final
class Program:
    """One kernel or shader."""

    @property
    def name(self) -> str: ...
    @property
    def gpr_count(self) -> int: ...
    def instructions(self) -> list[Instruction]: ...
    def flow(self) -> Flow:
        """A position is an index into `steps()`."""
    def steps(self) -> list[str]:
        """The control-flow instructions, groups and fetches, in the order in which they run."""

@disjoint_base
class Instruction:
    """One instruction. Its operands and modifiers are attributes."""

    @staticmethod
    def parse(target: str, text: str) -> Instruction: ...
    @staticmethod
    def decode(
        target: str, context: Literal["control", "alu", "fetch"], data: Buffer
    ) -> Instruction: ...
    def encode(self) -> bytes: ...
    @property
    def mnemonic(self) -> str: ...
    @property
    def offset(self) -> int | None: ...
    @property
    def slot(self) -> str | None: ...
    @property
    def reads(self) -> list[str]: ...
    @property
    def writes(self) -> list[str]: ...
    @property
    def flags(self) -> list[str]:
        """What it does apart from computing what it writes, such as `may_load`."""
