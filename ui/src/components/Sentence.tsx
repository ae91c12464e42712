// What is in backticks, or a dotted name such as `payments.issue_refund`.
const NAME = /(`[^`]+`|(?<![^\s(])[A-Za-z][\w-]+(?:\.[A-Za-z][\w/-]+)+)/;

/** A sentence from the engine, with its names set as code. */
export function Sentence({ children }: { children: string }) {
  return children
    .split(NAME)
    .map((part, index) => (index % 2 ? <code key={index}>{part.replaceAll("`", "")}</code> : part));
}
