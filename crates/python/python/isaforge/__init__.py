"""Parses, checks, edits, assembles and disassembles GPU code: PTX, SPIR-V, AMDGPU and R600."""

from . import amdgpu, ptx, r600, spirv
from ._classes import export
from ._native import __version__

__all__ = ["__version__", "amdgpu", "ptx", "r600", "spirv", *export(globals())]
del export
