import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { LogOut, Search } from "lucide-react";
import { forgetMember, useSession } from "../access/session";
import { api, body } from "../api/client";
import { enterOrganisation } from "../api/organisation";
import { capitalise } from "../lib/format";
import { IconButton } from "../ui/Button";
import { Filter } from "../ui/filters";
import { Pill } from "../ui/Pill";
import { toast } from "../ui/toast";
import { navigation } from "./navigation";

export function Sidebar({ onSearch }: { onSearch(): void }) {
  const { account, organisation, memberships } = useSession();
  const role = memberships.find((member) => member.organisation === organisation)?.role ?? "";
  const signOut = useMutation({
    // It stays pending while the page reloads, as a success would have every query read again.
    async mutationFn() {
      await api.DELETE("/api/v1/session");
      forgetMember();
      await new Promise(() => location.assign("/"));
    },
    onError: (error) => toast(error.message),
  });
  return (
    <nav className="sidebar" aria-label="Main">
      <div className="brand">
        <img src="/favicon.svg" alt="" width={22} height={22} />
        <span className="strong">Toolcrib</span>
        {memberships.length === 1 && <span className="muted truncate">{organisation}</span>}
      </div>
      {memberships.length > 1 && (
        <Filter
          label="Organisation"
          value={organisation}
          options={memberships.map((member) => member.organisation)}
          onChange={(name) => name && enterOrganisation(name)}
        />
      )}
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
        <IconButton icon={LogOut} label="Sign out" onClick={() => signOut.mutate()} />
      </div>
    </nav>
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
