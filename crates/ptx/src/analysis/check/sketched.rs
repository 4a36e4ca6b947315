//! Checks the instructions that were only [sketched](crate::parser::sketch).
//!
//! If each register of a line lies within the range that its pattern's register stands for, the line
//! has the pattern's types, and is as right as the pattern. So only patterns go through the checks
//! proper, and only when the types of their registers change. Any other case is a [`Doubt`].

use isaforge_core::flow::Access;
use isaforge_core::{Span, sort};

use super::Checker;
use super::operands::Names;
use crate::analysis::registers::for_each_name;
use crate::analysis::scope::{Binding, split_number};
use crate::parser::sketch::{Line, Run, Sketches};
use crate::types::StateSpace;
use crate::{Declaration, Definition, Guarded, Scope, Statement, Target};

/// Says that only the whole tree can tell whether the module is right.
pub(super) struct Doubt;

/// What is known of one pattern.
#[derive(Default)]
struct Resolved<'m> {
    /// The reads, and then the writes.
    uses: Vec<Use<'m>>,
    register_count: usize,
    /// The revision of the scope for which `uses` hold.
    revision: Option<u64>,
    /// The target for which the pattern has passed, with the types of `uses`.
    target: Option<Target>,
}

/// A read or a write of one of a pattern's registers.
struct Use<'m> {
    /// Which of the line's numbers is its own.
    place: usize,
    access: Access,
    prefix: &'m str,
    range: Range<'m>,
}

/// A range of registers, such as `%r<9>`.
#[derive(Clone, Copy)]
struct Range<'m> {
    first: Binding<'m>,
    declaration: &'m Declaration,
    count: u64,
}

impl<'m> Range<'m> {
    fn of(prefix: &str, scope: &Scope<'m>) -> Result<Self, Doubt> {
        let (first, count) = scope.range(prefix).ok_or(Doubt)?;
        match first.definition {
            Definition::Variable(declaration, variable)
                if declaration.space == StateSpace::Reg && variable.dimensions.is_empty() =>
            {
                Ok(Self { first, declaration, count })
            }
            _ => Err(Doubt),
        }
    }

    fn has_type_of(&self, other: &Self) -> bool {
        let (own, other) = (self.declaration, other.declaration);
        own.ty == other.ty && own.vector == other.vector
    }
}

pub(super) struct SketchChecker<'m> {
    sketches: &'m Sketches,
    /// Those that have not been checked yet.
    runs: std::slice::Iter<'m, Run>,
    patterns: Vec<Resolved<'m>>,
}

impl<'m> SketchChecker<'m> {
    pub(super) fn new(sketches: &'m Sketches) -> Self {
        let patterns = std::iter::repeat_with(Resolved::default).take(sketches.pattern_count());
        Self { sketches, runs: sketches.runs().iter(), patterns: patterns.collect() }
    }

    /// Checks the lines that `placeholder` stands for, and shows their accesses to the linter. The
    /// span that it gets for a line is empty, because few are needed whole.
    pub(super) fn run(
        &mut self,
        placeholder: &Statement,
        checker: &mut Checker<'m>,
        scope: &Scope<'m>,
    ) -> Result<(), Doubt> {
        // A lenient parse may have dropped some runs with the statement that held them.
        let is_own = |(lines, _): &(&[Line], _)| lines[0].start() == placeholder.span.start();
        let mut contents = self.runs.by_ref().map(|run| self.sketches.content(run));
        let (lines, mut numbers) = contents.find(is_own).ok_or(Doubt)?;
        for &line in lines {
            let resolved = &mut self.patterns[line.pattern as usize];
            if resolved.revision != Some(scope.revision()) || resolved.target != checker.target {
                resolved.update(self.sketches.pattern(line), checker, scope)?;
            }
            let body =
                checker.linter.as_mut().and_then(|linter| linter.body.as_mut()).ok_or(Doubt)?;
            for &Use { place, access, ref range, .. } in &resolved.uses {
                let index = numbers[place].into();
                if index >= range.count {
                    return Err(Doubt);
                }
                let span = Span::new(line.start(), line.start());
                body.access_bound(Binding { index, ..range.first }, access, span);
            }
            numbers = &numbers[resolved.register_count..];
        }
        Ok(())
    }
}

impl<'m> Resolved<'m> {
    #[inline(never)]
    fn update(
        &mut self,
        pattern: &'m Guarded,
        checker: &mut Checker<'m>,
        scope: &Scope<'m>,
    ) -> Result<(), Doubt> {
        let mut has_passed = self.revision.is_some() && self.target == checker.target;
        if self.revision.is_none() {
            self.find_uses(pattern, checker, scope)?;
        }
        for own in &mut self.uses {
            let range = Range::of(own.prefix, scope)?;
            has_passed &= range.has_type_of(&own.range);
            own.range = range;
        }
        if !has_passed {
            let names = Names { scope, span: Span::default(), externs: checker.externs };
            checker.instruction(pattern, &names).map_err(|_| Doubt)?;
        }
        (self.revision, self.target) = (Some(scope.revision()), checker.target);
        Ok(())
    }

    fn find_uses(
        &mut self,
        pattern: &'m Guarded,
        checker: &mut Checker<'m>,
        scope: &Scope<'m>,
    ) -> Result<(), Doubt> {
        let (reading, operands) = checker.readings.read(&pattern.instruction);
        let mut names = Vec::new();
        for_each_name(pattern, reading, operands, |name, access| names.push((name, access)));
        for same in names.chunk_by(|(one, _), (next, _)| std::ptr::eq(*one, *next)) {
            for &(name, access) in same {
                let (prefix, _) = split_number(name).ok_or(Doubt)?;
                let range = Range::of(prefix, scope)?;
                self.uses.push(Use { place: self.register_count, access, prefix, range });
            }
            self.register_count += 1;
        }
        sort::by_key(&mut self.uses, |own| (own.access != Access::Read, own.place));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::CheckOptions;

    /// A module whose last lines are far enough from its end to be sketched.
    fn module(body: &str) -> String {
        let registers = ".reg .pred %p<3>; .reg .b32 %r<4>; .reg .b64 %rd<3>; .reg .f32 %f<3>;";
        format!(".version 8.0 .target sm_80 .entry k() {{ {registers}\n{body}\nL: }}{:300}", "")
    }

    #[test]
    fn ordinary_lines_need_no_tree() {
        let text = module(
            "mov.b32 %r1, 7; @!%p1 ld.global.v2.f32 {%f1, %f2}, [%rd1+-8];
             { .reg .b64 %r1; add.s64 %r1, %r1, 1; } add.s32 %r3, %r1, %r1;
             ret; mul.f32 %f1, %f2, 0f3F800000;",
        );
        let warnings = CheckOptions::default().warnings_by_sketches(&text).unwrap();
        let messages: Vec<_> = warnings.iter().map(|warning| &*warning.message).collect();
        assert_eq!(
            messages,
            [
                "`%p1` is read before anything writes it",
                "`%rd1` is read before anything writes it",
                "`%r1` is read before anything writes it",
                "no path reaches this instruction",
            ]
        );
    }

    const LINE: &str = concat!(
        r"(@!?%p[0-3] )?(add\.s32 %r[0-3], %r[0-4], (%r[0-3]|-?[0-9]{1,2})|mov\.b32 %(r|f|rd)[0-2], 1",
        r"|setp\.eq\.s32 %p[0-2](\|%p1)?, %r1, 2|st\.global\.f32 \[%rd[0-2]\], (%f1|0f0000000A|1)",
        r"|lop3\.b32 %r1, %r2, %r3, %r0, 25[56]|addc\.u32 %r1, %r1, 1|bra L|ret);",
        r"|(mov\.b32|st\.global\.f32|membar\.gl)([ \t]|/\*%r1\*/|é)?(%r0?1, 2|\[(%rd1|4|k)\], ?%f1)?;",
        r"|\{ \.reg \.b(32|64) %r(<2>|1); add\.s32 %r1, %r[0-2], 1; \}",
    );

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

        #[test]
        fn sketches_give_what_the_tree_gives(lines in prop::collection::vec(LINE, 1..7)) {
            let (text, options) = (module(&lines.join("\n")), CheckOptions::default());
            let by_tree = options.check_text(&text).map(|module| Vec::from_iter(module.warnings()));
            prop_assert_eq!(format!("{:?}", options.check_and_warn(&text)), format!("{by_tree:?}"));
        }
    }
}
