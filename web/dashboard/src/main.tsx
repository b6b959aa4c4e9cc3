import "./styles/index.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { createRoot } from "react-dom/client";
import { watchSession } from "./access/session";
import { cache } from "./api/cache";
import { router } from "./router";
import { applyTheme } from "./shell/theme";

applyTheme();
watchSession();
const root = document.getElementById("root") as HTMLElement;
if ("rawJSON" in JSON) {
  createRoot(root).render(
    <QueryClientProvider client={cache}>
      <RouterProvider router={router} />
    </QueryClientProvider>,
  );
} else {
  root.textContent = "This browser cannot keep large numbers in JSON exact. Please use a newer one.";
}
