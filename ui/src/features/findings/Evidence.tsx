import { Link } from "react-router";
import { Sentence } from "@/components";
import { plural } from "@/format";
import type { Sighting } from "@/generated/api";
import { paths } from "@/paths";

/** What one run showed, leading to the call that decided it. */
export function Evidence({
  sighting: { run, passes, trials, happened, calls },
}: {
  sighting: Sighting;
}) {
  return (
    <>
      <Sentence>{happened}</Sentence>
      {" · "}
      <Link className="small" to={paths.live(run, { pass: passes[0], call: calls.at(-1) })}>
        {passes.length
          ? `Seen in ${passes.length} of ${plural(trials, "trial")}`
          : "Replay the run"}
      </Link>
    </>
  );
}
