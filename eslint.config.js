import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

// Not `id-denylist`, which would also refuse Vitest's `it`.
const namedIt = {
  selector: [
    ":function > Identifier.params[name='it']",
    "ArrayPattern > Identifier[name='it']",
    "VariableDeclarator > Identifier.id[name='it']",
  ].join(", "),
  message: "Name it for what it holds.",
};

export default defineConfig(
  { ignores: ["ui/dist", "ui/src/generated"] },
  js.configs.recommended,
  ts.configs.strict,
  { rules: { "no-restricted-syntax": ["error", namedIt] } },
  // tsc checks these too, and knows the browser's globals.
  { files: ["ui/observer/**"], rules: { "no-undef": "off" } },
  {
    files: ["ui/src/**"],
    plugins: { "react-hooks": hooks },
    rules: {
      "react-hooks/rules-of-hooks": "error",
      "react-hooks/exhaustive-deps": "error",
      "@typescript-eslint/no-import-type-side-effects": "error",
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-restricted-syntax": [
        "error",
        namedIt,
        {
          selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']",
          message: "Text from agents, tools and people is shown as text.",
        },
      ],
    },
  },
  {
    files: ["ui/src/**"],
    ignores: ["ui/src/backend/**"],
    rules: {
      "no-restricted-imports": [
        "error",
        { patterns: [{ group: ["@tauri-apps/*"], message: "Only backend/ talks to Tauri." }] },
      ],
    },
  },
);
