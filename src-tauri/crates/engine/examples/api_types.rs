//! Prints the engine's commands as TypeScript.

fn main() {
    print!("{}", drillbook_engine::api::typescript());
}
