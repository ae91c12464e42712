import { useEffect } from "react";
import { type EngineError, useCall } from "@/backend";
import { ErrorNotice } from "@/components";
import { CannotStart } from "../drills/Secrets";

interface Props {
  error: EngineError;
  /** Called once the file loads again. */
  onMended: () => unknown;
}

/** Why there is no checklist to show, for as long as that is so. */
export function FileTrouble({ error, onMended }: Props) {
  const path = error.problems[0]?.file;
  const file = useCall("file_trouble", { path: path ?? "" }, { enabled: !!path, every: 1000 });
  const mended = file.isFetchedAfterMount && file.data === null;
  useEffect(() => {
    if (mended) onMended();
  }, [mended, onMended]);
  if (!path) return <ErrorNotice error={error} />;
  return <CannotStart path={path} error={(file.isFetchedAfterMount && file.data) || error} />;
}
