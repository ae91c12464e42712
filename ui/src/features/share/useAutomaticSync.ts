import { useEffect } from "react";
import { call } from "@/backend";

/** The engine decides whether a sync is due, and keeps a failure for the Share screen to show. */
export function useAutomaticSync() {
  useEffect(() => {
    const timer = setInterval(() => void call("sync_if_due", null).catch(() => null), 60_000);
    return () => clearInterval(timer);
  }, []);
}
