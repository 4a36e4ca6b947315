//! Drawing control-flow graphs in Graphviz's DOT language.
//!
//! There is a node for each block and no other, and each node and edge is one line. A taken branch
//! is solid and a fall-through is dashed. Blocks in loops are shaded by their depth, and an edge
//! that closes a loop is blue.

use std::fmt::{self, Display};
use std::ops::Range;

use isaforge_core::flow::{BlockId, Dominators, Graph, Loops};

use crate::demangle;

/// The fill of a block at each depth of loops. Deeper ones get the last.
const LOOP_SHADES: [&str; 3] = ["#e8f0fe", "#d2e3fc", "#aecbfa"];

/// Graphviz refuses a quoted string of more than 16,384 bytes, but joins several with `+`.
const STRING_PIECE: usize = 8192;

/// One drawing, with a frame for each function. It prints as a whole DOT file.
#[derive(Debug, Default)]
pub struct Dot {
    frames: Vec<Frame>,
}

/// A function. Its nodes get their names when it is printed, from its place among the frames.
#[derive(Debug)]
struct Frame {
    label: String,
    /// The attributes of each block.
    nodes: Vec<String>,
    edges: Vec<Edge>,
}

#[derive(Debug)]
struct Edge {
    from: BlockId,
    to: BlockId,
    attributes: &'static str,
}

impl Dot {
    /// Adds a function. `lines` gives the instructions at a block's range of positions.
    pub fn function<L: IntoIterator<Item: Display>>(
        &mut self,
        name: &str,
        graph: &Graph,
        mut lines: impl FnMut(Range<usize>) -> L,
    ) {
        let dominators = Dominators::new(graph);
        let loops = Loops::new(graph, &dominators);
        let title = demangle(name).unwrap_or_else(|| name.to_owned());
        let mut frame = Frame { label: label([title]), nodes: Vec::new(), edges: Vec::new() };
        for block in graph.blocks() {
            let mut text = vec![heading(block, graph, &dominators, &loops)];
            text.extend(lines(graph.range(block)).into_iter().map(|line| format!("  {line}")));
            let mut style = String::new();
            if let Some(level) = loops.depth(block).checked_sub(1) {
                let shade = LOOP_SHADES[level.min(LOOP_SHADES.len() - 1)];
                style = format!(", style=filled, fillcolor=\"{shade}\"");
            }
            if graph.has_unknown_successors(block) {
                style += ", color=red";
            }
            frame.nodes.push(format!("label={}{style}", label(text)));

            for &successor in graph.successors(block) {
                let is_next = successor.index() == block.index() + 1;
                let attributes = if is_next && graph.falls_through(block) {
                    " [style=dashed]"
                } else if dominators.dominates(successor, block) {
                    " [color=blue]"
                } else {
                    ""
                };
                frame.edges.push(Edge { from: block, to: successor, attributes });
            }
        }
        self.frames.push(frame);
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.frames.extend(other.frames);
    }
}

impl Display for Dot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph {{\n  node [shape=box, fontname=monospace];")?;
        for (number, frame) in self.frames.iter().enumerate() {
            writeln!(f, "  subgraph cluster_{number} {{\n    graph [label={}];", frame.label)?;
            for (block, attributes) in frame.nodes.iter().enumerate() {
                writeln!(f, "    f{number}_b{block} [{attributes}];")?;
            }
            for Edge { from, to, attributes } in &frame.edges {
                let (from, to) = (from.index(), to.index());
                writeln!(f, "    f{number}_b{from} -> f{number}_b{to}{attributes};")?;
            }
            writeln!(f, "  }}")?;
        }
        writeln!(f, "}}")
    }
}

fn heading(block: BlockId, graph: &Graph, dominators: &Dominators, loops: &Loops) -> String {
    let is_header = loops.innermost(block).is_some_and(|inner| loops.header(inner) == block);
    let notes = [
        (graph.entry() == Some(block), "entry"),
        (is_header, "loop header"),
        (graph.is_exit(block), "exit"),
        (graph.has_unknown_successors(block), "may jump anywhere"),
        (!dominators.is_reachable(block), "no path from the entry"),
    ];
    let notes: Vec<&str> =
        notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).collect();
    let number = block.index();
    if notes.is_empty() {
        format!("b{number}:")
    } else {
        format!("b{number} ({}):", notes.join(", "))
    }
}

/// A quoted label that shows `lines` as they are, set left.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let mut quoted = String::from('"');
    let mut piece_start = 0;
    for line in lines {
        for character in line.trim_end().chars().chain(['\n']) {
            if quoted.len() - piece_start > STRING_PIECE {
                quoted += "\" + \"";
                piece_start = quoted.len();
            }
            match character {
                '\n' => quoted += "\\l",
                '"' | '\\' => quoted.extend(['\\', character]),
                '&' => quoted += "&amp;",
                _ if character.is_control() => quoted.push(' '),
                _ => quoted.push(character),
            }
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use isaforge_core::flow::{Destination, Splitter};

    use super::*;

    #[test]
    fn a_loop_is_drawn_and_text_is_escaped() {
        let mut splitter = Splitter::new(3);
        splitter.end_block(2, [Destination::Next, Destination::Position(1)]);
        splitter.end_block(3, [Destination::Exit]);
        let mut dot = Dot::default();
        dot.function("a\"b", &splitter.finish(), |range| range.map(|at| format!("op \\N &{at}")));
        let expected = r##"digraph {
  node [shape=box, fontname=monospace];
  subgraph cluster_0 {
    graph [label="a\"b\l"];
    f0_b0 [label="b0 (entry):\l  op \\N &amp;0\l"];
    f0_b1 [label="b1 (loop header):\l  op \\N &amp;1\l", style=filled, fillcolor="#e8f0fe"];
    f0_b2 [label="b2 (exit):\l  op \\N &amp;2\l"];
    f0_b0 -> f0_b1 [style=dashed];
    f0_b1 -> f0_b2 [style=dashed];
    f0_b1 -> f0_b1 [color=blue];
  }
}
"##;
        assert_eq!(dot.to_string(), expected);
    }
}
