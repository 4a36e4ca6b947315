//! The directives that every dialect has, and what each name means.

pub(crate) mod conditions;
pub(crate) mod data;
pub(crate) mod expansion;

use conditions::Test;
use data::Data;
use expansion::Repeat;

#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Set {
        is_final: bool,
    },
    Data(Data),
    /// Opens a condition that holds if its test gives `wanted`.
    If {
        test: Test,
        wanted: bool,
    },
    ElseIf,
    Else,
    EndIf,
    Macro,
    PurgeMacro,
    ExitMacro,
    AlternateMacros(bool),
    Repeat(Repeat),
    /// The end of a block. Each opener reads up to its own, so one that is read alone is wrong.
    Closer,
    Include,
    Error,
    Warning,
    End,
}

const fn integers(size: u8) -> Builtin {
    Builtin::Data(Data::Integers { size })
}

const fn align(is_exponent: bool, pattern_size: u8) -> Builtin {
    Builtin::Data(Data::Align { is_exponent, pattern_size })
}

const fn when(test: Test, wanted: bool) -> Builtin {
    Builtin::If { test, wanted }
}

/// The common ones come first, since the table is searched in order.
pub(crate) const BUILTINS: &[(&str, Builtin)] = &[
    (".set", Builtin::Set { is_final: false }),
    (".long", integers(4)),
    (".byte", integers(1)),
    (".short", integers(2)),
    (".quad", integers(8)),
    (".if", when(Test::NonZero, true)),
    (".endif", Builtin::EndIf),
    (".else", Builtin::Else),
    (".elseif", Builtin::ElseIf),
    (".p2align", align(true, 1)),
    (".equ", Builtin::Set { is_final: false }),
    (".equiv", Builtin::Set { is_final: true }),
    (".dc.b", integers(1)),
    (".hword", integers(2)),
    (".2byte", integers(2)),
    (".value", integers(2)),
    (".dc.w", integers(2)),
    (".int", integers(4)),
    (".4byte", integers(4)),
    (".dc.l", integers(4)),
    (".8byte", integers(8)),
    (".octa", Builtin::Data(Data::WideIntegers)),
    (".ascii", Builtin::Data(Data::Strings { is_terminated: false })),
    (".asciz", Builtin::Data(Data::Strings { is_terminated: true })),
    (".string", Builtin::Data(Data::Strings { is_terminated: true })),
    (".float", Builtin::Data(Data::Floats { size: 4 })),
    (".single", Builtin::Data(Data::Floats { size: 4 })),
    (".double", Builtin::Data(Data::Floats { size: 8 })),
    (".uleb128", Builtin::Data(Data::Leb128 { is_signed: false })),
    (".sleb128", Builtin::Data(Data::Leb128 { is_signed: true })),
    (".zero", Builtin::Data(Data::Space)),
    (".space", Builtin::Data(Data::Space)),
    (".skip", Builtin::Data(Data::Space)),
    (".org", Builtin::Data(Data::Org)),
    (".fill", Builtin::Data(Data::Fill)),
    (".incbin", Builtin::Data(Data::File)),
    (".p2alignw", align(true, 2)),
    (".p2alignl", align(true, 4)),
    (".align", align(false, 1)),
    (".balign", align(false, 1)),
    (".balignw", align(false, 2)),
    (".balignl", align(false, 4)),
    (".ifne", when(Test::NonZero, true)),
    (".ifeq", when(Test::NonZero, false)),
    (".ifgt", when(Test::Positive, true)),
    (".ifle", when(Test::Positive, false)),
    (".iflt", when(Test::Negative, true)),
    (".ifge", when(Test::Negative, false)),
    (".ifdef", when(Test::Defined, true)),
    (".ifndef", when(Test::Defined, false)),
    (".ifnotdef", when(Test::Defined, false)),
    (".ifb", when(Test::Blank, true)),
    (".ifnb", when(Test::Blank, false)),
    (".ifc", when(Test::SameText, true)),
    (".ifnc", when(Test::SameText, false)),
    (".ifeqs", when(Test::SameText, true)),
    (".ifnes", when(Test::SameText, false)),
    (".macro", Builtin::Macro),
    (".purgem", Builtin::PurgeMacro),
    (".exitm", Builtin::ExitMacro),
    (".altmacro", Builtin::AlternateMacros(true)),
    (".noaltmacro", Builtin::AlternateMacros(false)),
    (".rept", Builtin::Repeat(Repeat::Count)),
    (".rep", Builtin::Repeat(Repeat::Count)),
    (".irp", Builtin::Repeat(Repeat::Values)),
    (".irpc", Builtin::Repeat(Repeat::Characters)),
    (".endm", Builtin::Closer),
    (".endmacro", Builtin::Closer),
    (".endr", Builtin::Closer),
    (".include", Builtin::Include),
    (".error", Builtin::Error),
    (".err", Builtin::Error),
    (".warning", Builtin::Warning),
    (".print", Builtin::Warning),
    (".end", Builtin::End),
];

/// The meaning of a directive's name, in either case.
pub(crate) fn find(name: &str) -> Option<Builtin> {
    let found = BUILTINS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, builtin)| builtin)
}
