fn main() -> Result<(), isaforge_codegen::Error> {
    isaforge_codegen::build("grammar")
}
