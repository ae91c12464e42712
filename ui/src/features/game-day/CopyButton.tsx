import { useMutation } from "@tanstack/react-query";
import { Check, Copy } from "lucide-react";
import { Button } from "@/components";

export function CopyButton({ what, text }: { what: string; text: string }) {
  const copy = useMutation({ mutationFn: (text: string) => navigator.clipboard.writeText(text) });
  const copied = copy.isSuccess && copy.variables === text;
  return (
    <Button size="small" onClick={() => copy.mutate(text)}>
      {copied ? <Check /> : <Copy />}
      <span aria-live="polite">
        {copy.isError ? "Cannot copy: select the text" : `${copied ? "Copied" : "Copy"} ${what}`}
      </span>
    </Button>
  );
}
