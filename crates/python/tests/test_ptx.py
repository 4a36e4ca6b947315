from pathlib import Path

import pytest

import isaforge
from isaforge import ptx

SOURCE = (Path(__file__).parent / "scale.ptx").read_text()


def find(module: ptx.Module, opcode: str) -> ptx.Instruction:
    return next(each for each in module.instructions() if each.opcode == opcode)


def test_a_module_prints_as_the_formatter_does() -> None:
    module = ptx.parse(SOURCE)
    assert str(module) == ptx.format(SOURCE)
    assert module == ptx.parse(str(module)) == module.copy()
    assert repr(module) == "<ptx.Module for sm_80, 1 kernels>"
    assert [function.name for function in module] == ["unused", "scale"]
    assert module.kernels() == [module["scale"]]
    assert [each.opcode for each in module["scale"].instructions()][2:5] == ["prmt", "setp", "st"]


def test_fields_are_matched_and_set() -> None:
    module = ptx.parse(SOURCE)
    match instruction := find(module, "prmt"):
        case ptx.Prmt(result, c=selector, mode=None):
            assert (result, selector) == ("%r1", "0x123")
            instruction.mode, instruction.c, instruction.guard = "rc16", "%r2", "!%p"
    assert "@!%p prmt.b32.rc16 %r1, %r0, %r0, %r2;" in str(module)
    assert not isinstance(find(module, "ret"), ptx.Prmt) and not isinstance("prmt", ptx.Prmt)


def test_a_wrong_field_changes_nothing() -> None:
    prmt = ptx.Prmt(d="%r0", a="%r1", b=2, c=3)
    assert prmt == ptx.Instruction.parse("prmt.b32 %r0, %r1, 2, 3")
    for name, value in [("mode", "fast"), ("d", "1, 2"), ("d", 7), ("a", None), ("guard", "1 2")]:
        with pytest.raises(isaforge.Error):
            setattr(prmt, name, value)
    with pytest.raises(AttributeError):
        prmt.speed = 1  # type: ignore[attr-defined]
    assert str(prmt) == "prmt.b32 %r0, %r1, 2, 3;"


def test_every_form_is_made_again_from_its_attributes() -> None:
    opcodes = {(cls.__doc__ or "")[1:].split("`")[0] for cls in classes()}
    words = {syntax.split()[0].split("{")[0].split(".")[0] for syntax in opcodes}
    made = set()
    for name in sorted(words | {syntax.split()[0].split("{")[0] for syntax in opcodes}):
        try:
            entries = isaforge.explain(name, isa="ptx").entries
        except isaforge.Error:
            continue
        for entry in entries:
            sample = ptx.Instruction.parse(entry.example)
            cls = getattr(ptx, entry.struct)
            modifiers = [
                each.name if hasattr(sample, each.name) and each.name else each.name + "_"
                for each in entry.modifiers
            ]
            fields = {name: getattr(sample, name) for name in [*cls.__match_args__, *modifiers]}
            assert isinstance(sample, cls) and cls(**fields) == sample
            made.add(cls)
    assert len(made) > 0.8 * len(classes())


def classes() -> list[type]:
    return [getattr(ptx, name) for name in dir(ptx.instructions) if name[0].isupper()]


def test_an_error_has_its_kind_its_place_and_its_snippet() -> None:
    with pytest.raises(isaforge.Error) as caught:
        ptx.parse(SOURCE.replace("prmt", "prnt").replace("bra", "bar_"))
    error = caught.value
    assert (error.kind, error.line, error.column) == ("UnknownInstruction", 19, 2)
    assert "19 |" in str(error) and len(error.diagnostics) == 2
    assert "prnt" in str(ptx.parse(SOURCE.replace("prmt", "prnt"), lenient=True))


def test_check_returns_warnings_and_raises_errors() -> None:
    assert ptx.parse(SOURCE).check() == []
    [warning] = ptx.parse(SOURCE.replace("%r0, %r0", "%r0, %r2")).check()
    assert warning.severity == "warning" and "%r2" in warning.message
    with pytest.raises(isaforge.Error, match="%r9"):
        ptx.parse(SOURCE.replace("%r0, %r0", "%r0, %r9")).check()


def test_flow_agrees_with_the_instructions() -> None:
    kernel = ptx.parse(SOURCE)["scale"]
    flow = kernel.flow()
    entry, loop, last = flow.blocks
    assert (loop.successors, loop.loop_depth, last.immediate_dominator) == ([last, loop], 1, loop)
    assert (entry.live_in, sorted(loop.live_in), flow.is_exact) == ([], ["%r0", "%rd"], True)
    for instruction in kernel.instructions():
        assert instruction.position is not None
        assert flow.writes(instruction.position) == instruction.writes
    with pytest.raises(IndexError):
        flow.live_before(99)


def test_an_editor_applies_all_or_nothing() -> None:
    module = ptx.parse(SOURCE)
    kernel, prmt, other = module["scale"], find(module, "prmt"), find(module, "ret")
    with pytest.raises(isaforge.Error, match="scale"), kernel.editor() as editor:
        editor.remove(prmt)
        editor.at_entry("no_such_thing;")
    assert module == ptx.parse(SOURCE)
    with kernel.editor() as editor:
        editor.replace(prmt, [ptx.Instruction.parse("mov.b32 %r1, %r0"), "not.b32 %r1, %r1;"])
        editor.before_exits("membar.gl;")
        with pytest.raises(ValueError, match="not in the editor's function"):
            editor.remove(other)
    opcodes = [each.opcode for each in kernel.instructions()]
    assert opcodes == ["ld", "ld", "mov", "not", "setp", "st", "bra", "membar", "ret"]
    assert other.opcode == "ret"


def test_a_handle_to_what_is_gone_raises() -> None:
    module = ptx.parse(SOURCE)
    unused, scale, prmt = module["unused"], module["scale"], find(module, "prmt")
    walk, editor = module.instructions(), scale.editor()
    module.keep("scale")
    for use in [unused.flow, lambda: str(prmt), lambda: next(walk), editor.apply]:
        with pytest.raises(isaforge.StaleError):
            use()
    assert len(scale.flow().blocks) == 3 and "stale" in repr(prmt)


def test_modules_are_linked_retargeted_and_packed() -> None:
    other = ptx.parse(SOURCE.replace("scale", "shift"))
    module = ptx.link([ptx.parse(SOURCE), other])
    module.retarget("sm_90")
    assert (module.lower_version(), module.target) == ("7.8", "sm_90")
    [member] = isaforge.open(bytearray(ptx.fat_binary([module], compress=True)))
    assert (member.kind, member.target, member.open()) == ("ptx", "sm_90", module)
    with pytest.raises(isaforge.Error, match="shift"):
        ptx.link([other, other])


def test_an_editor_may_be_applied_within_its_block() -> None:
    module = ptx.parse(SOURCE)
    with module["scale"].editor() as editor:
        editor.at_entry("membar.gl;")
        editor.apply()
    assert str(module).count("membar.gl") == 1
