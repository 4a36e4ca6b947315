//! Builds the kernel `c[i] = a[i] + b[i]` from typed constructors, and prints it.

use std::error::Error;

use isaforge_ptx::types::{AddFloat, Bra, Comparison, CvtaTo, Ld, Mad, Mov, Part, Ret, Setp, St};
use isaforge_ptx::types::{StateSpace, Type};
use isaforge_ptx::{
    Function, FunctionKind, Guard, Guarded, Module, Name, Statement, Target, Version,
};

/// Adds a parameter, and loads it into a new register.
fn argument(kernel: &mut Function, ty: Type, name: &str) -> Result<Name, Box<dyn Error>> {
    let (parameter, register) =
        (kernel.add_parameter(ty, name.parse()?), kernel.fresh_register(ty));
    kernel.push(Ld::new(ty, &register, parameter).with_space(StateSpace::Param));
    Ok(register)
}

pub(crate) fn vector_add() -> Result<Module, Box<dyn Error>> {
    let mut kernel = Function::new(FunctionKind::Kernel, "vector_add".parse()?);
    let [block, size, index] = [(); 3].map(|()| kernel.fresh_register(Type::U32));
    for (register, special) in [(&block, "%ctaid.x"), (&size, "%ntid.x"), (&index, "%tid.x")] {
        kernel.push(Mov::new(Type::U32, register, special.parse::<Name>()?));
    }
    kernel.push(Mad::new(Part::Lo, Type::U32, &index, block, size, &index));

    let mut element = |name: &str| -> Result<Name, Box<dyn Error>> {
        let address = argument(&mut kernel, Type::U64, name)?;
        kernel.push(CvtaTo::new(StateSpace::Global, Type::U64, &address, &address));
        kernel.push(Mad::new(Part::Wide, Type::U32, &address, &index, 4, &address));
        Ok(address)
    };
    let (a, b, c) = (element("a")?, element("b")?, element("c")?);

    let count = argument(&mut kernel, Type::U32, "count")?;
    let (is_outside, done) = (kernel.fresh_register(Type::Pred), kernel.fresh_label());
    kernel.push(Setp::new(Comparison::Ge, Type::U32, &is_outside, index, count));
    kernel.push(Guarded::new(Guard::when(&is_outside), Bra::new(&done)));

    let [x, y] = [(); 2].map(|()| kernel.fresh_register(Type::F32));
    kernel.push(Ld::new(Type::F32, &x, a).with_space(StateSpace::Global));
    kernel.push(Ld::new(Type::F32, &y, b).with_space(StateSpace::Global));
    kernel.push(AddFloat::new(Type::F32, &x, &x, y));
    kernel.push(St::new(Type::F32, c, x).with_space(StateSpace::Global));
    kernel.push(Statement::label(done));
    kernel.push(Ret::new());

    let mut module = Module::new(Version::new(8, 0), Target::Sm80);
    module.push(kernel);
    module.check()?;
    Ok(module)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", vector_add()?);
    Ok(())
}
