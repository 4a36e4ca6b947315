//! The instruction classes of each ISA and their attributes, as the descriptors give them.

use std::fmt::Debug;

use heck::ToSnakeCase;
use isaforge_core::bits::{Descriptor, InstructionSet};
use isaforge_spirv::grammar::{self, Category, OperandInfo, Quantifier};

/// The names of the ISAs that have a module in the package.
pub const ISAS: [&str; 4] = ["ptx", "spirv", "amdgpu", "r600"];

/// Python's keywords that are in lower case, and the attributes of any ISA's `Instruction`.
const RESERVED: &str = "and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with \
    yield accesses decode encode flags guard index mnemonic modifiers offset opcode operands parse \
    position reads size slot syntax target words writes";

/// The class of one form or opcode.
#[derive(Debug)]
pub struct Class {
    /// Its name, which is that of the Rust struct or variant.
    pub name: String,
    /// Its docstring.
    pub doc: String,
    /// Its attributes, with the operands first and in their order.
    pub fields: Vec<Field>,
}

/// An attribute of a [`Class`].
#[derive(Debug)]
pub struct Field {
    /// Its name in Python.
    pub name: String,
    /// Its type, as a stub writes it.
    pub annotation: String,
    /// Whether a `match` may give it by position.
    pub is_operand: bool,
    /// Whether a constructor may go without it.
    pub is_optional: bool,
}

/// The classes of one of the [`ISAS`]. Any other name has none.
pub fn classes(isa: &str) -> Vec<Class> {
    match isa {
        "ptx" => isaforge_ptx::Descriptor::all().map(ptx_class).collect(),
        "spirv" => grammar::core().instructions().iter().map(spirv_class).collect(),
        "amdgpu" => {
            let opcodes = isaforge_amdgpu::Opcode::ALL.iter();
            opcodes.map(|opcode| bits_class(opcode, opcode.descriptor(), "str")).collect()
        }
        "r600" => {
            let opcodes = isaforge_r600::Opcode::ALL.iter();
            opcodes.map(|opcode| bits_class(opcode, opcode.descriptor(), "Any")).collect()
        }
        _ => Vec::new(),
    }
}

/// The attribute for a field of a grammar. A reserved word gets a `_` after it.
pub fn attribute_name(field: &str) -> String {
    let is_plain = field.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let name = if is_plain { field.to_owned() } else { field.to_snake_case() };
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        format!("_{name}")
    } else if RESERVED.split_whitespace().any(|word| word == name) {
        name + "_"
    } else {
        name
    }
}

fn or_none(annotation: &str, is_optional: bool) -> String {
    if is_optional { format!("{annotation} | None") } else { annotation.to_owned() }
}

/// Whether a PTX modifier is one word that is there or not, and so a `bool`.
pub fn is_flag(modifier: &isaforge_ptx::ModifierInfo) -> bool {
    modifier.optional && modifier.values.len() == 1
}

fn ptx_class(form: &isaforge_ptx::Descriptor) -> Class {
    let operands = form.operands().map(|operand| Field {
        name: attribute_name(operand.name),
        annotation: or_none("str", operand.optional),
        is_operand: true,
        is_optional: operand.optional,
    });
    let modifiers = form.modifiers().map(|modifier| Field {
        name: attribute_name(modifier.name),
        annotation: if is_flag(&modifier) {
            "bool".to_owned()
        } else {
            or_none(&format!("Literal{:?}", modifier.values), modifier.optional)
        },
        is_operand: false,
        is_optional: modifier.optional,
    });
    let doc = format!("`{}`: {}", form.syntax(), form.summary());
    Class { name: form.name().to_owned(), doc, fields: operands.chain(modifiers).collect() }
}

/// The attribute of each operand of a SPIR-V instruction. A name that comes again is numbered.
pub fn spirv_attributes(operands: &[OperandInfo]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for operand in operands {
        let words = match (operand.kind().category(), operand.name().split(',').next()) {
            (Category::Result, _) => "result",
            (Category::ResultType, _) => "result type",
            (_, Some(name)) if !name.is_empty() => name,
            _ => operand.kind().name(),
        };
        let name = attribute_name(&words.to_snake_case());
        names.push(if names.contains(&name) { format!("{name}_{}", names.len()) } else { name });
    }
    names
}

fn spirv_class(descriptor: &grammar::Descriptor) -> Class {
    let field = |(operand, name): (&OperandInfo, String)| {
        let one = match operand.kind().category() {
            Category::Result | Category::ResultType | Category::Id | Category::Integer => "int",
            Category::String | Category::Mask => "str",
            Category::Number | Category::Float => "int | float",
            _ => "int | str",
        };
        let annotation = match operand.quantifier() {
            Quantifier::One => one.to_owned(),
            Quantifier::Optional => or_none(one, true),
            Quantifier::Repeated => format!("list[{one}]"),
        };
        Field { name, annotation, is_operand: true, is_optional: false }
    };
    let operands = descriptor.operands();
    Class {
        name: descriptor.name().to_owned(),
        doc: format!("Opcode {}, of the class {}.", descriptor.opcode(), descriptor.class()),
        fields: operands.iter().zip(spirv_attributes(operands)).map(field).collect(),
    }
}

/// The operands are those of the first form on the newest target.
fn bits_class<I: InstructionSet>(
    opcode: impl Debug,
    descriptor: Descriptor<I>,
    annotation: &str,
) -> Class {
    let form = descriptor.targets().last().and_then(|target| descriptor.forms(target).next());
    let mut fields: Vec<Field> = Vec::new();
    for operand in form.iter().flat_map(|form| form.operands()) {
        let (name, annotation) = (attribute_name(operand.name()), annotation.to_owned());
        if !name.is_empty() && fields.iter().all(|field| field.name != name) {
            fields.push(Field { name, annotation, is_operand: true, is_optional: false });
        }
    }
    let doc = format!("`{}`: {}", descriptor.name(), descriptor.summary());
    Class { name: format!("{opcode:?}"), doc: doc.trim_end_matches([':', ' ']).to_owned(), fields }
}
