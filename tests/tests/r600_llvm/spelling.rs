//! Programs in LLVM's spelling, made from the typed values that we decode.

use isaforge_r600::{
    Body, Channel, Component, Context, Instruction, Opcode, Program, Register, Select, Source,
    Value,
};

/// The functions' names, instructions and literals, with single blanks between their words.
pub(crate) fn lines_of_listing(listing: &str) -> Vec<String> {
    let lines = listing.lines().map(|line| line.split(';').next().unwrap_or_default().trim());
    let is_code = |line: &&str| {
        !(line.is_empty()
            || *line == "PAD"
            || line.starts_with('.')
            || line.contains("starting at"))
    };
    let word = |word: &str| match word {
        // Registers that stand for no bits.
        "PredicateBit" | "AR.x" => "T0.X".to_owned(),
        _ => match word.split_once('(').and_then(|(number, _)| number.parse::<i64>().ok()) {
            Some(literal) => (literal as u32).to_string(),
            None => word.to_owned(),
        },
    };
    let words = |line: &str| join(line.replace("BS:", " BS:").split([' ', '\t', ',']).map(word));
    lines.filter(is_code).map(words).collect()
}

fn join(words: impl IntoIterator<Item = String>) -> String {
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn lines_of_program(program: &Program) -> Vec<String> {
    let known = |word: &isaforge_r600::Word| {
        *word.instruction().unwrap_or_else(|| panic!("{word:x?} in\n{program}"))
    };
    let mut lines = vec![format!("{}:", program.name)];
    lines.extend(program.control.iter().map(|placed| control(&known(&placed.word))));
    for clause in &program.clauses {
        match &clause.body {
            Body::Fetch(words) => lines.extend(words.iter().map(|word| fetch(&known(word)))),
            Body::Alu(groups) => {
                for group in groups {
                    lines.extend(group.words.iter().map(|word| alu(&known(word))));
                    let literals = group.literals[..group.literal_count(program.target)].chunks(2);
                    lines.extend(literals.map(|pair| join(pair.iter().map(u32::to_string))));
                }
            }
        }
    }
    lines
}

/// A number, a name or a flag; empty if it is absent or not set.
fn plain(instruction: &Instruction, name: &str) -> String {
    match instruction.operand(name) {
        Some(Value::Number(number)) => number.to_string(),
        Some(Value::Name(name)) => name.to_owned(),
        Some(Value::Flag(true)) => "1".to_owned(),
        _ => String::new(),
    }
}

fn register(instruction: &Instruction, name: &str) -> Register {
    match instruction.operand(name) {
        Some(Value::Register(register)) => register,
        other => panic!("`{name}` of `{instruction}` is {other:?}"),
    }
}

fn letter(channel: Channel) -> String {
    channel.to_string().to_uppercase()
}

fn swizzled(register: Register, masked: &str) -> String {
    let places = register.swizzle.map(|place| match place {
        Component::Channel(channel) => letter(channel),
        Component::Zero => "0".to_owned(),
        Component::One => "1".to_owned(),
        _ => masked.to_owned(),
    });
    format!("T{}.{}", register.gpr, places.concat())
}

fn control(it: &Instruction) -> String {
    let name = match it.opcode() {
        Opcode::Nop if it.flags().ends_program() => "CF_END",
        Opcode::LoopEnd => "END_LOOP",
        Opcode::LoopContinue => "CONTINUE",
        Opcode::ExportDone => "EXPORT",
        opcode => opcode.descriptor().name(),
    };
    let lock = |cache: u8| match it.operand(&format!("kcache{cache}")) {
        Some(Value::CacheLock(lock)) if lock.count != 0 => {
            format!("KC{cache}[CB{}:{}-{}]", lock.bank, lock.first, lock.first + lock.count)
        }
        _ => format!("KC{cache}[]"),
    };
    match (it.operand("addr"), it.form().encoding()) {
        (Some(Value::Clause { context: Context::Alu, address, count }), _) => {
            format!("{name} {} @{address} {} {}", count - 1, lock(0), lock(1))
        }
        (Some(Value::Clause { address, count, .. }), _) => {
            format!("{name} {} @{address}", count - 1)
        }
        (Some(Value::Address(address)), _) if name.contains("LOOP") || name == "CONTINUE" => {
            format!("{name} @{address}")
        }
        (Some(Value::Address(address)), _) => {
            format!("{name} @{address} POP:{}", plain(it, "pop_count"))
        }
        (_, "Export") => format!("{name} {}", swizzled(register(it, "data"), "_")),
        (_, "Rat") => format!("{name} {}", rat(it)),
        _ => name.to_owned(),
    }
}

/// LLVM has a syntax of its own for each operation.
fn rat(it: &Instruction) -> String {
    let (operation, data) = (plain(it, "rat_op"), register(it, "data"));
    let (index, masked) = (register(it, "index_gpr").gpr, swizzled(data, ""));
    let ends = u8::from(it.flags().ends_program());
    let operands = match operation.as_str() {
        "STORE_TYPED" => {
            let id = plain(it, "rat_id");
            let has_end = Opcode::CfEnd.context(it.target()).is_none();
            let ends = if has_end { format!(" {ends}") } else { String::new() };
            format!("RAT({id}) T{} T{index}{ends}", data.gpr)
        }
        "STORE_RAW" => format!("{masked} T{index}.X {ends}"),
        "STORE_DWORD" if !masked.ends_with(".X") => format!("T{} T{index}.X", data.gpr),
        // The value is in x, and the mask in w.
        "MSKOR" => format!("T{}.XW T{index}.X", data.gpr),
        _ => format!("{masked} T{index}.X"),
    };
    format!("{operation} {operands}")
}

fn fetch(it: &Instruction) -> String {
    let (result, source, resource) =
        (register(it, "dst"), register(it, "src"), plain(it, "resource_id"));
    if it.opcode() != Opcode::Vfetch {
        let (result, source) = (swizzled(result, "_"), swizzled(source, "_"));
        let (sampler, normalized) = (plain(it, "sampler_id"), plain(it, "coord_type"));
        let name = it.opcode();
        return format!(
            "TEX_{name} {result} {source} RID:{resource} SID:{sampler} CT:{normalized}"
        );
    }
    let bits: u32 =
        plain(it, "data_format").split('_').filter_map(|part| part.parse::<u32>().ok()).sum();
    let (result, source, offset) =
        (swizzled(result, ""), swizzled(source, ""), plain(it, "offset"));
    format!("VTX_READ_{bits} {result} {source} {offset} #{resource}")
}

fn gpr(number: u8, channel: Channel, relative: bool) -> String {
    match relative {
        true => format!("T({number} + AR.x).{}+", letter(channel)),
        false => format!("T{number}.{}", letter(channel)),
    }
}

fn source(Source { select, channel, relative, absolute, negate, .. }: Source) -> String {
    let name = match select {
        Select::Gpr(number) => gpr(number, channel, relative),
        Select::Cache { cache, index } => format!("KC{cache}[{index}].{}", letter(channel)),
        Select::Literal => format!("literal.{channel}"),
        Select::PreviousVector => format!("PV.{}", letter(channel)),
        Select::PreviousScalar => "PS".to_owned(),
        Select::Inline(name) => name.replace("M_", "-").replace("_INT", ""),
        Select::Special("LDS_OQ_A_POP") => "OQAP".to_owned(),
        other => format!("{other:?}"),
    };
    let (sign, bar) = (if negate { "-" } else { "" }, if absolute { "|" } else { "" });
    format!("{sign}{bar}{name}{bar}")
}

fn alu(it: &Instruction) -> String {
    let name = match it.opcode() {
        Opcode::GroupBarrier => return "GROUP_BARRIER".to_owned(),
        Opcode::MulhiUint => "MULHI",
        Opcode::Mul => "MUL NON-IEEE",
        Opcode::AshrInt => "ASHR",
        Opcode::LshlInt => "LSHL",
        Opcode::LshrInt => "LSHR",
        Opcode::LdsXchgRet => "LDS_WRXCHG_RET",
        opcode => opcode.descriptor().name(),
    };
    let when = |is_set: bool, word: &str| if is_set { word } else { "" }.to_owned();
    let flag = |name: &str, word: &str| when(it.operand(name) == Some(Value::Flag(true)), word);
    let mut words = vec![format!("{name}{}", flag("clamp", "_SAT")), flag("last", "*")];
    words.extend([flag("update_exec_mask", "ExecMask"), flag("update_pred", "Pred")]);
    match it.destination() {
        Some(to) => {
            words.extend([gpr(to.gpr, to.channel, to.relative), when(!to.write, "(MASKED)")])
        }
        None => words.push(when(name.ends_with("_RET"), "OQAP")),
    }
    let named = |name: &str, spellings: &[(&str, &str)]| {
        let found = spellings.iter().find(|(ours, _)| plain(it, name) == *ours);
        found.map_or("", |(_, theirs)| theirs).to_owned()
    };
    words.push(named("omod", &[("MUL2", "* 2.0"), ("MUL4", "* 4.0"), ("DIV2", "/ 2.0")]));
    words.extend(it.sources().map(source));
    let predicates = [("PRED_SEL_ZERO", "Pred_sel_zero"), ("PRED_SEL_ONE", "Pred_sel_one")];
    words.push(named("pred_sel", &predicates));
    words.push(named("bank_swizzle", BANK_SWIZZLES));
    join(words)
}

const BANK_SWIZZLES: &[(&str, &str)] = &[
    ("1", "BS:VEC_021/SCL_122"),
    ("2", "BS:VEC_120/SCL_212"),
    ("3", "BS:VEC_102/SCL_221"),
    ("4", "BS:VEC_201"),
    ("5", "BS:VEC_210"),
];
