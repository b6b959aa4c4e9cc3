import { Outlet, useLocation } from "@tanstack/react-router";
import { Menu, Search, X } from "lucide-react";
import { useState } from "react";
import { Gate } from "../access/Gate";
import { SignOut } from "../access/SignOut";
import { useCan, useSession } from "../access/session";
import { useShortcut } from "../lib/hooks";
import { OwnPage } from "../own/OwnPage";
import { Consequences } from "../policy/Consequences";
import { IconButton } from "../ui/Button";
import { Toaster } from "../ui/toast";
import { Palette } from "./Palette";
import { OrganisationSwitch, Sidebar } from "./Sidebar";

export const Shell = () => (
  <Gate>
    <FrameOfRole />
  </Gate>
);

const FrameOfRole = () => (useCan("read") ? <Frame /> : <OwnFrame />);

/** Those who read nothing of the organisation's have one page, at every address. */
const OwnFrame = () => (
  <div className="own-frame">
    <header className="row">
      <div className="brand grow">
        <img src="/favicon.svg" alt="" width={22} height={22} />
        <span className="strong">Toolcrib</span>
      </div>
      <OrganisationSwitch />
      <span className="muted truncate">{useSession().account?.email}</span>
      <SignOut />
    </header>
    <main id="content">
      <OwnPage />
    </main>
    <Toaster />
  </div>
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
