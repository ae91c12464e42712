export { audit } from "./audit";
export { type Bridge, openPage, startBridge } from "./browser";
export { privateDesktop } from "./desktop";
export { DESKTOP, drillbook, folder, ROOT, run, start, until } from "./processes";
export { AppWindow } from "./window";
