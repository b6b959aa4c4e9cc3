import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus, RefreshCw } from "lucide-react";
import { useState } from "react";
import { cache } from "../api/cache";
import { api, named } from "../api/client";
import { toolsQuery } from "../api/queries";
import type { McpServer, Schemas, Tool, User } from "../api/types";
import { ConnectCard } from "../connections/connecting";
import { Check } from "../form/choices";
import { Form } from "../form/Form";
import { UserFields } from "../form/UserFields";
import { useForm } from "../form/useForm";
import { capitalise, formatCount, freeName, matches, plural } from "../lib/format";
import { type Safety, safetyLevels } from "../tools/vocabulary";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Filter, SearchBox } from "../ui/filters";
import { Section } from "../ui/Page";
import { ErrorNotice, Loaded, NoMatches, Notice } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { toast } from "../ui/toast";
import { wantsSignIn } from "./ServerStatus";
import { isPersonal, offersQuery } from "./servers";

type Offered = Schemas["OfferedTool"];

/** The tools of a server that have not been picked. */
export function OfferedTools({ server }: { server: McpServer }) {
  const personal = isPersonal(server);
  const [user, setUser] = useState<User>();
  const asUser = useForm<{ user?: User }, void>({}, async (typed) => setUser(typed.user));
  const ready = !personal || Boolean(user?.id);
  const query = useQuery({ ...offersQuery(server.name, personal ? user : undefined), enabled: ready });
  const listButton = (
    <Button type="submit" busy={query.isFetching}>
      List tools
    </Button>
  );
  return (
    <Section
      plain
      title="Offered tools"
      description="None is on until you pick it. The safety level starts from the server's own hints, which may be false."
      actions={
        !personal && (
          <Button small icon={RefreshCw} busy={query.isFetching} onClick={() => query.refetch()}>
            Check again
          </Button>
        )
      }
    >
      {personal && (
        <div className="card readable">
          <Form form={asUser} footer={listButton}>
            <p className="muted">The server lists its tools only to one of its users.</p>
            <UserFields bind={asUser.fields.at("user")} needed />
          </Form>
        </div>
      )}
      {ready && (
        <Loaded query={query}>
          {({ tools, others, instructions = "", digest, error }) => {
            if (personal && error?.connect)
              return <ConnectCard connect={error.connect} call={{ user: user?.id, user_pool: user?.user_pool }} />;
            if (error && wantsSignIn(error))
              return (
                <Notice tone="amber">
                  The server asks for a sign-in. Connect, set up OAuth, or edit the server and give it a credential.
                </Notice>
              );
            if (error) return <Notice tone="red">{capitalise(error.message)}</Notice>;
            const rest = others.map((other) =>
              other.item.prompt ? { ...other, name: `${other.name} (prompt)` } : other,
            );
            const open = [...tools, ...rest].filter(({ picked_as }) => picked_as.length === 0);
            const retold = server.pinned && (server.pinned.instructions ?? "") !== instructions;
            return (
              <>
                {server.pinned && (retold || open.length > 0) && (
                  <AcceptAll
                    server={server.name}
                    user={user}
                    digest={digest}
                    instructions={retold ? instructions : undefined}
                  />
                )}
                {open.length > 0 ? (
                  <Picker server={server.name} offered={open} />
                ) : (
                  <p className="muted">The server has no more tools to pick.</p>
                )}
              </>
            );
          }}
        </Loaded>
      )}
    </Section>
  );
}

type Accepting = Schemas["Acceptance"] & {
  server: string;
  /** Set if they differ from those that were accepted. */
  instructions?: string;
};

/** For a server that agents have whole, to whom whatever is accepted goes at once. */
function AcceptAll({ server, instructions, ...body }: Accepting) {
  const accepting = useMutation({
    mutationFn: () => api.POST("/api/v1/mcp_servers/{name}/accept", { ...named(server), body }),
  });
  return (
    <>
      <Notice tone="amber">
        <div className="row wrap">
          <p className="grow">
            The server offers more than was accepted. Agents that have all of it get what you accept or pick.
          </p>
          <Button small busy={accepting.isPending} onClick={() => accepting.mutate()}>
            Accept all
          </Button>
        </div>
      </Notice>
      <ErrorNotice error={accepting.error} />
      {instructions !== undefined && <Code label="Its new instructions, which models will read" text={instructions} />}
    </>
  );
}

/** Creates all the tools or none, each pinned to the definition that the builder was shown. */
async function pick(server: string, chosen: (Offered & { safety: Safety })[]) {
  const taken = (await cache.fetchQuery({ ...toolsQuery, staleTime: 0 })).map(({ name }) => name);
  const tools = chosen.map(({ item, offer, suggested_name, safety }): Tool => {
    const name = freeName(suggested_name, taken);
    taken.push(name);
    return { name, toolbox: server, safety, mcp: { server, ...item, pinned: offer } };
  });
  await api.POST("/api/v1/apply", { body: { version: 1, tools } });
  toast(`Added ${plural(tools.length, "tool")} to the toolbox ${server}`);
}

function Picker({ server, offered }: { server: string; offered: Offered[] }) {
  const [search, setSearch] = useState<string>();
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const [levels, setLevels] = useState<ReadonlyMap<string, Safety | undefined>>(new Map());
  const rows = offered.map((tool) => ({ ...tool, safety: levels.get(tool.name) ?? tool.suggested_safety }));
  const shown = rows.filter(({ name, offer }) => matches(search ?? "", name, offer.description));
  const chosen = rows.filter(({ name }) => ticked.has(name));
  const count = shown.filter(({ name }) => ticked.has(name)).length;
  const adding = useMutation({ mutationFn: () => pick(server, chosen), onSuccess: () => setTicked(new Set()) });

  function tick(tools: Offered[], on: boolean) {
    const next = new Set(ticked);
    for (const { name } of tools) next[on ? "add" : "delete"](name);
    setTicked(next);
  }

  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search offered tools" value={search} onChange={setSearch} />
        <div className="grow">
          <Check
            label={`${formatCount(count)} of ${plural(shown.length, "tool")}`}
            checked={count > 0 && count === shown.length}
            mixed={count > 0 && count < shown.length}
            onChange={(on) => tick(shown, on)}
          />
        </div>
        <Button
          variant="primary"
          icon={Plus}
          disabled={chosen.length === 0}
          busy={adding.isPending}
          onClick={() => adding.mutate()}
        >
          {chosen.length > 0 ? `Add ${plural(chosen.length, "tool")}` : "Add"}
        </Button>
      </div>
      <ErrorNotice error={adding.error} />
      {shown.length === 0 ? (
        <NoMatches what="tools" />
      ) : (
        <PagedTable
          key={search}
          label="Offered tools"
          rows={shown}
          rowKey={({ name }) => name}
          columns={[
            {
              title: "Tool",
              kind: "fill",
              cell: (tool) => (
                <div className="row">
                  <Check
                    label={tool.name}
                    hideLabel
                    checked={ticked.has(tool.name)}
                    onChange={(on) => tick([tool], on)}
                  />
                  <div className="grow lines" title={tool.offer.description}>
                    <span className="name truncate">{tool.name}</span>
                    <span className="muted truncate">
                      {tool.item.resources ? "Lists and reads all its resources." : tool.offer.description}
                    </span>
                  </div>
                </div>
              ),
            },
            {
              title: "Safety",
              cell: ({ name, safety }) => (
                <Filter<Safety>
                  label={`Safety of ${name}`}
                  options={safetyLevels}
                  value={safety}
                  onChange={(level) => setLevels(new Map(levels).set(name, level))}
                />
              ),
            },
          ]}
        />
      )}
    </>
  );
}
