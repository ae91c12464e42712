export { call, EngineError, type Input, type Output } from "./call";
export {
  openLink,
  pickFile,
  pickFolder,
  pickSavePath,
  showInFolder,
  stopControls,
} from "./desktop";
export { queries, reading, useAction, useCall, useChange } from "./hooks";
export { useHeartbeat, usePulse } from "./pulse";
