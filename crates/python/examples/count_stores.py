"""Makes each kernel of a PTX file count its stores to global memory, through a new parameter.

python count_stores.py kernels.ptx
"""

import sys

import isaforge
from isaforge import ptx


def instrument(module: ptx.Module) -> None:
    for kernel in module.kernels():
        with kernel.editor() as editor:
            parameter = editor.add_parameter("u64", "store_count")
            counter = editor.fresh_register("u64")
            editor.at_entry(f"ld.param.u64 {counter}, [{parameter}];")
            for instruction in kernel.instructions():
                accesses = instruction.accesses
                if any(each.role == "write" and each.space == "global" for each in accesses):
                    guard = f"@{instruction.guard} " if instruction.guard else ""
                    editor.insert_before(instruction, f"{guard}red.add.u64 [{counter}], 1;")
    module.check()


if __name__ == "__main__":
    module = isaforge.open(sys.argv[1])
    instrument(module)
    print(module, end="")
