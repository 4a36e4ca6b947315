"""PTX. `__init__.pyi` describes what the native module puts here."""

from .. import _classes
from . import instructions

_classes.export(globals())
_classes.offer_instructions("ptx", globals()["Instruction"], globals(), vars(instructions))
