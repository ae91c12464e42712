import { type Dispatch, type SetStateAction, useEffect, useState } from "react";

const kept = new Map<string, unknown>();

/** State that outlasts its screen. It stays in memory, since a form may hold a secret. */
export function useKept<Value>(
  key: string,
  initial: Value,
): [Value, Dispatch<SetStateAction<Value>>] {
  const [value, setValue] = useState(() => (kept.has(key) ? (kept.get(key) as Value) : initial));
  useEffect(() => void kept.set(key, value), [key, value]);
  return [value, setValue];
}

/** For a form that is left as it is saved or cancelled. */
export function forgetKept(key: string) {
  kept.delete(key);
}
