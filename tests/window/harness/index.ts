export { audit } from "./audit";
export { type Bridge, openPage, startBridge } from "./browser";
export { privateDesktop } from "./desktop";
export { passAbortTest, press, see, submit } from "./page";
export {
  DESKTOP,
  drillbook,
  type Env,
  folder,
  freePort,
  ROOT,
  run,
  start,
  until,
} from "./processes";
export { startTray } from "./tray";
export { AppWindow } from "./window";
export { type Shop, startShop } from "./shop";
