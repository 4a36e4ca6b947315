//! Prints variables, parameters and functions. Qualifiers keep the order in which they were read, and
//! a list of parameters stays on one line if it was written on one.

use super::Printer;
use crate::parser::declaration::PRAGMA;
use crate::{
    Argument, Attribute, Comment, Declaration, Function, FunctionDirective, FunctionKind, Modifier,
    Name, Parameters, Qualifier, Signature, Variable,
};

impl Printer<'_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        self.unterminated(declaration);
        self.text.push(';');
    }

    /// A declaration without its `;`, as a parameter is written.
    fn unterminated(&mut self, declaration: &Declaration) {
        let Declaration { linkage, space, qualifiers, vector, ty, pointer, .. } = declaration;
        if let Some(linkage) = linkage {
            self.text.extend([linkage.directive(), " "]);
        }
        let (leading, others) =
            qualifiers.split_at(declaration.leading_qualifiers.min(qualifiers.len()));
        leading.iter().for_each(|qualifier| self.qualifier(qualifier));
        self.keyword(*space);
        others.iter().for_each(|qualifier| self.qualifier(qualifier));
        if let Some(vector) = vector {
            self.keyword(*vector);
        }
        self.keyword(*ty);
        if let Some(pointer) = pointer {
            if !pointer.implicit || pointer.space.is_some() {
                self.push(".ptr ");
            }
            if let Some(space) = pointer.space {
                self.keyword(space);
            }
            if let Some(bytes) = pointer.align {
                self.qualifier(&Qualifier::Align(bytes));
            }
        }
        self.separated(&declaration.variables, Self::variable);
    }

    fn keyword(&mut self, modifier: impl Modifier) {
        self.text.extend([".", modifier.as_str(), " "]);
    }

    fn qualifier(&mut self, qualifier: &Qualifier) {
        match qualifier {
            Qualifier::Align(bytes) => self.numbered(".align ", *bytes),
            Qualifier::Attributes(attributes) => self.attributes(attributes),
        }
        self.text.push(' ');
    }

    fn attributes(&mut self, attributes: &[Attribute]) {
        self.push(".attribute(");
        self.separated(attributes, |printer, attribute| match *attribute {
            Attribute::Managed => printer.push(".managed"),
            Attribute::Unified(high, low) => {
                printer.push(&format!(".unified({high:#x}, {low:#x})"))
            }
        });
        self.text.push(')');
    }

    pub(super) fn counted(&mut self, name: &Name, count: Option<u64>) {
        self.push(name);
        if let Some(count) = count {
            self.numbered("<", count);
            self.text.push('>');
        }
    }

    fn variable(&mut self, variable: &Variable) {
        self.counted(&variable.name, variable.count);
        for dimension in &variable.dimensions {
            self.text.push('[');
            if let Some(size) = dimension {
                self.numbered("", *size);
            }
            self.text.push(']');
        }
        if let Some(initializer) = &variable.initializer {
            self.push(" = ");
            self.operand(initializer);
        }
    }

    pub(super) fn function(&mut self, function: &Function) {
        let Function { linkage, kind, attributes, name, signature, body, unterminated, .. } =
            function;
        if let Some(linkage) = linkage {
            self.text.extend([linkage.directive(), " "]);
        }
        self.push(if *kind == FunctionKind::Kernel { ".entry " } else { ".func " });
        if !attributes.is_empty() {
            self.attributes(attributes);
            self.text.push(' ');
        }
        self.line = super::statement::Line::Code;
        self.head(name, signature, true);
        for directive in &signature.directives {
            self.new_line(self.depth);
            self.function_directive(directive);
        }
        match body {
            Some(body) => {
                self.new_line(self.depth);
                self.braced(body);
            }
            None if *unterminated => {}
            None => self.text.push(';'),
        }
    }

    pub(super) fn prototype(&mut self, name: &Name, signature: &Signature) {
        self.text.extend([name, ": .callprototype "]);
        self.head("_ ", signature, false);
        for directive in &signature.directives {
            self.text.push(' ');
            self.function_directive(directive);
        }
        self.text.push(';');
    }

    /// The results, the name and the parameters.
    fn head(&mut self, name: &str, signature: &Signature, as_lines: bool) {
        if let Some(returns) = &signature.returns {
            self.parameters(returns, false);
            self.text.push(' ');
        }
        self.push(name);
        if let Some(parameters) = &signature.parameters {
            self.parameters(parameters, as_lines);
        }
    }

    fn parameters(&mut self, parameters: &Parameters, as_lines: bool) {
        let Parameters { items, comments, is_one_line } = parameters;
        let has_comments =
            !comments.is_empty() || items.iter().any(|item| !item.comments.is_empty());
        let as_lines = as_lines && !is_one_line && !items.is_empty() || has_comments;
        self.text.push('(');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.push(if as_lines { "," } else { ", " });
            }
            if as_lines {
                self.parameter_comments(&item.comments);
                self.new_line(self.depth + 1);
            }
            self.unterminated(&item.declaration);
        }
        if as_lines {
            self.parameter_comments(comments);
            self.new_line(self.depth);
        }
        self.text.push(')');
    }

    fn parameter_comments(&mut self, comments: &[Comment]) {
        for comment in comments {
            if !self.ends_line_with(comment) {
                self.new_line(self.depth + 1);
                self.comment(comment);
            }
        }
    }

    fn function_directive(&mut self, directive: &FunctionDirective) {
        self.text.extend([".", &directive.name]);
        if !directive.arguments.is_empty() {
            self.text.push(' ');
        }
        self.separated(&directive.arguments, |printer, argument| match argument {
            Argument::Integer(number) => printer.numbered("", *number),
            Argument::Text(text) => printer.string(text),
        });
        if directive.name == PRAGMA {
            self.text.push(';');
        }
    }
}
