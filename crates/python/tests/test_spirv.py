import array
from pathlib import Path

import pytest

import isaforge
from isaforge import spirv

SOURCE = (Path(__file__).parent / "shader.spvasm").read_text()


def test_any_buffer_decodes() -> None:
    data = spirv.parse(SOURCE).encode()
    for buffer in (data, bytearray(data), memoryview(data), array.array("I", data)):
        assert bytes(spirv.Module.decode(buffer)) == data
    with pytest.raises(isaforge.Error) as caught:
        spirv.Module.decode(data[:24])
    assert (caught.value.kind, caught.value.offset) == ("Truncated", 20)
    with pytest.raises(TypeError):
        spirv.Module.decode("text")  # type: ignore[arg-type]


def test_operands_are_attributes() -> None:
    module, found = spirv.parse(SOURCE), list[object]()
    for instruction in module:
        match instruction:
            case spirv.OpConstant(value=value) | spirv.OpSpecConstant(value=value):
                found.append(value)
            case spirv.OpEntryPoint(model, function, name, interface):
                found.append((model, module.name(function), name, interface))
            case spirv.OpLoad(memory_access=access):
                found.append(access)
    assert found == [("GLCompute", "main", "main", []), 0, -5, 1.5, None]
    assert module[4].operands[1:] == ["LocalSize", 64, 1, 1]
    assert module[-3].flags == ["may_store"] and len(module) == 36


def test_passes_change_the_reflection() -> None:
    module = spirv.parse(SOURCE)
    first = module[0]
    module.rebind({(0, 2): (1, 0)})
    module.specialize(7, 4.0)
    module.freeze()
    module.prune()
    module.compact()
    [binding] = module.bindings()
    assert (binding.set, binding.binding, binding.descriptor_type) == (1, 0, "storage_buffer")
    assert "OpConstant %float 4" in str(module) and module.push_constants() == []
    assert module.check(target="vulkan1.1") == []
    with pytest.raises(isaforge.StaleError):
        str(first)


def test_the_editor_takes_text() -> None:
    module = spirv.parse(SOURCE)
    [product] = [each for each in module if isinstance(each, spirv.OpFMul)]
    [glsl] = [each.result for each in module if isinstance(each, spirv.OpExtInstImport)]
    kind, old = product.result_type, product.operand_1
    with module.editor() as editor:
        root = editor.insert_before(product, f"OpExtInst %{kind} %{glsl} Sqrt %{old}")
        editor.replace(product, f"OpFAdd %{kind} %{root} %{editor.constant(kind, 0.25)}")
        for wrong in ["OpFAdd %float %1 %2", "%9 = OpNop", "OpNop OpNop", "OpFAdd"]:
            with pytest.raises(isaforge.Error):
                editor.add(wrong)
    [function] = module.functions()
    mnemonics = [each.mnemonic for each in function.instructions()]
    assert mnemonics[3:7] == ["OpLoad", "OpExtInst", "OpFAdd", "OpStore"]
    assert module.check() == [] and function.flow().writes(3) == [f"%{root}"]


def test_an_editor_takes_only_functions_of_its_module() -> None:
    module, other = spirv.parse(SOURCE), spirv.parse(SOURCE)
    with module.editor() as editor:
        for insert in (editor.at_entry, editor.before_exits):
            with pytest.raises(ValueError, match="not in the module"):
                insert(other.functions()[0], "OpNop")
        editor.before_exits(module.functions()[0], "OpNop")
        editor.apply()
    assert len(module) == len(other) + 1
