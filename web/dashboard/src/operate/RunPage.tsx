import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { runQuery } from "../api/queries";
import { formatDateTime } from "../lib/format";
import { Facts, Page, Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Opening } from "./Opening";
import { Trace } from "./Trace";

export function RunPage() {
  const { id } = useParams({ from: "/app/runs/$id" });
  const query = useQuery(runQuery(id));
  return (
    <Page
      title="Trace"
      parent={
        <Link to="/inbox" search={{ conversation: query.data?.conversation_id }}>
          Inbox
        </Link>
      }
      description={id}
    >
      <Loaded query={query}>
        {(run) => (
          <div className="stack readable">
            <Section title="Message">
              {run.follow_up ? <Opening run={run} /> : <p className="reply">{run.message}</p>}
              <Facts
                of={{
                  Agent: run.agent && (
                    <Link to="/agents/$name/{-$tab}" params={{ name: run.agent }}>
                      {run.agent}
                    </Link>
                  ),
                  "Step of a workflow": run.parent && (
                    <Link to="/calls/$id" params={{ id: run.parent }}>
                      {run.step}
                    </Link>
                  ),
                  User: run.user ?? "Anonymous",
                  Sent: formatDateTime(run.created_at),
                  Conversation: run.conversation,
                }}
              />
            </Section>
            <Section title="Turn">
              <Trace run={run} />
            </Section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
