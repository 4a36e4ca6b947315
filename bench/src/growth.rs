//! Awkward shapes of input, each at one size and at ten times that.

use anyhow::Result;

use crate::measure::best;

const SIZES: [usize; 2] = [100_000, 1_000_000];

const PTX: &str = ".version 9.0\n.target sm_90\n";
const KERNEL: &str = ".version 9.0\n.target sm_90\n.entry k() {\n.reg .b32 %r<2>;\n";
const AMDGPU: &str = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n";

/// A name, the arguments, and the text: a head, a line in which `#` counts up, and a tail.
const SHAPES: [(&str, &str, [&str; 3]); 10] = [
    ("PTX, one huge function", "fmt", [KERNEL, "add.s32 %r0, %r1, #;\n", "}"]),
    ("PTX, labels and branches", "check", [KERNEL, "L#: bra L#;\n", "}"]),
    ("PTX, basic blocks", "info", [KERNEL, "L#: bra L#;\n", "}"]),
    ("PTX, dead code", "edit --prune -o -", [KERNEL, "L#: add.s32 %r0, %r0, #; bra L#;\n", "}"]),
    ("PTX, variables", "check", [PTX, ".global .u32 v#;\n", ""]),
    (
        "PTX, one huge initializer",
        "fmt",
        [".version 9.0\n.target sm_90\n.global .u32 table[] = {", "#, ", "0};"],
    ),
    ("SPIR-V `asm`, names", "asm -o -", ["; SPIR-V\n", "%name# = OpTypeVoid\n", ""]),
    ("SPIR-V `dis`, equal names", "dis", ["; SPIR-V\n", "OpName %name# \"same\"\n", ""]),
    ("AMDGPU `asm`, labels and branches", "asm -o -", [AMDGPU, "l#: s_branch l#\n", ""]),
    ("AMDGPU `dis`, functions", "dis", [AMDGPU, ".type f#,@function\nf#: s_branch f#\n", ""]),
];

fn path(shape: usize, size: usize) -> String {
    format!("shape{shape}-{size}")
}

pub(crate) fn write_inputs() -> Result<()> {
    for (index, (_, arguments, [head, line, tail])) in SHAPES.into_iter().enumerate() {
        for size in SIZES {
            let lines: String =
                (0..size).map(|number| line.replace('#', &number.to_string())).collect();
            std::fs::write(path(index, size), [head, &lines, tail].concat())?;
            if arguments == "dis" {
                let file = path(index, size);
                crate::measure::once(&mut crate::measure::command(&format!(
                    "isaforge asm {file} -o binary"
                )))?;
                std::fs::rename("binary", file)?;
            }
        }
    }
    Ok(())
}

pub(crate) fn print() -> Result<()> {
    println!(
        "\n| shape, from 100,000 items to a million | file grows | time grows | memory grows |\n|---|--:|--:|--:|"
    );
    for (index, (name, arguments, _)) in SHAPES.into_iter().enumerate() {
        let lines = SIZES.map(|size| format!("isaforge {arguments} {}", path(index, size)));
        let [small, large] = best([&lines[0], &lines[1]])?;
        let bytes = |size| std::fs::metadata(path(index, size)).map(|file| file.len() as f64);
        println!(
            "| {name} | {:.1}× | {:.1}× | {:.1}× |",
            bytes(SIZES[1])? / bytes(SIZES[0])?,
            large.seconds / small.seconds,
            large.megabytes / small.megabytes
        );
    }
    Ok(())
}
