import { Notice } from "@/components";
import type { RunView } from "@/generated/api";

export function StandIns({ run }: { run: RunView }) {
  if (!run.stand_ins) return null;
  return <Notice title="This run used stand-ins">{run.stand_ins}</Notice>;
}
