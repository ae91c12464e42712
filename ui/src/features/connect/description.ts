import type { Connection, Link } from "@/generated/api";

/** The first step's form. */
export interface Description extends Connection {
  folder: string;
  links: (Link & { key: number })[];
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

export const BLANK_LINK: Link = {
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
export function withLinks(description: Description, links: Link[], replace = false): Description {
  const among = (list: Link[], link: Link) => list.some((it) => it.name && it.name === link.name);
  const kept = description.links.filter((it) => !replace || !among(links, it));
  const added = links
    .filter((it) => !among(kept, it))
    .map((link) => {
      const variable =
        link.variable || description.links.find((it) => it.name === link.name)?.variable;
      return { ...link, variable: variable ?? "", key: ++linksMade };
    });
  return { ...description, links: [...kept, ...added] };
}
