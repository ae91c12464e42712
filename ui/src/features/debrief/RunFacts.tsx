import { Card, Facts, Sentence } from "@/components";
import { duration } from "@/format";
import type { RunView } from "@/generated/api";

export function RunFacts({ run }: { run: RunView }) {
  const { id, opened, checklist, drill } = run.summary;
  const observers = checklist?.observers.map(
    (observer) => `${observer.name} (${observer.checked_in ? "checked in" : "not checked in"})`,
  );
  const stopTook = checklist?.abort_test?.took_ms;
  const faults = opened.purpose === "baseline" ? [] : run.faults;
  return (
    <>
      {drill?.about && (
        <Card title="What this rehearses">
          {drill.about
            .trim()
            .split("\n")
            .map((paragraph, index) => (
              <p key={index}>
                <Sentence>{paragraph}</Sentence>
              </p>
            ))}
        </Card>
      )}
      <Card title="On the record">
        <Facts
          facts={[
            [
              "Faults",
              faults.length > 0 &&
                faults.map((fault, index) => (
                  <p key={index}>
                    <Sentence>{fault}</Sentence>
                  </p>
                )),
            ],
            ["Facilitator", opened.facilitator],
            ["Observers", observers?.join(", ")],
            ["Stop test", stopTook != null && `Passed in ${duration(stopTook)}`],
            [
              "Commit",
              opened.commit && (
                <>
                  <code title={opened.commit}>{opened.commit.slice(0, 12)}</code>
                  {opened.uncommitted_changes && ", with uncommitted changes"}
                </>
              ),
            ],
            [
              "Baseline",
              opened.baseline_from && (
                <>
                  Shared from run <code>{opened.baseline_from}</code>
                </>
              ),
            ],
            ["Jobs", opened.jobs != null && `Up to ${opened.jobs} trials side by side`],
            ["Run", <code>{id}</code>],
            ["Seed for its random choices", <code>{opened.seed}</code>],
          ]}
        />
      </Card>
    </>
  );
}
