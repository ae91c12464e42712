/** A sentence from the engine, with the names that it puts in `backticks` set as code. */
export function Sentence({ children }: { children: string }) {
  return children
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
