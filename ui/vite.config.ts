import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: {
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    // The one script is read from the executable, not downloaded.
    chunkSizeWarningLimit: 1000,
  },
});
