//! The dataflow engine against naive searches of paths, on random functions and on very large ones.

use std::collections::BTreeSet;

use isaforge_core::flow::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const REGISTER_COUNT: usize = 5;
/// Spreads the registers over several nodes of a `BitSet`.
const REGISTER_STRIDE: usize = 140;

#[derive(Clone, Debug, Default)]
struct Instruction {
    accesses: Vec<(RegisterId, Access)>,
    is_unknown: bool,
    /// Where it goes, if it ends a block.
    destinations: Option<Vec<Destination>>,
}

impl Instruction {
    fn has(&self, register: RegisterId, access: Access) -> bool {
        self.accesses.contains(&(register, access))
    }

    fn may_go(&self, destination: Destination) -> bool {
        self.destinations.as_deref().unwrap_or(&[Destination::Next]).contains(&destination)
    }
}

/// The caller reads register 0.
struct Function {
    code: Vec<Instruction>,
    graph: Graph,
    accesses: Accesses,
}

impl Function {
    fn new(code: Vec<Instruction>) -> Self {
        let mut splitter = Splitter::new(code.len());
        let mut accesses = Accesses::new((REGISTER_COUNT - 1) * REGISTER_STRIDE + 1);
        accesses.read_at_exit(RegisterId::new(0));
        for (position, instruction) in code.iter().enumerate() {
            if let Some(destinations) = &instruction.destinations {
                splitter.end_block(position + 1, destinations.iter().copied());
            }
            for &(register, access) in &instruction.accesses {
                accesses.push(position, register, access);
            }
            if instruction.is_unknown {
                accesses.push_unknown(position);
            }
        }
        Self { code, graph: splitter.finish(), accesses }
    }

    /// The positions that may follow `position`. One past the code stands for an exit.
    fn next(&self, position: usize) -> Vec<usize> {
        let exit = self.code.len();
        let starts = self.graph.blocks().map(|block| self.graph.range(block).start);
        let anywhere: Vec<_> = starts.chain([exit]).collect();
        let Some(instruction) = self.code.get(position) else { return Vec::new() };
        let destinations = instruction.destinations.as_deref().unwrap_or(&[Destination::Next]);
        let positions = |destination: &Destination| match *destination {
            Destination::Next => vec![position + 1],
            Destination::Position(target) => vec![target.min(exit)],
            Destination::Exit => vec![exit],
            _ => anywhere.clone(),
        };
        destinations.iter().flat_map(positions).collect()
    }

    /// Where the paths from `starts` get to, if they go on only from where `may_pass` holds.
    fn reach(&self, mut starts: Vec<usize>, may_pass: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let mut reached = BTreeSet::new();
        while let Some(position) = starts.pop() {
            if reached.insert(position) && position < self.code.len() && may_pass(position) {
                starts.extend(self.next(position));
            }
        }
        reached
    }

    /// Where a value that is in `register` at `starts` is still in it.
    fn survives(&self, starts: Vec<usize>, register: RegisterId) -> BTreeSet<usize> {
        self.reach(starts, |position| !self.code[position].has(register, Access::Write))
    }

    fn is_live(&self, start: usize, register: RegisterId) -> bool {
        self.survives(vec![start], register).iter().any(|&position| match self.code.get(position) {
            None => register.index() == 0,
            Some(instruction) => {
                instruction.is_unknown
                    || instruction.has(register, Access::Read)
                    || instruction.may_go(Destination::Unknown)
                        && !instruction.has(register, Access::Write)
            }
        })
    }

    fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let [through, to] = [dominator, block].map(|block| self.graph.range(block).start);
        self.reach(vec![0], |_| true).contains(&to)
            && (through == to || !self.reach(vec![0], |position| position != through).contains(&to))
    }
}

fn registers() -> impl Iterator<Item = RegisterId> {
    (0..REGISTER_COUNT).map(|number| RegisterId::new(number * REGISTER_STRIDE))
}

/// Code in which one instruction in `1 / unknown_share` is unknown, and as many jumps.
fn random_code(unknown_share: f64) -> impl Strategy<Value = Vec<Instruction>> {
    let register = prop::sample::select(Vec::from_iter(registers()));
    let access = prop::sample::select(vec![Access::Read, Access::Write, Access::PartialWrite]);
    (1..28_usize).prop_flat_map(move |length| {
        let known = prop_oneof![
            5 => Just(Destination::Next),
            8 => (0..length + 1).prop_map(Destination::Position),
            1 => Just(Destination::Exit),
        ];
        let destination = (known, prop::bool::weighted(unknown_share))
            .prop_map(|(known, is_unknown)| if is_unknown { Destination::Unknown } else { known });
        let destinations = prop::option::of(prop_oneof![
            1 => vec(destination.clone(), 0..2),
            5 => vec(destination, 2..4),
        ]);
        let accesses = vec((register.clone(), access.clone()), 0..4);
        let instruction = (accesses, prop::bool::weighted(unknown_share), destinations).prop_map(
            |(accesses, is_unknown, destinations)| Instruction {
                accesses,
                is_unknown,
                destinations,
            },
        );
        vec(instruction, length)
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn dominators_lie_on_every_path(code in random_code(0.02)) {
        let function = Function::new(code);
        let dominators = Dominators::new(&function.graph);
        for a in function.graph.blocks() {
            for b in function.graph.blocks() {
                prop_assert_eq!(dominators.dominates(a, b), function.dominates(a, b), "{:?}", (a, b));
            }
        }
    }

    #[test]
    fn a_loop_holds_the_cycles_that_its_header_dominates(code in random_code(0.0)) {
        let function = Function::new(code);
        let graph = &function.graph;
        let dominators = Dominators::new(graph);
        let loops = Loops::new(graph, &dominators);
        for block in graph.blocks() {
            let closes_cycle = |&header: &BlockId| {
                let is_within = |position| dominators.dominates(header, graph.block_at(position).unwrap());
                let after_block = function.next(graph.range(block).end - 1);
                dominators.dominates(header, block)
                    && function.reach(after_block, is_within).contains(&graph.range(header).start)
            };
            let expected: BTreeSet<_> = graph.blocks().filter(closes_cycle).collect();
            let around = std::iter::successors(loops.innermost(block), |&id| loops.parent(id));
            prop_assert_eq!(loops.depth(block), expected.len());
            prop_assert_eq!(BTreeSet::from_iter(around.map(|id| loops.header(id))), expected);
        }
    }

    #[test]
    fn a_register_is_live_if_a_path_reads_it(code in random_code(0.02)) {
        let function = Function::new(code);
        let Function { graph, accesses, .. } = &function;
        let liveness = Liveness::new(graph, accesses);
        let mut most = 0;
        let measure = |live: &BitSet<_>| registers().filter(|&register| live.contains(register)).count();
        for block in graph.blocks() {
            let mut cursor = liveness.cursor(graph, accesses, block);
            most = most.max(measure(liveness.live_out(graph, block)) * usize::from(graph.is_exit(block)));
            for position in graph.range(block).rev() {
                let live = cursor.move_before(position);
                most = most.max(measure(live));
                for register in registers() {
                    prop_assert_eq!(live.contains(register), function.is_live(position, register));
                }
            }
            prop_assert_eq!(cursor.move_before(0), liveness.live_in(block));
        }
        prop_assert_eq!(liveness.peak(graph, accesses, measure).unwrap().count, most);
    }

    #[test]
    fn a_definition_reaches_the_uses_that_its_paths_do(code in random_code(0.0)) {
        let function = Function::new(code);
        let Function { code, graph, accesses } = &function;
        let liveness = Liveness::new(graph, accesses);
        let definitions = Definitions::new(graph, accesses, &Dominators::new(graph), &liveness);
        let reachable = function.reach(vec![0], |_| true);
        for register in registers() {
            let mut expected = vec![Vec::new(); code.len()];
            let mut follow = |definition, starts| {
                let mut uses = Vec::new();
                for position in function.survives(starts, register) {
                    if position == code.len() {
                        uses.extend((register.index() == 0).then_some(Use::Exit));
                    } else if code[position].has(register, Access::Read) {
                        expected[position].push(definition);
                        uses.push(Use::At(position));
                    }
                }
                uses
            };
            follow(Definition::Entry, vec![0]);
            for (position, instruction) in code.iter().enumerate() {
                let writes = instruction.has(register, Access::Write)
                    || instruction.has(register, Access::PartialWrite);
                let mut uses = Vec::new();
                if writes && reachable.contains(&position) {
                    uses = follow(Definition::At(position), function.next(position));
                }
                prop_assert_eq!(definitions.uses(position, register), uses);
            }
            for (position, expected) in expected.into_iter().enumerate() {
                prop_assert_eq!(definitions.reaching(position, register), expected);
            }
        }
    }

    #[test]
    fn a_bit_set_acts_as_an_ordered_set(
        lists in vec(vec(prop_oneof![0..40_usize, 500..530_usize, 0..300_000_usize], 0..30), 3),
        bounds in (0..600_usize, 0..400_000_usize),
    ) {
        let [first, second, removed] = [0, 1, 2].map(|list| BTreeSet::from_iter(lists[list].clone()));
        let bits = |set: &BTreeSet<usize>| BitSet::from_iter(set.iter().copied());
        let original = bits(&first);
        let mut union = original.clone();
        union.union_with(&bits(&second));
        for &member in &removed {
            prop_assert_eq!(union.remove(member), first.contains(&member) || second.contains(&member));
        }
        let expected = &(&first | &second) - &removed;
        prop_assert!(union.iter().eq(expected.iter().copied()));
        prop_assert_eq!(&union, &bits(&expected));
        let range = bounds.0..bounds.1;
        let within = expected.iter().filter(|member| range.contains(member)).count();
        prop_assert_eq!(union.count_in(range), within);
        union.intersect_with(&original);
        prop_assert_eq!(union, bits(&(&first - &removed)));
        prop_assert!(original.iter().eq(first));
    }
}

#[test]
fn what_is_unknown_is_said() {
    let register = RegisterId::new(1);
    let access = |access| Instruction { accesses: vec![(register, access)], ..Default::default() };
    let unknown = Instruction { is_unknown: true, ..Default::default() };
    let jump = Instruction { destinations: Some(vec![Destination::Unknown]), ..Default::default() };
    for (between, known) in [(unknown, Some(Definition::At(0))), (jump, None)] {
        let Function { graph, accesses, .. } =
            Function::new(vec![access(Access::Write), between, access(Access::Read)]);
        let dominators = Dominators::new(&graph);
        assert!(graph.blocks().all(|block| dominators.is_reachable(block)));
        let liveness = Liveness::new(&graph, &accesses);
        assert!(!liveness.is_exact());
        let definitions = Definitions::new(&graph, &accesses, &dominators, &liveness);
        let expected = Vec::from_iter(known.into_iter().chain([Definition::Unknown]));
        assert_eq!(definitions.reaching(2, register), expected);
        assert_eq!(definitions.uses(0, register).last(), Some(&Use::Unknown));
    }
}

#[test]
fn a_cycle_with_two_entries_is_no_loop() {
    let mut splitter = Splitter::new(3);
    splitter.end_block(1, [Destination::Next, Destination::Position(2)]);
    splitter.end_block(3, [Destination::Position(1)]);
    let graph = splitter.finish();
    let loops = Loops::new(&graph, &Dominators::new(&graph));
    assert_eq!((loops.iter().len(), loops.is_complete()), (0, false));
    assert_eq!(
        Vec::from_iter(graph.blocks().map(|block| graph.falls_through(block))),
        [true, true, false]
    );
    assert_eq!(graph.exits().count(), 0);
}

#[test]
fn an_empty_function_has_no_blocks() {
    let Function { graph, accesses, .. } = Function::new(Vec::new());
    let dominators = Dominators::new(&graph);
    let liveness = Liveness::new(&graph, &accesses);
    assert_eq!((graph.entry(), graph.block_at(0)), (None, None));
    assert_eq!(liveness.peak(&graph, &accesses, BitSet::len), None);
    let definitions = Definitions::new(&graph, &accesses, &dominators, &liveness);
    assert_eq!(definitions.reaching(0, RegisterId::new(0)), []);
}

/// Recursion would overflow the stack here, and a flat set for each block would take gigabytes.
#[test]
fn fifty_thousand_nested_loops_each_keep_a_register_live() {
    const DEPTH: usize = 50_000;
    // The writes come first, then the headers from the outermost in, then the latches going out.
    let header = |level: usize| DEPTH + level;
    let latch = |level: usize| 3 * DEPTH - 1 - level;
    let mut splitter = Splitter::new(3 * DEPTH + 1);
    let mut accesses = Accesses::new(DEPTH);
    for level in 0..DEPTH {
        accesses.push(level, RegisterId::new(level), Access::Write);
    }
    for level in 0..DEPTH {
        accesses.push(header(level), RegisterId::new(level), Access::Read);
        let leave = Destination::Position(latch(level) + 1);
        splitter.end_block(header(level) + 1, [Destination::Next, leave]);
        splitter.end_block(latch(level) + 1, [Destination::Position(header(level))]);
    }
    let graph = splitter.finish();
    let dominators = Dominators::new(&graph);
    let innermost = graph.block_at(latch(DEPTH - 1)).unwrap();
    assert_eq!(Loops::new(&graph, &dominators).depth(innermost), DEPTH);
    let liveness = Liveness::new(&graph, &accesses);
    assert_eq!(liveness.live_in(innermost).len(), DEPTH);
    let definitions = Definitions::new(&graph, &accesses, &dominators, &liveness);
    assert_eq!(definitions.uses(7, RegisterId::new(7)), [Use::At(header(7))]);
}

/// Each header lies in the dominance frontier of every block within its loop, so a list of all
/// frontiers would take gigabytes.
#[test]
fn a_write_in_fifty_thousand_nested_loops_reaches_the_outermost() {
    const DEPTH: usize = 50_000;
    // The headers come first, from the outermost in, and then the latches going out.
    let mut splitter = Splitter::new(2 * DEPTH + 1);
    for level in (0..DEPTH).rev() {
        splitter.end_block(2 * DEPTH - level, [Destination::Next, Destination::Position(level)]);
    }
    let graph = splitter.finish();
    let (register, mut accesses) = (RegisterId::new(0), Accesses::new(1));
    accesses.push(0, register, Access::Read);
    accesses.push(DEPTH, register, Access::Write);
    let liveness = Liveness::new(&graph, &accesses);
    let definitions = Definitions::new(&graph, &accesses, &Dominators::new(&graph), &liveness);
    assert_eq!(definitions.reaching(0, register), [Definition::Entry, Definition::At(DEPTH)]);
}
