//! Graphs and liveness, with one class for every ISA.
//!
//! A `Flow` copies the graph and the accesses out of its function, so it stays valid whatever is
//! edited later. Each analysis runs when it is first asked for.

use std::sync::{Arc, OnceLock};

use isaforge_core::flow::{
    Access, Accesses, BitSet, BlockId, Dominators, Graph, Liveness, Loops, RegisterId,
};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

/// What a `Flow` and its blocks share.
struct Analyses {
    graph: Graph,
    accesses: Accesses,
    registers: Vec<String>,
    liveness: OnceLock<Liveness>,
    dominators: OnceLock<Dominators>,
    loops: OnceLock<Loops>,
}

impl Analyses {
    fn liveness(&self, py: Python<'_>) -> &Liveness {
        match self.liveness.get() {
            Some(liveness) => liveness,
            None => py.detach(|| {
                self.liveness.get_or_init(|| Liveness::new(&self.graph, &self.accesses))
            }),
        }
    }

    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.graph))
    }

    fn names(&self, live: &BitSet<RegisterId>) -> Vec<&str> {
        live.iter().map(|id| &*self.registers[id.index()]).collect()
    }
}

/// The control-flow graph of a function, and what its instructions do with registers.
#[pyclass(frozen, module = "isaforge")]
pub(crate) struct Flow(Arc<Analyses>);

impl Flow {
    pub(crate) fn new<R: ToString>(
        graph: &Graph,
        accesses: &Accesses,
        register: impl Fn(RegisterId) -> R,
    ) -> Self {
        let ids = (0..accesses.register_count()).map(RegisterId::new);
        let (liveness, dominators, loops) = Default::default();
        let registers = ids.map(|id| register(id).to_string()).collect();
        let (graph, accesses) = (graph.clone(), accesses.clone());
        Self(Arc::new(Analyses { graph, accesses, registers, liveness, dominators, loops }))
    }

    fn accessed(&self, position: usize, is_wanted: fn(Access) -> bool) -> PyResult<Vec<&str>> {
        let Self(all) = self;
        self.block_at(position)?;
        let wanted = all.accesses.at(position).filter(|&(_, access)| is_wanted(access));
        Ok(all.names(&wanted.map(|(id, _)| id).collect()))
    }
}

#[pymethods]
impl Flow {
    #[getter]
    fn blocks(&self) -> Vec<Block> {
        let Self(all) = self;
        all.graph.blocks().map(|id| Block { all: Arc::clone(all), id }).collect()
    }

    #[getter]
    fn is_exact(&self, py: Python<'_>) -> bool {
        self.0.liveness(py).is_exact()
    }

    fn block_at(&self, position: usize) -> PyResult<Block> {
        let Self(all) = self;
        let id = all
            .graph
            .block_at(position)
            .ok_or_else(|| PyIndexError::new_err("no such position"))?;
        Ok(Block { all: Arc::clone(all), id })
    }

    fn reads(&self, position: usize) -> PyResult<Vec<&str>> {
        self.accessed(position, |access| access == Access::Read)
    }

    fn writes(&self, position: usize) -> PyResult<Vec<&str>> {
        self.accessed(position, |access| access != Access::Read)
    }

    fn live_before(&self, py: Python<'_>, position: usize) -> PyResult<Vec<&str>> {
        let (Self(all), block) = (self, self.block_at(position)?.id);
        let mut cursor = all.liveness(py).cursor(&all.graph, &all.accesses, block);
        Ok(all.names(cursor.move_before(position)))
    }

    fn __repr__(&self) -> String {
        format!("<Flow of {} blocks>", self.0.graph.block_count())
    }
}

/// A basic block.
#[pyclass(frozen, module = "isaforge")]
pub(crate) struct Block {
    all: Arc<Analyses>,
    id: BlockId,
}

impl Block {
    fn sibling(&self, id: BlockId) -> Self {
        Self { all: Arc::clone(&self.all), id }
    }
}

#[pymethods]
impl Block {
    #[getter]
    fn index(&self) -> usize {
        self.id.index()
    }

    #[getter]
    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyRange>> {
        let range = self.all.graph.range(self.id);
        pyo3::types::PyRange::new(py, range.start.cast_signed(), range.end.cast_signed())
    }

    #[getter]
    fn successors(&self) -> Vec<Self> {
        self.all.graph.successors(self.id).iter().map(|&id| self.sibling(id)).collect()
    }

    #[getter]
    fn predecessors(&self) -> Vec<Self> {
        self.all.graph.predecessors(self.id).iter().map(|&id| self.sibling(id)).collect()
    }

    #[getter]
    fn has_unknown_successors(&self) -> bool {
        self.all.graph.has_unknown_successors(self.id)
    }

    #[getter]
    fn is_exit(&self) -> bool {
        self.all.graph.is_exit(self.id)
    }

    #[getter]
    fn immediate_dominator(&self) -> Option<Self> {
        self.all.dominators().immediate(self.id).map(|id| self.sibling(id))
    }

    #[getter]
    fn loop_depth(&self) -> usize {
        let all = &self.all;
        all.loops.get_or_init(|| Loops::new(&all.graph, all.dominators())).depth(self.id)
    }

    #[getter]
    fn live_in(&self, py: Python<'_>) -> Vec<&str> {
        self.all.names(self.all.liveness(py).live_in(self.id))
    }

    #[getter]
    fn live_out(&self, py: Python<'_>) -> Vec<&str> {
        self.all.names(self.all.liveness(py).live_out(&self.all.graph, self.id))
    }

    fn __eq__(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.all, &other.all) && self.id == other.id
    }

    fn __hash__(&self) -> usize {
        self.id.index()
    }

    fn __repr__(&self) -> String {
        format!("<Block {} at {:?}>", self.id.index(), self.all.graph.range(self.id))
    }
}
