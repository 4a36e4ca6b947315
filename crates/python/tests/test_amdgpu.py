from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import isaforge
from isaforge import amdgpu

PATH = Path(__file__).parent / "copy.s"


def test_an_instruction_is_a_value() -> None:
    add = amdgpu.Instruction.parse("gfx600", "ds_add_u32 v2, v4 offset:16")
    assert {add} == {amdgpu.Instruction.decode("gfx600", bytes(add))}
    assert isinstance(add, amdgpu.DsAddU32) and not isinstance(add, amdgpu.SEndpgm)
    assert (add.addr, add.operands, add.modifiers["offset"]) == ("v2", ["v2", "v4"], 16)
    assert str(add.with_modifiers(offset=32)) == "ds_add_u32 v2, v4 offset:32"
    assert (add.address_space, add.writes) == ("local", []) and "m0" in add.reads
    with pytest.raises(isaforge.Error, match="gfx999"):
        amdgpu.Instruction.parse("gfx999", "s_endpgm")


def test_the_operands_of_a_class_can_be_matched() -> None:
    lines = [
        "v_add_f32 v1, -v2, s3",
        "s_cbranch_scc1 4",
        "global_load_b64 v[0:1], v2, s[4:5] offset:8",
        "buffer_store_b32 v1, off, s[4:7], s0",
        "image_sample v[0:3], v[4:5], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D",
        "s_waitcnt vmcnt(0)",
    ]
    for line in lines:
        instruction = amdgpu.Instruction.parse("gfx1100", line)
        cls = getattr(amdgpu, instruction.mnemonic.title().replace("_", ""))
        assert isinstance(instruction, cls)
        assert all(getattr(instruction, name) is not None for name in cls.__match_args__), line


def test_bare_code_is_walked_past_data(tmp_path: Path) -> None:
    (tmp_path / "end.inc").write_text("s_endpgm")
    text = 's_nop N\n.long -1\n.include "end.inc"'
    code = amdgpu.assemble("gfx900", text, symbols={"N": 3}, include=[tmp_path])
    found = [(each.offset, str(each)) for each in amdgpu.decode("gfx900", code, skip_data=True)]
    assert found == [(0, "s_nop 3"), (8, "s_endpgm")]
    with pytest.raises(isaforge.Error) as caught:
        list(amdgpu.decode("gfx900", code))
    assert caught.value.offset == 4
    assert amdgpu.assemble("gfx900", amdgpu.disassemble("gfx900", code)) == code


def test_an_object_is_linked_and_described() -> None:
    linked = amdgpu.link([isaforge.open(PATH)])
    [kernel] = amdgpu.CodeObject.decode(bytes(linked)).kernels()
    assert (kernel.demangled_name, kernel.vgpr_count) == ("copy(float*)", 2)
    assert linked.is_linked and linked.check() == [] and "digraph" in linked.dot("copy")
    assert {"s0", "s1", "v0"} <= set(kernel.flow().blocks[0].live_in)


def test_an_editor_gives_a_new_object_from_any_thread() -> None:
    original = amdgpu.parse(PATH.read_text())
    [kernel] = original.kernels()
    editor = original.editor()
    count = editor.reserve(kernel, "v")
    editor.at_entry(kernel, f"v_mov_b32 {count}, 0")
    for site in editor.sites(kernel):
        if isinstance(site.instruction, amdgpu.GlobalLoadDword):
            assert "v1" in site.live_after
            editor.insert_before(site, f"v_add_u32 {count}, 1, {count}")
            with pytest.raises(ValueError, match="another editor"):
                original.editor().remove(site)
    with ThreadPoolExecutor() as pool:
        [edited] = pool.submit(editor.apply).result().kernels()
    assert (edited.vgpr_count, len(list(edited.instructions()))) == (3, 8)
    with pytest.raises(isaforge.StaleError):
        editor.apply()


def test_an_editor_can_insert_the_waits_that_its_code_needs() -> None:
    original = amdgpu.parse(PATH.read_text())
    for waits, codes in [(False, ["missing-wait"]), (True, [])]:
        editor = original.editor()
        editor.at_entry(original.kernels()[0], "s_memtime s[8:9]\nv_mov_b32 v1, s8")
        assert [warning.code for warning in editor.apply(waits=waits).check()] == codes
