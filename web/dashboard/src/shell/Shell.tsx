import { Outlet, useLocation } from "@tanstack/react-router";
import { Menu, Search, X } from "lucide-react";
import { useState } from "react";
import { Gate } from "../access/Gate";
import { useShortcut } from "../lib/hooks";
import { Consequences } from "../policy/Consequences";
import { IconButton } from "../ui/Button";
import { Toaster } from "../ui/toast";
import { Palette } from "./Palette";
import { Sidebar } from "./Sidebar";

export const Shell = () => (
  <Gate>
    <Frame />
  </Gate>
);

function Frame() {
  const { pathname } = useLocation();
  const [searching, setSearching] = useState(false);
  // On a phone the menu covers the page, until it leads to another.
  const [menuOpenAt, setMenuOpenAt] = useState<string>();
  if (menuOpenAt && menuOpenAt !== pathname) setMenuOpenAt(undefined);
  const menuOpen = menuOpenAt !== undefined;
  useShortcut("k", () => setSearching(true));
  return (
    <div className="shell" data-menu={menuOpen}>
      <a className="skip" href="#content">
        Skip to content
      </a>
      <header className="top-bar">
        <IconButton
          icon={menuOpen ? X : Menu}
          label="Menu"
          aria-expanded={menuOpen}
          onClick={() => setMenuOpenAt(menuOpen ? undefined : pathname)}
        />
        <span className="grow strong">Toolcrib</span>
        <IconButton icon={Search} label="Search" onClick={() => setSearching(true)} />
      </header>
      <Sidebar onSearch={() => setSearching(true)} />
      <main id="content" tabIndex={-1}>
        <Outlet />
      </main>
      {searching && <Palette onClose={() => setSearching(false)} />}
      <Consequences />
      <Toaster />
    </div>
  );
}
