fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=grammar");
    isaforge_codegen::generate("grammar")?.write(std::env::var("OUT_DIR")?)?;
    Ok(())
}
