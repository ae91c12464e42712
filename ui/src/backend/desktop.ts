import { invoke, isTauri } from "@tauri-apps/api/core";
import { open, save } from "@tauri-apps/plugin-dialog";

// Each picker gives a path, or null if it was cancelled. A browser has none, so there it asks.

export async function pickFolder(title: string): Promise<string | null> {
  return isTauri() ? open({ title, directory: true }) : window.prompt(title);
}

export async function pickFile(title: string, extensions?: string[]): Promise<string | null> {
  const filters = extensions && [{ name: extensions.join(", "), extensions }];
  return isTauri() ? open({ title, filters }) : window.prompt(title);
}

export async function pickSavePath(title: string, suggested: string): Promise<string | null> {
  return isTauri() ? save({ title, defaultPath: suggested }) : window.prompt(title, suggested);
}

export async function openLink(address: string): Promise<void> {
  if (!isTauri()) return void window.open(address, "_blank", "noreferrer");
  await invoke("open_link", { address }).catch((why: unknown) => {
    throw new Error(String(why));
  });
}

/** Opens the file manager at the folder that holds this file. */
export async function showInFolder(path: string): Promise<void> {
  if (!isTauri()) throw new Error(`A browser cannot open a folder. The file is ${path}`);
  await invoke("show_in_folder", { path }).catch((why: unknown) => {
    throw new Error(String(why));
  });
}

/** The ways to pull the stop that work with the window frozen. */
export interface StopControls {
  shortcut: string | null;
  tray: boolean;
}

export async function stopControls(): Promise<StopControls> {
  return isTauri() ? invoke("stop_controls") : { shortcut: null, tray: false };
}
