//! The desktop app: a window on the engine, and ways to pull the stop that need no window.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod closing;
mod launch;
mod links;
#[cfg(unix)]
mod login_shell;
mod menu;
mod page;
mod reminders;
mod stop;
mod tray;

use std::process::ExitCode;

use drillbook_engine::{Engine, home};
use tauri::Manager;
use tauri::async_runtime::block_on;
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};

const FAILED: u8 = 2;

/// Each call is put together on one thread and freed on another, which glibc's allocator does slowly.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    drillbook_engine::hidden_main()
        .or_else(launch::answer_without_window)
        .unwrap_or_else(|| {
            run().unwrap_or_else(|error| {
                eprintln!("{error}");
                ExitCode::from(FAILED)
            })
        })
}

fn run() -> Result<ExitCode, Box<dyn std::error::Error>> {
    #[cfg(unix)]
    let adopted = login_shell::adopt_variables();
    launch::choose_renderer();
    launch::require_display()?;
    let home = home::locate()?;
    let _log = home::start_log(&home);
    #[cfg(unix)]
    if let Err(error) = adopted {
        tracing::warn!("the login shell did not give its variables: {error}");
    }
    let shell = tauri::Builder::default()
        .plugin(launch::single_instance(&home))
        .plugin(tauri_plugin_dialog::init());
    let mut context = tauri::generate_context!();
    let engine = match block_on(Engine::open(home)) {
        Ok(engine) => engine,
        Err(error) => {
            context.config_mut().app.windows.clear();
            explain(shell.build(context)?, error.message);
            return Ok(ExitCode::from(FAILED));
        }
    };
    tauri::async_runtime::spawn(engine.clone().read_ahead());
    let window_state = engine.home().join("window.json");
    let app = shell
        .plugin(tauri_plugin_notification::init())
        .plugin(
            tauri_plugin_window_state::Builder::new()
                .with_filename(window_state.to_string_lossy())
                .build(),
        )
        .manage(engine)
        .manage(stop::Controls::default())
        .invoke_handler(tauri::generate_handler![
            page::call,
            links::open_link,
            links::show_in_folder,
            stop::stop_controls
        ])
        .menu(menu::build)
        .on_menu_event(menu::chosen)
        .setup(|app| {
            let app = app.handle();
            stop::register_shortcut(app);
            tray::show(app);
            closing::watch_signals(app);
            reminders::start(app);
            open_keyring(app);
            if let Some(folder) = std::env::args_os().nth(1) {
                page::open_folder(app, folder.into());
            }
            Ok(())
        })
        .build(context)?;
    app.run_return(closing::on_event);
    Ok(ExitCode::SUCCESS)
}

/// Gives the engine the system's keyring, off the main thread: it may ask to be unlocked.
fn open_keyring(app: &tauri::AppHandle) {
    let engine = app.state::<Engine>().inner().clone();
    std::thread::spawn(move || match keyring::Entry::store_status() {
        Ok(()) => engine.restore_secrets(),
        Err(error) => tracing::info!("this desktop has no keyring: {error}"),
    });
}

/// Says why the app cannot start, in a dialog too: whoever clicked its icon sees no terminal.
fn explain(app: tauri::App, problem: String) {
    eprintln!("{problem}");
    let handle = app.handle().clone();
    let dialog = app
        .dialog()
        .message(problem)
        .title("Drillbook cannot start");
    dialog
        .kind(MessageDialogKind::Error)
        .show(move |_| handle.exit(FAILED.into()));
    app.run_return(|_, _| {});
}
