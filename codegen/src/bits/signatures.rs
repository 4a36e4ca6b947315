//! Signatures: from a row's `is` to the list of its forms.
//!
//! A declared form may stand for many. An `include` brings in all forms of another signature, and an
//! operand of `[operands]` multiplies the form by its alternatives.

use isaforge_core::bits::Role;

use super::schema::{Alternative, Choice, Form, Named, Signature};
use super::source::{Item, Source, Word, report_unknown};
use super::syntax::{self, Node, Spec, push_all};
use super::targets::View;

/// How deep signatures may include each other, and operands be built from operands.
const MAX_DEPTH: usize = 8;

/// How many forms the alternatives of its operands may make of one.
const MAX_COMBINATIONS: usize = 4096;

/// A row's use of a signature: `name(argument, ...) option ...`.
#[derive(Debug)]
pub(super) struct Call<'a> {
    pub(super) is: Word<'a>,
    pub(super) signature: Item<'a, Signature>,
    /// Each parameter, with its argument unless that is `-` or left out.
    arguments: Vec<(&'a str, Option<Word<'a>>)>,
    pub(super) options: u128,
    pub(super) fixed: Item<'a, Named<Choice<u64>>>,
    pub(super) spelling: Option<&'a str>,
    /// The indices of the effects that bear on the opcode's forms.
    pub(super) effects: Vec<usize>,
}

impl<'a> Call<'a> {
    pub(super) fn parse(
        source: &Source<'a>,
        is: Word<'a>,
        fixed: Item<'a, Named<Choice<u64>>>,
    ) -> Option<Self> {
        let report = source.report;
        let (name, rest) = is.text.split_at(is.text.find(['(', ' ']).unwrap_or(is.text.len()));
        let (given, options) = match rest.strip_prefix('(') {
            Some(rest) => {
                rest.split_once(')').or_else(|| report.fail(is.span, "a `)` is missing"))?
            }
            None => ("", rest),
        };
        let (_, signature) = source.signatures.find(is.part(name), report)?;
        let mut given = given.split(',').map(|argument| is.part(argument));
        let mut arguments = Vec::new();
        for param in &signature.value.params {
            let argument = given.next().filter(|argument| !["", "-"].contains(&argument.text));
            arguments.push((param.get_ref().as_str(), argument));
        }
        if given.any(|extra| !extra.text.is_empty()) {
            return report.fail(is.span, format!("`{name}` takes {} arguments", arguments.len()));
        }
        for argument in arguments.iter().filter_map(|(_, argument)| *argument) {
            if source.operands.items.contains_key(argument.text) {
                continue;
            }
            for kind in argument.text.split('.') {
                source.kinds.find(argument.part(kind), report)?;
            }
        }
        let options = option_set(source, options.split_whitespace().map(|option| is.part(option)));
        Some(Self { is, signature, arguments, options, fixed, spelling: None, effects: Vec::new() })
    }

    /// The argument for a parameter. An included signature may ask for one that this one lacks.
    fn argument(&self, source: &Source<'_>, param: Word<'_>) -> Option<&'a str> {
        if let Some((_, argument)) = self.arguments.iter().find(|(name, _)| *name == param.text) {
            return argument.map(|argument| argument.text);
        }
        let params = source.signatures.items.values().flat_map(|signature| &signature.value.params);
        let known = params.map(|known| known.get_ref().as_str());
        if !known.clone().any(|known| known == param.text) {
            report_unknown(source.report, "parameter", param, known);
        }
        None
    }

    /// An operand's kinds with the arguments filled in; nothing if the row lacks one of those.
    pub(super) fn kinds_of(&self, source: &Source<'_>, spec: &Spec<'_>) -> Option<String> {
        let mut kinds = Vec::new();
        for kind in spec.kinds.unwrap_or(&spec.field).split('.').map(str::trim) {
            kinds.push(match kind.strip_prefix('$') {
                Some(param) => self.argument(source, Word { text: param.trim(), ..spec.whole })?,
                None => kind,
            });
        }
        Some(kinds.join("."))
    }

    /// Whether a condition holds for a form of this row that has `options`.
    pub(super) fn holds(&self, view: &View<'_, '_>, condition: Word<'_>, options: u128) -> bool {
        view.holds_for(condition, options, |param| self.argument(view.source(), param).is_some())
    }
}

pub(super) fn option_set<'w>(source: &Source<'_>, names: impl Iterator<Item = Word<'w>>) -> u128 {
    let found = names.filter_map(|name| source.options.index_of(name, source.report));
    found.fold(0, |all, index| all | 1 << (index % 128))
}

/// A form, after the forms that `include` it.
pub(super) type Chain<'a> = Vec<Item<'a, Form>>;

/// The forms of a signature, with each `include` replaced by the forms that it stands for.
pub(super) fn chains<'a>(
    source: &Source<'a>,
    signature: Item<'a, Signature>,
    outer: &Chain<'a>,
) -> Vec<Chain<'a>> {
    let (report, mut all) = (source.report, Vec::new());
    for form in signature.value.forms.iter().map(|form| signature.inner(form)) {
        let chain = [outer.as_slice(), &[form]].concat();
        let Form { include, encoding, syntax, line, .. } = form.value;
        match (include, encoding) {
            _ if chain.len() > MAX_DEPTH => {
                report.error(form.span, "the signature includes itself")
            }
            _ if syntax.is_some() && line.is_some() => {
                report.error(form.span, "a form has a `syntax` or a `line`, not both");
            }
            (None, Some(_)) => all.push(chain),
            (Some(name), None) if syntax.is_none() && line.is_none() => {
                if let Some((_, included)) = source.signatures.find(form.word(name), report) {
                    all.extend(chains(source, included, &chain));
                }
            }
            _ => {
                report.error(form.span, "a form has an `encoding` and its syntax, or an `include`")
            }
        }
    }
    all
}

/// The alternative that a form takes for one of its operands.
#[derive(Clone, Debug)]
pub(super) struct Taken<'a> {
    pub(super) name: &'a str,
    /// The operand's name, which `*` stands for in the alternative.
    pub(super) operand: String,
    pub(super) alternative: Item<'a, Alternative>,
}

/// A form's text with one alternative for each of its operands.
#[derive(Clone, Debug, Default)]
pub(super) struct Combination<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) taken: Vec<Taken<'a>>,
}

/// Each text that a form has, in the order of the alternatives, the last operand's changing first.
pub(super) fn combinations<'a>(
    source: &Source<'a>,
    call: &Call<'a>,
    form: Item<'a, Form>,
) -> Option<Vec<Combination<'a>>> {
    let nodes = match (&form.value.line, &form.value.syntax) {
        (Some(line), _) => syntax::parse(form.word(line), true, source.report)?,
        (None, Some(text)) => syntax::parse(form.word(text), false, source.report)?,
        (None, None) => Vec::new(),
    };
    if source.operands.items.is_empty() {
        return Some(vec![Combination { nodes, taken: Vec::new() }]);
    }
    Expander { source, call, form }.expand(&nodes, 0)
}

struct Expander<'e, 'a> {
    source: &'e Source<'a>,
    call: &'e Call<'a>,
    form: Item<'a, Form>,
}

impl<'a> Expander<'_, 'a> {
    fn expand(&self, nodes: &[Node<'a>], depth: usize) -> Option<Vec<Combination<'a>>> {
        let mut all = vec![Combination::default()];
        for node in nodes {
            let choices = self.choices(node, depth)?;
            if all.len() * choices.len() > MAX_COMBINATIONS {
                let message =
                    format!("the operands make more than {MAX_COMBINATIONS} forms of this one");
                return self.source.report.fail(self.form.span, message);
            }
            let mut longer = Vec::new();
            for start in &all {
                for choice in &choices {
                    let mut joined = start.clone();
                    push_all(&mut joined.nodes, choice.nodes.iter().cloned());
                    joined.taken.extend_from_slice(&choice.taken);
                    longer.push(joined);
                }
            }
            all = longer;
        }
        Some(all)
    }

    fn choices(&self, node: &Node<'a>, depth: usize) -> Option<Vec<Combination<'a>>> {
        let itself = || Some(vec![Combination { nodes: vec![node.clone()], taken: Vec::new() }]);
        match node {
            Node::Group(inner) => {
                let wrap = |Combination { nodes, taken }| Combination {
                    nodes: vec![Node::Group(nodes)],
                    taken,
                };
                Some(self.expand(inner, depth)?.into_iter().map(wrap).collect())
            }
            Node::Operand(spec) if spec.flag.is_none() => {
                let kinds = self.call.kinds_of(self.source, spec).unwrap_or_default();
                match self.source.operands.items.get(kinds.as_str()) {
                    Some(operand) => self.alternatives(spec, *operand, depth),
                    None => itself(),
                }
            }
            _ => itself(),
        }
    }

    fn alternatives(
        &self,
        spec: &Spec<'a>,
        operand: Item<'a, Named<Alternative>>,
        depth: usize,
    ) -> Option<Vec<Combination<'a>>> {
        let report = self.source.report;
        if depth > MAX_DEPTH {
            return report.fail(operand.span, "the operand is built from itself");
        }
        if spec.condition.is_some() {
            return report.fail(
                spec.whole.span,
                "an operand of `[operands]` takes no `if`: give its form a `when`",
            );
        }
        let mut all = Vec::new();
        for (name, value) in operand.value {
            let name = operand.word(name);
            let alternative = Item { file: operand.file, span: name.span, value };
            let mut nodes = syntax::parse(operand.word(&value.syntax), false, report)?;
            bind(&mut nodes, &spec.field, spec.role);
            for mut combination in self.expand(&nodes, depth + 1)? {
                // An operand with one shape adds nothing to the name of a form.
                let name = if operand.value.len() > 1 { name.text } else { "" };
                combination
                    .taken
                    .insert(0, Taken { name, operand: spec.field.clone(), alternative });
                all.push(combination);
            }
            if all.len() > MAX_COMBINATIONS {
                break;
            }
        }
        Some(all)
    }
}

/// Puts an operand's name in the place of each `*`, and gives its role to those that state none.
fn bind(nodes: &mut [Node<'_>], name: &str, role: Option<Role>) {
    for node in nodes {
        match node {
            Node::Group(inner) => bind(inner, name, role),
            Node::Operand(spec) => {
                if spec.field == "*" {
                    spec.role = spec.role.or(role);
                }
                spec.field = spec.field.replace('*', name);
            }
            _ => {}
        }
    }
}
