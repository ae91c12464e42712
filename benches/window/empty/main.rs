//! The least that a Tauri app can be: the peer of the window's benchmark.

fn main() {
    let context = tauri::generate_context!("benches/window/empty/tauri.conf.json");
    tauri::Builder::default()
        .run(context)
        .expect("the window opens");
}
