"""Names that only the stubs use."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer

Path: TypeAlias = str | PathLike[str]
Symbols: TypeAlias = Mapping[str, int] | None
Folders: TypeAlias = Sequence[Path] | None
