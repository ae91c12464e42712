import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["benches/program/*.measure.ts"],
    setupFiles: ["tests/window/harness/setup.ts"],
    fileParallelism: false,
    testTimeout: 900_000,
    disableConsoleIntercept: true,
  },
});
