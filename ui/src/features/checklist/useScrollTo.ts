import { useEffect, useRef } from "react";

/**
 * Brings an element into sight each time `cue` changes to something true, since the next thing to
 * do may be below the fold or behind the unlock button. A screen still opens at its top.
 */
export function useScrollTo<Target extends HTMLElement>(cue: string | boolean) {
  const target = useRef<Target>(null);
  const last = useRef(cue);
  useEffect(() => {
    if (cue && cue !== last.current) target.current?.scrollIntoView({ block: "nearest" });
    last.current = cue;
  }, [cue]);
  return target;
}
