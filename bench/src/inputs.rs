//! The inputs: code that llc compiles from seeded functions, and a made-up shader.

use std::fmt::Write as _;
use std::fs;

use anyhow::Result;
use isaforge_core::bits::engine::random;

use crate::measure::{command, once};

/// Steps of a function. `$` is the number of the step, and `A` and `B` are those of earlier ones.
const STEPS: [&str; 12] = [
    "%i$ = add i32 %iA, %iB\n%f$ = fmul float %fA, %fB",
    "%i$ = mul i32 %iA, %iB\n%f$ = fadd float %fA, 1.5",
    "%i$ = xor i32 %iA, 12345\n%f$ = fsub float %fA, %fB",
    "%i$ = shl i32 %iA, 3\n%f$ = sitofp i32 %iB to float",
    "%i$ = fptosi float %fA to i32\n%f$ = fmul float %fB, 2.0",
    "%c$ = icmp slt i32 %iA, %iB\n%i$ = select i1 %c$, i32 %iA, i32 7\n%f$ = select i1 %c$, float %fA, float %fB",
    "%p$ = getelementptr i32, ptr addrspace(1) %data, i32 %iA\n%i$ = load i32, ptr addrspace(1) %p$\n%f$ = fadd float %fA, %fB",
    "%p$ = getelementptr float, ptr addrspace(1) %data, i32 %iA\n%f$ = load float, ptr addrspace(1) %p$\n%i$ = and i32 %iA, %iB",
    "%p$ = getelementptr float, ptr addrspace(1) %data, i32 %iB\nstore float %fA, ptr addrspace(1) %p$\n%i$ = sub i32 %iA, %iB\n%f$ = fneg float %fB",
    "%i$ = or i32 %iA, %iB\n%f$ = fdiv float %fA, %fB",
    "%i$ = lshr i32 %iA, %iB\n%f$ = call float @llvm.fma.f32(float %fA, float %fB, float %fA)",
    "%c$ = fcmp olt float %fA, %fB\nbr i1 %c$, label %t$, label %e$\nt$:\nstore volatile i32 %iA, ptr addrspace(1) %data\nbr label %e$\ne$:\n%i$ = add i32 %iB, 1\n%f$ = fadd float %fA, %fA",
];

fn functions(count: usize) -> String {
    let (mut random, mut text) = (random(1), String::new());
    for function in 0..count {
        let _ = writeln!(
            text,
            "define float @work{function}(ptr addrspace(1) %data, i32 %i0, float %f0) {{"
        );
        for step in 1..=200_u64 {
            let (earlier, pattern) =
                (step.saturating_sub(2 + random() % 8), STEPS[random() as usize % STEPS.len()]);
            text += &pattern
                .replace('$', &step.to_string())
                .replace('A', &(step - 1).to_string())
                .replace('B', &earlier.to_string());
            text.push('\n');
        }
        text += "ret float %f200\n}\n";
    }
    text
}

/// Compiles `count` different functions: no input repeats a part of itself.
fn compile(count: usize, options: &str) -> Result<()> {
    fs::write("functions.ll", functions(count))?;
    once(&mut command(&format!("llc-22 -asm-verbose=0 functions.ll {options}"))).map(drop)
}

const SHADER_TYPES: &str = "%float = OpTypeFloat 32\n%int = OpTypeInt 32 1\n%bool = OpTypeBool\n%vec = OpTypeVector %float 4\n\
    %pointer = OpTypePointer Function %vec\n%part = OpTypePointer Function %float\n%type = OpTypeFunction %vec %vec\n\
    %half = OpConstant %float 0.5\n%two = OpConstant %int 2\n";

/// Steps of a SPIR-V function. `#` is the number of the function.
const SHADER_STEPS: [&str; 7] = [
    "%v$ = OpFAdd %vec %vA %vB",
    "%v$ = OpFMul %vec %vA %vB",
    "OpStore %local# %vA\n%v$ = OpLoad %vec %local#",
    "%v$ = OpExtInst %vec %glsl Fma %vA %vB %vA",
    "%v$ = OpVectorShuffle %vec %vA %vB 0 5 2 7",
    "%p$ = OpAccessChain %part %local# %two\n%s$ = OpLoad %float %p$ Aligned 4\n%v$ = OpVectorTimesScalar %vec %vA %s$",
    "%s$ = OpCompositeExtract %float %vA 1\n%c$ = OpFOrdLessThan %bool %s$ %half\nOpSelectionMerge %e$ None\nOpBranchConditional %c$ %t$ %e$\n\
     %t$ = OpLabel\nOpStore %local# %vB\nOpBranch %e$\n%e$ = OpLabel\n%v$ = OpLoad %vec %local#",
];

fn shader() -> String {
    let (mut random, mut names, mut code) = (random(1), String::new(), String::new());
    for function in 0..1000_u64 {
        let first = function * 100;
        let _ = writeln!(
            names,
            "OpName %f{function} \"shade{function}\"\nOpName %local{function} \"colour{function}\""
        );
        let _ = writeln!(
            code,
            "%f{function} = OpFunction %vec None %type\n%v{first} = OpFunctionParameter %vec"
        );
        let _ = writeln!(
            code,
            "%entry{function} = OpLabel\n%local{function} = OpVariable %pointer Function"
        );
        for step in first + 1..first + 100 {
            let (earlier, pattern) = (
                step.saturating_sub(2 + random() % 8).max(first),
                SHADER_STEPS[random() as usize % SHADER_STEPS.len()],
            );
            let named = pattern
                .replace("%vA", &format!("%v{}", step - 1))
                .replace("%vB", &format!("%v{earlier}"));
            let _ = writeln!(
                code,
                "{}",
                named.replace('$', &step.to_string()).replace('#', &function.to_string())
            );
        }
        let _ = writeln!(code, "OpReturnValue %v{}\nOpFunctionEnd", first + 99);
    }
    let head = "; Version: 1.3\nOpCapability Shader\nOpCapability Linkage\n%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n";
    [head, &names, SHADER_TYPES, &code].concat()
}

/// Random RV32I instructions, with a label and a branch back to it in every twenty lines.
fn rv32i_program() -> String {
    let (mut random, mut text) = (random(1), String::new());
    for line in 0..400_000 {
        let [d, a, b] = [(); 3].map(|()| random() % 32);
        let number = (random() % 4096) as i64 - 2048;
        let _ = match (line % 20, random() % 5) {
            (0, _) => writeln!(text, ".L{}:", line / 20),
            (19, _) => writeln!(text, "\tbne x{a}, x{b}, .L{}", line / 20),
            (_, 0) => writeln!(text, "\tadd x{d}, x{a}, x{b}"),
            (_, 1) => writeln!(text, "\txor x{d}, x{a}, x{b}"),
            (_, 2) => writeln!(text, "\taddi x{d}, x{a}, {number}"),
            (_, 3) => writeln!(text, "\tlw x{d}, {number}(x{a})"),
            _ => writeln!(text, "\tsw x{d}, {number}(x{a})"),
        };
    }
    text
}

/// Three copies of all the code of `listing` as one function, of about a million instructions.
fn one_function(listing: &str) -> String {
    let is_code = |line: &&str| !line.starts_with("\t.") && !line.contains("s_setpc");
    let lines = listing.lines().filter(|line| line.starts_with('\t') || line.starts_with(".LBB"));
    let lines = lines.take_while(|line| !line.contains(".amdgpu_metadata")).filter(is_code);
    let code: String = lines.flat_map(|line| [line, "\n"]).collect();
    let copies = ["a", "b", "c"].map(|copy| code.replace(".LBB", &format!(".L{copy}")));
    format!(".type f,@function\nf:\n{}s_endpgm\n", copies.concat())
}

/// The module with three functions in four exported, under names that start with `prefix`.
fn exporting(module: &isaforge_spirv::Module, prefix: &str) -> Result<isaforge_spirv::Module> {
    use isaforge_spirv::types::{Decoration, LinkageType, OpDecorate};
    let mut editor = module.editor();
    for (number, function) in module.functions().enumerate().filter(|(number, _)| number % 4 != 0) {
        let linkage =
            Decoration::LinkageAttributes(format!("{prefix}{number}"), LinkageType::Export);
        editor.add(OpDecorate::new(function.id(), linkage));
    }
    Ok(editor.apply()?)
}

/// Writes every input to the current folder.
pub(crate) fn write() -> Result<()> {
    compile(200, "-mtriple=nvptx64 -mcpu=sm_80 -o big.ptx")?;
    for target in ["gfx900", "gfx1100"] {
        compile(400, &format!("-mtriple=amdgcn-amd-amdhsa -mcpu={target} -o {target}.s"))?;
    }
    fs::write("one.s", one_function(&fs::read_to_string("gfx900.s")?))?;
    once(&mut command("isaforge asm --target gfx900 one.s -o one.o"))?;
    compile(100, "-mtriple=x86_64 -filetype=obj -o x86.o")?;
    once(&mut command("llvm-objcopy-22 -O binary --only-section=.text x86.o x86.bin"))?;
    fs::copy(std::env::var("ISAFORGE_NVJPEG")?, "libnvjpeg.so")?;
    fs::create_dir_all("rv32i")?;
    fs::write("rv32i/isa.toml", include_str!("../../examples/rv32i/grammar/isa.toml"))?;
    fs::write("rv32i.s", rv32i_program())?;
    once(&mut command("isaforge asm --grammar rv32i rv32i.s -o rv32i.bin"))?;
    let module = isaforge_spirv::parse(&shader())?;
    fs::write("big.spv", module.encode())?;
    fs::write("big.spvasm", module.to_string())?;
    fs::write("library.spv", exporting(&module, "a")?.encode())?;
    fs::write("other.spv", exporting(&module, "b")?.encode())?;
    crate::growth::write_inputs()
}
