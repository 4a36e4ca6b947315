"""Prints the Python figures of docs/performance.md. `cargo xtask bench --python` runs it."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import capstone

import isaforge

# `peer ptx-print` runs as many.
ROUNDS = 10


def best(work: Callable[[], object]) -> float:
    """The least CPU time of five runs in seconds, with that of the processes that they start."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(5):
        start = now()
        work()
        times.append(now() - start)
    return min(times)


def process(*command: str) -> float:
    return best(lambda: subprocess.run(command, check=True))


importing = process(sys.executable, "-c", "import isaforge") - process(sys.executable, "-c", "")
print(f"`import isaforge` takes {importing * 1e3:.1f} ms.")

text = Path("big.ptx").read_text()
python = best(lambda: [len(str(isaforge.ptx.parse(text))) for _ in range(ROUNDS)])
rust = process("peer", "ptx-print", "big.ptx")
print(f"Parsing and printing PTX takes {python / rust:.2f} times what it takes in Rust.")

code = isaforge.open("gfx1100.o").section(".text")
ours = best(lambda: [str(each) for each in isaforge.amdgpu.decode("gfx1100", code, skip_data=True)])
ours /= sum(1 for _ in isaforge.amdgpu.decode("gfx1100", code, skip_data=True))

x86, machine = Path("x86.bin").read_bytes(), capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
count = sum(1 for _ in machine.disasm_lite(x86, 0))
whole = best(lambda: [f"{each.mnemonic} {each.op_str}" for each in machine.disasm(x86, 0)]) / count
lite = best(lambda: [f"{name} {rest}" for _, _, name, rest in machine.disasm_lite(x86, 0)]) / count
print(
    f"Walking AMDGPU instructions with their text takes {ours * 1e9:.0f} ns each. Capstone on x86 "
    f"takes {whole * 1e9:.0f} ns, or {lite * 1e9:.0f} ns with `disasm_lite`."
)
