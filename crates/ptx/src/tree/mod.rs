//! The tree of a module: all of it but the instructions' own structs.

mod comment;
mod constant;
mod debug;
mod declaration;
mod literal;
mod module;
mod name;
mod operand;
mod statement;

pub use comment::Comment;
pub use constant::Constant;
pub use debug::{Data, Inlined, IntermediateSource, Loc, Section, SourceFile, SourcePosition};
pub use declaration::{
    Argument, Attribute, Declaration, Function, FunctionDirective, FunctionKind, Linkage,
    Parameter, Parameters, Pointer, Qualifier, Signature, Variable,
};
pub use literal::{Float, Integer};
pub(crate) use literal::{FloatForm, Radix};
pub use module::Module;
pub use name::{Name, Text};
pub(crate) use operand::WARP_SIZE;
pub use operand::{Address, BinaryOperator, Expression, Operand, UnaryOperator};
pub use statement::{BranchTarget, Guard, Guarded, Statement, StatementKind};
