import { defineConfig } from "vite";

export default defineConfig({
  server: { proxy: { "/api": { target: process.env.TOOLCRIB_URL ?? "http://127.0.0.1:8080" } } },
  build: {
    // The first versions with JSON.rawJSON, which the dashboard needs anyway.
    target: ["chrome123", "firefox135", "safari18.4"],
    modulePreload: { polyfill: false },
    chunkSizeWarningLimit: 800,
    license: { fileName: "licenses.txt" },
    rolldownOptions: {
      // "use client" means nothing in an app that has no server side.
      onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)),
      // The build is committed, so its files keep their names and the server revalidates them by ETag.
      output: {
        entryFileNames: "assets/dashboard.js",
        chunkFileNames: "assets/[name].js",
        assetFileNames: "assets/dashboard[extname]",
      },
    },
  },
});
