import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Each file drives a browser or a window, and the agents that it starts.
    fileParallelism: false,
    setupFiles: ["harness/setup.ts"],
    testTimeout: 300_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
