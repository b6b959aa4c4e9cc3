import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Search } from "lucide-react";
import { SignOut } from "../access/SignOut";
import { useSession } from "../access/session";
import { api, body } from "../api/client";
import { enterOrganisation } from "../api/organisation";
import { capitalise } from "../lib/format";
import { Filter } from "../ui/filters";
import { Pill } from "../ui/Pill";
import { navigation } from "./navigation";

export function Sidebar({ onSearch }: { onSearch(): void }) {
  const { account, organisation, memberships } = useSession();
  const role = memberships.find((member) => member.organisation === organisation)?.role ?? "";
  return (
    <nav className="sidebar" aria-label="Main">
      <div className="brand">
        <img src="/favicon.svg" alt="" width={22} height={22} />
        <span className="strong">Toolcrib</span>
        {memberships.length === 1 && <span className="muted truncate">{organisation}</span>}
      </div>
      <OrganisationSwitch />
      <button type="button" className="sidebar-search" onClick={onSearch}>
        <Search /> <span className="grow">Search</span>{" "}
        <kbd>{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
      </button>
      {navigation.map(({ title, pages }) => (
        <div key={title} className="nav-group">
          {title && <p>{title}</p>}
          {pages.map(({ to, label, icon: Icon }) => (
            <Link key={to} to={to} activeOptions={{ includeSearch: false }}>
              <Icon /> <span className="grow">{label}</span>
              {to === "/approvals" && <WaitingCount />}
            </Link>
          ))}
        </div>
      ))}
      <div className="account">
        <Link to="/settings/{-$section}" params={{ section: "account" }} className="grow">
          <span className="truncate">{account?.name || account?.email}</span>
          <span className="hint">{capitalise(role)}</span>
        </Link>
        <SignOut />
      </div>
    </nav>
  );
}

export function OrganisationSwitch() {
  const { organisation, memberships } = useSession();
  return (
    memberships.length > 1 && (
      <Filter
        label="Organisation"
        value={organisation}
        options={memberships.map((member) => member.organisation)}
        onChange={(name) => name && enterOrganisation(name)}
      />
    )
  );
}

function WaitingCount() {
  const { data } = useQuery({
    queryKey: ["approvals waiting"],
    queryFn: () => body(api.GET("/api/v1/approvals", { params: { query: { limit: 20 } } })),
    refetchInterval: 4000,
  });
  return data?.items.length ? (
    <Pill tone="amber">
      {data.items.length}
      {data.next_cursor && "+"}
    </Pill>
  ) : null;
}
