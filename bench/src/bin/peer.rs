//! One piece of work by one library, as a process of its own: `peer LIBRARY FILE`.

use std::hint::black_box;

use anyhow::{Context, Result, anyhow, bail};
use ptx_syntax::{PtxUnlexer, PtxUnparser};

/// How often a SPIR-V module is decoded, so that reading the file does not count for much.
const ROUNDS: usize = 10;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (library, path) =
        arguments.next().zip(arguments.next()).context("usage: peer LIBRARY FILE")?;
    let bytes = std::fs::read(path)?;
    if library == "ptx-syntax" {
        let module =
            ptx_syntax::parse_ptx(str::from_utf8(&bytes)?).map_err(|error| anyhow!("{error}"))?;
        print!(
            "{}",
            PtxUnlexer::to_string(&module.to_tokens_spaced())
                .map_err(|error| anyhow!("{error:?}"))?
        );
        return Ok(());
    }
    // Graph and liveness may take the time of two parses, beside the one that they need.
    if library == "ptx-parse" {
        let text = str::from_utf8(&bytes)?;
        for _ in 0..3 {
            black_box(isaforge_ptx::parse(text)?);
        }
        return Ok(());
    }
    if library == "ptx-print" {
        let text = str::from_utf8(&bytes)?;
        let print =
            || Ok(drop(black_box(isaforge_ptx::Unparse::unparse(&isaforge_ptx::parse(text)?))));
        return (0..ROUNDS).try_for_each(|_| print());
    }
    if library == "ptx-flow" {
        for function in isaforge_ptx::parse(str::from_utf8(&bytes)?)?.functions() {
            black_box(function.flow().liveness());
        }
        return Ok(());
    }
    if let Some(work) = library.strip_prefix("amdgpu-") {
        for function in isaforge_amdgpu::CodeObject::decode(&bytes)?.functions() {
            match work {
                "flow" => drop(black_box(function.flow().liveness())),
                _ => (0..3).for_each(|_| _ = black_box(function.instructions().count())),
            }
        }
        return Ok(());
    }
    if library == "spirv-flow" {
        for function in isaforge_spirv::Module::decode(&bytes)?.functions() {
            black_box(function.flow().liveness());
        }
        return Ok(());
    }
    if library == "spirv-decode" {
        return (0..3).try_for_each(|_| visit_operands("isaforge", &bytes));
    }
    if let Some(count) = library.strip_prefix("insert-") {
        return insert(&bytes, count.parse()?);
    }
    (0..ROUNDS).try_for_each(|_| visit_operands(&library, &bytes))
}

/// Makes `count` inserts all over a SPIR-V module, with a look-up before each.
fn insert(bytes: &[u8], count: usize) -> Result<()> {
    use isaforge_spirv::types::{OpCopyObject, OpStore};
    let module = isaforge_spirv::Module::decode(bytes)?;
    let stores =
        module.instructions().filter_map(|next| Some((next, next.to::<OpStore>()?.object)));
    let stores: Vec<_> = stores.collect();
    let mut editor = module.editor();
    for &(store, value) in stores.iter().cycle().take(count) {
        let value_type = module.definition(value).and_then(|found| found.result_type());
        editor.insert_before(
            store,
            OpCopyObject::new(value_type.context("a value has a type")?, value),
        );
    }
    black_box(editor.apply()?);
    Ok(())
}

fn visit_operands(library: &str, bytes: &[u8]) -> Result<()> {
    match library {
        "isaforge" => {
            let module = isaforge_spirv::Module::decode(bytes)?;
            module.instructions().for_each(|instruction| {
                instruction.operands().for_each(|operand| _ = black_box(&operand))
            });
        }
        "rspirv" => {
            let module = rspirv::dr::load_bytes(bytes).map_err(|error| anyhow!("{error}"))?;
            module
                .all_inst_iter()
                .flat_map(|instruction| &instruction.operands)
                .for_each(|operand| _ = black_box(operand));
        }
        "spirt" => {
            for instruction in spirt::spv::read::ModuleParser::read_from_spv_bytes(bytes.to_vec())?
            {
                let instruction = instruction?;
                instruction.ids.iter().for_each(|id| _ = black_box(id));
                instruction.imms.iter().for_each(|literal| _ = black_box(literal));
            }
        }
        _ => bail!("unknown library {library}"),
    }
    Ok(())
}
