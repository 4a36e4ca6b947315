"""Lists the kernels of a HIP library, a bundle or a code object by their vector registers.

python kernels_by_registers.py librocblas.so
"""

import sys

import isaforge
from isaforge import amdgpu


def code_objects(path: str) -> list[amdgpu.CodeObject]:
    opened = isaforge.open(path)
    if isinstance(opened, isaforge.Container):
        return [member.open() for member in opened.members(isa="amdgpu")]
    return [opened]


if __name__ == "__main__":
    rows = [
        (kernel.vgpr_count or 0, code_object.target, kernel.demangled_name)
        for code_object in code_objects(sys.argv[1])
        for kernel in code_object.kernels()
    ]
    for count, target, name in sorted(rows, reverse=True):
        print(f"{count:4} {target:8} {name}")
