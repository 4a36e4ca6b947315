"""Prints the Vulkan pipeline layout that a shader needs.

python pipeline_layout.py shader.spv
"""

import itertools
import sys

import isaforge

if __name__ == "__main__":
    shader = isaforge.open(sys.argv[1]).info()
    print("stages:", ", ".join(entry.stage for entry in shader.entry_points))
    bindings = sorted(shader.bindings, key=lambda each: (each.set or 0, each.binding))
    for number, members in itertools.groupby(bindings, key=lambda each: each.set or 0):
        print(f"set {number}:")
        for each in members:
            count = "any number" if each.count == 0 else each.count
            print(f"  binding {each.binding}: {each.descriptor_type} x {count} ({each.name})")
    for block in shader.push_constants:
        print(f"push constants: {block.size} bytes at offset {block.offset}")
