"""Fills the package's modules from the native one, and makes instruction classes on demand.

The ISAs have thousands of instructions. So every instruction of an ISA is an object of one native
class, and a class such as `ptx.Prmt` only recognises its own. That is enough for `isinstance` and
`match`, and `import isaforge` pays for none of them.
"""

from __future__ import annotations

from . import _native

# Importing `typing` would double the time that `import isaforge` takes.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class InstructionClass(type):
    """The type of the classes that stand for one form or opcode."""

    def __instancecheck__(cls, instance: object) -> bool:
        base = cls.__bases__[0]
        return isinstance(instance, base) and instance._class_name == cls.__name__  # type: ignore[attr-defined]


def _construct(cls: Any, **fields: object) -> Any:
    if not hasattr(cls, "_build"):
        raise TypeError(f"make a {cls.__name__} with Instruction.parse")
    return cls._build(cls.__name__, fields)


def export(namespace: dict[str, Any]) -> list[str]:
    """Adds the native names of the module whose globals are `namespace`, and returns them."""
    part = _native.part(namespace["__name__"])
    names: list[str] = part.__all__
    namespace.update((name, getattr(part, name)) for name in names)
    return names


def offer_instructions(isa: str, base: type, *namespaces: dict[str, Any]) -> None:
    """Lets modules give the instruction classes of an ISA as their attributes."""
    described: dict[str, tuple[str, list[str]]] = {}
    made: dict[str, type] = {}

    def descriptions() -> dict[str, tuple[str, list[str]]]:
        if not described:
            described.update((name, (doc, fields)) for name, doc, fields in _native.classes(isa))
        return described

    def find(name: str) -> type:
        if name not in made:
            if not name[:1].isupper() or name not in descriptions():
                raise AttributeError(f"module 'isaforge.{isa}' has no attribute '{name}'")
            doc, operands = described[name]
            members = {
                "__doc__": doc,
                "__match_args__": tuple(operands),
                "__module__": f"isaforge.{isa}",
                "__new__": _construct,
                "__slots__": (),
            }
            made.setdefault(name, InstructionClass(name, (base,), members))
        return made[name]

    for namespace in namespaces:
        namespace["__getattr__"] = find
        namespace["__dir__"] = lambda namespace=namespace: [*namespace, *descriptions()]
