//! Finding a kernel by the name that a person knows, which for C++ is not its symbol.

use isaforge_core::{Diagnostic, Location};

use crate::{Input, Job, Outcome};

/// How many of a file's names a wrong one is answered with.
const SHOWN_NAMES: usize = 5;

/// The C++ signature that `symbol` stands for, such as `scale(float*)` for `_Z5scalePf`. It is
/// `None` for any other name, for a signature over 256 times as long as its symbol, and always
/// without the feature `demangle`.
pub fn demangle(symbol: &str) -> Option<String> {
    spellings(symbol).next()
}

/// The whole signature, then the same without its result, then the name alone.
#[cfg(feature = "demangle")]
fn spellings(symbol: &str) -> impl Iterator<Item = String> {
    use cpp_demangle::{DemangleOptions, Symbol};

    // Without the prefix, a plain name such as `f` would be read as the type `float`.
    let parsed = if symbol.starts_with("_Z") { Symbol::new(symbol).ok() } else { None };
    let whole = DemangleOptions::new();
    let styles = [whole, whole.no_return_type(), whole.no_return_type().no_params()];
    styles.into_iter().map_while(move |style| {
        let mut spelling = Bounded { text: String::new(), limit: symbol.len() * MAX_GROWTH };
        parsed.as_ref()?.structured_demangle(&mut spelling, &style).ok()?;
        Some(spelling.text)
    })
}

#[cfg(not(feature = "demangle"))]
fn spellings(_symbol: &str) -> impl Iterator<Item = String> {
    std::iter::empty()
}

/// A symbol names a type again by a few bytes, so a short one can double its length many times over.
#[cfg(feature = "demangle")]
const MAX_GROWTH: usize = 256;

/// A text that refuses to grow past a limit.
#[cfg(feature = "demangle")]
struct Bounded {
    text: String,
    limit: usize,
}

#[cfg(feature = "demangle")]
impl std::fmt::Write for Bounded {
    fn write_str(&mut self, piece: &str) -> std::fmt::Result {
        self.text.push_str(piece);
        if self.text.len() > self.limit { Err(std::fmt::Error) } else { Ok(()) }
    }
}

/// Whether a person who types `wanted` means `symbol`. Spaces do not matter, and the parameters
/// and the template arguments may be left out.
pub(crate) fn is_named(symbol: &str, wanted: &str) -> bool {
    let visible = |text: &str| text.replace(' ', "");
    symbol == wanted
        || spellings(symbol).any(|spelling| {
            visible(&spelling) == visible(wanted) || spelling.split('<').next() == Some(wanted)
        })
}

impl Job<'_> {
    /// The `functions` of `input` that `--kernel` asks for, or all of them without that option.
    pub fn select<T>(
        &self,
        input: &Input,
        functions: impl IntoIterator<Item = T>,
        symbol: impl Fn(&T) -> &str,
    ) -> Outcome<Vec<T>> {
        match &self.options.kernel {
            Some(wanted) => self.find_named(input, wanted, functions, symbol),
            None => Ok(functions.into_iter().collect()),
        }
    }

    /// The `functions` whose mangled or demangled name is `wanted`. A name with overloads finds
    /// several. If it finds none, the error lists some of the names that the file has.
    pub fn find_named<T>(
        &self,
        input: &Input,
        wanted: &str,
        functions: impl IntoIterator<Item = T>,
        symbol: impl Fn(&T) -> &str,
    ) -> Outcome<Vec<T>> {
        let (mut found, others): (Vec<T>, Vec<T>) =
            functions.into_iter().partition(|function| is_named(symbol(function), wanted));
        if found.iter().any(|function| symbol(function) == wanted) {
            found.retain(|function| symbol(function) == wanted);
        }
        if found.is_empty() {
            let names: Vec<&str> = others.iter().map(symbol).collect();
            return Err(self.fail(input, [&no_such_kernel(wanted, &names)]));
        }
        Ok(found)
    }
}

pub(crate) fn no_such_kernel(wanted: &str, names: &[&str]) -> Diagnostic {
    let message = format!("no kernel is named `{}`", wanted.escape_debug());
    let mut diagnostic = Diagnostic::error(Location::Whole, message).with_code(NO_SUCH_KERNEL);
    if !names.is_empty() {
        let quoted = |name: &&str| format!("`{}`", name.escape_debug());
        let shown: Vec<String> = names.iter().take(SHOWN_NAMES).map(quoted).collect();
        let more = if names.len() > SHOWN_NAMES { " and more" } else { "" };
        diagnostic = diagnostic.with_help(format!("the file has {}{more}", shown.join(", ")));
    }
    diagnostic.with_nearest(wanted, names.iter().copied())
}

/// The code of the error for a name that the file lacks.
pub(crate) const NO_SUCH_KERNEL: &str = "no-such-kernel";

#[cfg(all(test, feature = "demangle"))]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_has_several_names() {
        let symbol = "_ZN4blas5scaleIfEEvPT_i";
        assert_eq!(demangle(symbol).unwrap(), "void blas::scale<float>(float*, int)");
        for name in [symbol, "blas::scale", "blas::scale<float>", "blas::scale<float>(float*,int)"]
        {
            assert!(is_named(symbol, name), "{name}");
        }
        assert!(!is_named(symbol, "scale") && demangle("f").is_none());
    }

    #[test]
    fn a_signature_that_doubles_again_and_again_stays_mangled() {
        // Each parameter is `A<P, P>`, where `P` is the parameter before.
        let nested = |count: u32| {
            let digits = (0..count).map(|digit| char::from_digit(digit, 36).unwrap());
            let parameters = digits.map(|digit| format!("S_IS{digit}_S{digit}_E").to_uppercase());
            format!("_Z1f1AIiiE{}", parameters.collect::<String>())
        };
        assert_eq!(demangle(&nested(1)).unwrap(), "f(A<int, int>, A<A<int, int>, A<int, int> >)");
        assert_eq!(demangle(&nested(36)), None);
    }
}
