import { useMutation } from "@tanstack/react-query";
import { openLink } from "@/backend";
import { ErrorNotice } from "./Notice";

/** What someone typed, as a link to their browser if it is a web address. */
export function WebLink({ children: text }: { children: string }) {
  const open = useMutation({ mutationFn: openLink });
  if (!/^https?:\/\/\S+$/i.test(text)) return text;
  return (
    <>
      <a
        href={text}
        onClick={(event) => {
          event.preventDefault();
          open.mutate(text);
        }}
      >
        {text}
      </a>
      <ErrorNotice error={open.error} />
    </>
  );
}
