import type { Connection, DependencyDraft } from "@/generated/api";

/** The first step's form. */
export interface Description extends Connection {
  folder: string;
  links: (DependencyDraft & { key: number })[];
}

export const BLANK: Description = {
  folder: "",
  name: "",
  command: "",
  input: "",
  env: {},
  variables: "",
  plain: [],
  links: [],
  mcp_config: "",
  mcp_config_variable: "",
  staging: [],
  reset: "",
  timeout: "",
};

export const BLANK_LINK: DependencyDraft = {
  name: "",
  protocol: "mcp",
  address: "",
  command: "",
  env: {},
  cwd: "",
  variable: "",
};

let linksMade = 0;

/** Adds links. One that is there already by name stays as it is, unless `replace`. */
export function withLinks(
  description: Description,
  links: DependencyDraft[],
  replace = false,
): Description {
  const among = (list: DependencyDraft[], link: DependencyDraft) =>
    list.some((other) => other.name && other.name === link.name);
  const kept = description.links.filter((link) => !replace || !among(links, link));
  const added = links
    .filter((link) => !among(kept, link))
    .map((link) => {
      const variable =
        link.variable || description.links.find((known) => known.name === link.name)?.variable;
      return { ...link, variable: variable ?? "", key: ++linksMade };
    });
  return { ...description, links: [...kept, ...added] };
}
