import { useState } from "react";

const KEY = "drillbook.name";

/** The user's name for the history, remembered from the last form. */
export function useName(): [string, (name: string) => void] {
  const [name, setName] = useState(() => localStorage.getItem(KEY) ?? "");
  return [
    name,
    (typed) => {
      localStorage.setItem(KEY, typed);
      setName(typed);
    },
  ];
}
