"""R600, grammars, `open`, the command, the examples and the guide."""

import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import isaforge
from isaforge import r600

HERE = Path(__file__).parent
ROOT = HERE.parents[2]


def run(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def test_r600_goes_to_bytes_and_back() -> None:
    text = "ALU a\nEXPORT_DONE PIXEL 0, R1.x___\nCF_END\na: .alu\nADD R1.x, -R0.y, (N)"
    code = r600.parse(text, target="cayman", symbols={"N": 7})
    assert r600.Code.decode(code.encode(), target="cayman") == code
    [program] = code.programs()
    add = program.instructions()[-1]
    assert isinstance(add, r600.Add) and (add.slot, add.dst.gpr, add.src0.negate) == ("x", 1, True)
    assert r600.Instruction.decode("cayman", "alu", add.encode()) == add
    assert "R0.y" in program.flow().live_before(0) and program.steps()[0] == "ALU alu0"


def test_a_grammar_assembles_and_disassembles(tmp_path: Path) -> None:
    riscv = isaforge.Grammar(ROOT / "examples/rv32i/grammar")
    code = riscv.assemble("top: addi a0, a0, STEP\nbne a0, a1, top", symbols={"STEP": 1})
    assert code.hex() == "13051500e31eb5fe"
    assert riscv.assemble(riscv.disassemble(code)) == code
    assert riscv.decode(code) == riscv.parse("addi a0, a0, 1")
    (tmp_path / "isa.toml").write_text("name = 3")
    with pytest.raises(isaforge.Error):
        isaforge.Grammar(tmp_path)


def test_open_tells_the_kind_of_file(tmp_path: Path) -> None:
    (tmp_path / "shader.s").write_text(".target cayman\nCF_END")
    paths = [HERE / "scale.ptx", HERE / "shader.spvasm", HERE / "copy.s", tmp_path / "shader.s"]
    kinds = [repr(isaforge.open(path)).split()[0] for path in paths]
    assert kinds == ["<ptx.Module", "<spirv.Module", "<amdgpu.CodeObject", "<r600.Code"]
    with pytest.raises(FileNotFoundError):
        isaforge.open(tmp_path / "gone.ptx")
    with pytest.raises(isaforge.Error, match="LLVM bitcode"):
        isaforge.open(b"BC\xc0\xde")


def test_the_command_is_installed() -> None:
    command = Path(sys.executable).with_name("isaforge")
    assert run(command, "--version").split() == ["isaforge", isaforge.__version__]
    assert subprocess.run([command, "check", HERE / "gone.ptx"]).returncode == 1


def test_the_examples_run(tmp_path: Path) -> None:
    def example(name: str, path: Path) -> str:
        script = HERE.parent / "examples" / name
        assert len(script.read_text().splitlines()) < 40
        return run(sys.executable, script, path)

    assert re.search(
        r"@%p red.add.u64 .*\n.*st.global", example("count_stores.py", HERE / "scale.ptx")
    )
    assert example("pipeline_layout.py", HERE / "shader.spvasm").splitlines() == [
        "stages: GLCompute",
        "set 0:",
        "  binding 2: storage_buffer x 1 (data)",
        "push constants: 4 bytes at offset 8",
    ]
    code, name = bytes(isaforge.open(HERE / "copy.s")), b"hipv4-amdgcn-amd-amdhsa--gfx900"
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 128, len(code), len(name)) + name
    (tmp_path / "bundle").write_bytes(head.ljust(128, b"\0") + code)
    assert example("kernels_by_registers.py", tmp_path / "bundle") == "   2 gfx900   copy(float*)\n"


def test_the_guide_runs(monkeypatch: pytest.MonkeyPatch) -> None:
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    monkeypatch.chdir(HERE)
    names: dict[str, object] = {"ROOT": ROOT}
    assert len(blocks) > 5
    for block in blocks:
        exec(block, names)
