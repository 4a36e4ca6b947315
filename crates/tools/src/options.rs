//! The settings of every command, in one struct. Each field is a flag of the command line.

use std::path::PathBuf;
use std::str::FromStr;

use isaforge_core::number::parse_integer;

use crate::MessageFormat;

/// What a [`Job`](crate::Job) is asked for, apart from its input. Start from `default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The name of the instruction set, where the input does not tell it.
    pub isa: Option<String>,
    /// Whether `info` is for a person, who gets only a line for each kernel of a large library.
    pub brief: bool,
    /// A processor or an environment. It picks from a container, and implies the instruction set.
    pub target: Option<String>,
    /// How messages are written.
    pub message_format: MessageFormat,
    /// A warning makes the job fail.
    pub deny_warnings: bool,
    /// Only this kernel or function is wanted, by its mangled or demangled name.
    pub kernel: Option<String>,

    /// Binaries are bare code, with no object file around it.
    pub raw: bool,
    /// Each line of the input is one instruction's bytes in hexadecimal.
    pub hex: bool,
    /// A listing shows each instruction's offset.
    pub offsets: bool,
    /// A listing shows source lines as comments.
    pub lines: bool,
    /// A listing shows the counts of live registers as comments.
    pub live: bool,
    /// A listing may use ANSI colours.
    pub color: bool,

    /// Unknown instructions and directives are kept as they are written.
    pub lenient: bool,
    /// Patterns such as `_optix_*`, for names that count as declared.
    pub externs: Vec<String>,

    /// The SPIR-V environment, such as `vulkan1.2`.
    pub target_env: Option<String>,
    /// `%7` gets the number 7.
    pub preserve_numeric_ids: bool,
    /// Ids are shown as numbers.
    pub raw_id: bool,
    /// The listing assembles to the very same bytes.
    pub lossless: bool,
    /// The header's comments are left out.
    pub no_header: bool,
    /// Opcodes are not lined up.
    pub no_indent: bool,
    /// The listing has headings, and shows each id's decorations.
    pub comment: bool,
    /// Blocks are indented by their depth in structured control flow.
    pub nested_indent: bool,
    /// Blocks are shown in the order of structured control flow.
    pub reorder_blocks: bool,

    /// The number of lanes in a wavefront: 32 or 64.
    pub wave_size: Option<u32>,
    /// The spellings that LLVM has dropped since 2015 are taken too.
    pub legacy: bool,
    /// Folders to search for the files of `.include`.
    pub include: Vec<PathBuf>,
    /// Symbols that are defined before the text is read.
    pub defsym: Vec<SymbolDefinition>,
    /// `asm` prints each instruction with its bytes, and goes on past errors.
    pub show_encoding: bool,

    /// `edit` keeps only these kernels or entry points, and what they use.
    pub keep: Vec<String>,
    /// `edit` removes debug information.
    pub strip: bool,
    /// `edit` removes dead code.
    pub prune: bool,
    /// `edit` moves the module to this target.
    pub retarget: Option<String>,
    /// `edit` gives the module the lowest version that it can have.
    pub lowest_version: bool,
    /// `edit` gives these specialization constants new values.
    pub specialize: Vec<Specialization>,
    /// `edit` turns specialization constants into plain ones.
    pub freeze: bool,
    /// `edit` moves these resources.
    pub rebind: Vec<Rebinding>,
    /// `edit` numbers the ids again with no gaps.
    pub compact: bool,
    /// `link` keeps exports, and allows imports that no module exports.
    pub create_library: bool,
}

/// Makes [`Flag`] and [`Options::given`] from one list, so that they cannot differ. Each row has the
/// variant, its spelling, and the test of whether it is given.
macro_rules! flags {
    ($options:ident; $($flag:ident $name:literal $is_given:expr,)*) => {
        /// An option that only some instruction sets have. See [`Isa::flags`](crate::Isa::flags).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Flag {
            $(#[doc = concat!("`", $name, "`")] $flag,)*
        }

        impl Flag {
            /// How the command line spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$flag => $name,)*
                }
            }
        }

        impl Options {
            /// The flags that differ from their defaults.
            pub fn given(&self) -> impl Iterator<Item = Flag> + use<> {
                let $options = self;
                [$($is_given.then_some(Flag::$flag)),*].into_iter().flatten()
            }
        }
    };
}

flags! { options;
    Kernel "--kernel" options.kernel.is_some(),
    Raw "--raw" options.raw,
    Hex "--hex" options.hex,
    Offsets "--offsets" options.offsets,
    Lines "--lines" options.lines,
    Live "--live" options.live,
    Lenient "--lenient" options.lenient,
    Extern "--extern" !options.externs.is_empty(),
    TargetEnv "--target-env" options.target_env.is_some(),
    PreserveNumericIds "--preserve-numeric-ids" options.preserve_numeric_ids,
    RawId "--raw-id" options.raw_id,
    Lossless "--lossless" options.lossless,
    NoHeader "--no-header" options.no_header,
    NoIndent "--no-indent" options.no_indent,
    Comment "--comment" options.comment,
    NestedIndent "--nested-indent" options.nested_indent,
    ReorderBlocks "--reorder-blocks" options.reorder_blocks,
    Wave32 "--wave32" options.wave_size == Some(32),
    Wave64 "--wave64" options.wave_size == Some(64),
    Legacy "--legacy" options.legacy,
    Include "--include" !options.include.is_empty(),
    Defsym "--defsym" !options.defsym.is_empty(),
    ShowEncoding "--show-encoding" options.show_encoding,
    Keep "--keep" !options.keep.is_empty(),
    Strip "--strip" options.strip,
    Prune "--prune" options.prune,
    Retarget "--retarget" options.retarget.is_some(),
    LowestVersion "--lowest-version" options.lowest_version,
    Specialize "--specialize" !options.specialize.is_empty(),
    Freeze "--freeze" options.freeze,
    Rebind "--rebind" !options.rebind.is_empty(),
    Compact "--compact" options.compact,
    CreateLibrary "--create-library" options.create_library,
}

/// `NAME=VALUE`, where the value is an integer as an assembler writes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolDefinition {
    /// The symbol.
    pub name: String,
    /// Its value.
    pub value: i64,
}

impl FromStr for SymbolDefinition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
        let (name, number) = parts.ok_or("expected NAME=VALUE")?;
        let magnitude = number.strip_prefix('-').unwrap_or(number);
        let bits = parse_integer(magnitude.as_bytes()).or(Err("the value is not an integer"))?;
        let value = bits.cast_signed();
        let value = if number.starts_with('-') { value.wrapping_neg() } else { value };
        Ok(Self { name: name.to_owned(), value })
    }
}

/// `ID=VALUE`: a new value for a specialization constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Specialization {
    /// The constant's `SpecId`.
    pub id: u32,
    /// The value as it was typed. Only the constant's type tells how to read it.
    pub value: String,
}

impl FromStr for Specialization {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (id, value) = text.split_once('=').ok_or("expected ID=VALUE")?;
        Ok(Self { id: id.parse().or(Err("the id is not a number"))?, value: value.to_owned() })
    }
}

/// `SET:BINDING`: where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingPoint {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
}

/// `SET:BINDING=SET:BINDING`: a resource's old place and its new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rebinding {
    /// The old place.
    pub from: BindingPoint,
    /// The new place.
    pub to: BindingPoint,
}

impl FromStr for Rebinding {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected SET:BINDING=SET:BINDING, such as 0:1=2:3";
        let point = |text: &str| {
            let (set, binding) = text.split_once(':')?;
            Some(BindingPoint { set: set.parse().ok()?, binding: binding.parse().ok()? })
        };
        let (from, to) = text.split_once('=').ok_or(EXPECTED)?;
        Ok(Self { from: point(from).ok_or(EXPECTED)?, to: point(to).ok_or(EXPECTED)? })
    }
}
