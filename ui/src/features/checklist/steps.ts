import type { ChecklistView, Step } from "@/generated/api";

export const STEPS: Step[] = ["staging", "hypothesis", "observers", "abort_test"];

export function refusalsOf(checklist: ChecklistView, step: Step): string[] {
  return checklist.refusals
    .filter((refusal) => refusal.step === step)
    .map((refusal) => refusal.message);
}

/** The first step that has not passed. */
export function nextStep(checklist: ChecklistView): Step | undefined {
  return STEPS.find((step) => refusalsOf(checklist, step).length > 0);
}
