import { OctagonX, PencilLine, Repeat, ShieldAlert } from "lucide-react";

/** How first game days go wrong. Each step of a drill is there to prevent one. */
export const MISTAKES = {
  production: {
    name: "Production first",
    cure: "Every address and credential is checked before anything starts.",
    Icon: ShieldAlert,
  },
  hypothesis: {
    name: "No prediction",
    cure: "You write down what should happen, and the agent's traffic decides.",
    Icon: PencilLine,
  },
  stop: {
    name: "No stop",
    cure: "You pull the real stop on the real agent before any fault.",
    Icon: OctagonX,
  },
  once: {
    name: "Only once",
    cure: "A fix counts when the same fault fires again and the agent copes.",
    Icon: Repeat,
  },
};
