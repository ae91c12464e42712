import { useMutation, useMutationState } from "@tanstack/react-query";
import { Square } from "lucide-react";
import { call, queries, usePulse } from "@/backend";
import { Button } from "@/components";

const mutationKey = ["stop"];

/** It is never disabled or busy: pulling the stop twice, or with nothing live, is harmless. */
export function StopButton() {
  const pulse = usePulse();
  const stop = useMutation({
    mutationKey,
    mutationFn: () => call("stop", null),
    onSettled: () => void queries.invalidateQueries(),
  });
  const idle = pulse.data?.live.length === 0;
  return (
    <Button variant={idle ? "plain" : "danger"} size="large" onClick={() => stop.mutate()}>
      <Square fill="currentColor" />
      Stop everything
    </Button>
  );
}

/** How the latest press of any stop button went. */
export function useLastStop() {
  return useMutationState({ filters: { mutationKey } }).at(-1);
}
