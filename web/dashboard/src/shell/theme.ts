import { useState } from "react";

export const themes = { system: "System", light: "Light", dark: "Dark" };

const storageKey = "toolcrib.theme";

export function applyTheme(theme = localStorage.getItem(storageKey) ?? "system") {
  document.documentElement.dataset.theme = theme;
}

export function useTheme() {
  const [theme, setTheme] = useState(document.documentElement.dataset.theme);
  function choose(chosen = "system") {
    localStorage.setItem(storageKey, chosen);
    applyTheme(chosen);
    setTheme(chosen);
  }
  return [theme, choose] as const;
}
