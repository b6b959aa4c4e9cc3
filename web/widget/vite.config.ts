import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // Visitors' browsers are older than builders'.
    target: ["chrome100", "firefox101", "safari16.4"],
    lib: { entry: "src/main.ts", formats: ["iife"], name: "toolcribWidget", fileName: () => "widget.js" },
  },
});
