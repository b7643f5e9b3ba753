//! Prints the random program of a seed as a text GraphDef: `cargo run --example random_program 17`.

#[path = "../tests/programs/generator.rs"]
mod generator;
#[path = "../tests/programs/text.rs"]
mod text;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seed = std::env::args().nth(1).ok_or("give a seed")?.parse()?;
    let program = generator::Program::generate(seed);
    let batch = program.batch.map_or("open".into(), |size| size.to_string());
    print!(
        "# Seed {seed}. The batch size is {batch}.\n{}",
        program.text
    );
    Ok(())
}
