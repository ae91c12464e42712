export { call, EngineError, type Input, type Output } from "./call";
export { openLink, pickFile, pickFolder, pickSavePath, stopControls } from "./desktop";
export { queries, reading, useAction, useCall } from "./hooks";
export { useHeartbeat, usePulse } from "./pulse";
