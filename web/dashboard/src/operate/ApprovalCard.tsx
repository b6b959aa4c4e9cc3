import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { ShieldQuestion } from "lucide-react";
import { type MouseEvent, useState } from "react";
import { useCan, useSession } from "../access/session";
import { api, body, identified } from "../api/client";
import { approvalQuery } from "../api/queries";
import type { Approval, Schemas } from "../api/types";
import { TextControl } from "../form/inputs";
import { capitalise } from "../lib/format";
import { useKept } from "../lib/hooks";
import { FactValues } from "../policy/FactValues";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Facts } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { ErrorNotice } from "../ui/states";
import { Time } from "../ui/Time";
import { toast } from "../ui/toast";
import { UserName } from "./UserName";

interface Props {
  approval: Approval;
  /** The member made the call, and so may answer for its user. */
  own?: boolean;
  /** The member may be the call's user. */
  asked?: boolean;
  /** It no longer waits. The card says what became of it, and keeps its size. */
  over?: boolean;
  /** It is the approval's own record. A call's copy lacks the values that the rules used. */
  whole?: boolean;
}

export function ApprovalCard({ approval, own, asked = own, over, whole }: Props) {
  const { id, kind, tool } = approval;
  const [isStaff, reads] = [useCan("approve"), useCan("read")];
  const waitsFor = useWaitsFor(approval, asked);
  const { account } = useSession();
  const answered = over || approval.approved_by?.includes(account?.email ?? "");
  const record = useQuery({ ...approvalQuery(id), enabled: isStaff && !whole && Boolean(approval.why) }).data;
  const { facts } = record ?? approval;
  const [reason, setReason] = useState("");
  const [note, setNote] = useState("");
  const deciding = useMutation({
    mutationFn: (decision: Schemas["Decision"]) =>
      api.POST("/api/v1/approvals/{id}/decision", { params: { path: { id }, query: { wait: "0s" } }, body: decision }),
    onSuccess: (_, { decision }) => toast(`${decision === "approve" ? "Approved" : "Denied"} ${tool}`),
  });
  const decide = (decision: "approve" | "deny", remember?: boolean) => (click: MouseEvent) => {
    // The second half of a double click could land on the call's next approval.
    if (click.detail < 2) deciding.mutate({ decision, remember, reason: reason || undefined, note: note || undefined });
  };

  return (
    <article className="card stack approval" data-over={answered} aria-label={`Approval of ${tool}`}>
      <div className="row wrap">
        <ShieldQuestion />
        {reads ? (
          <Link to="/calls/$id" params={{ id: approval.call }} className="name truncate">
            {tool}
          </Link>
        ) : (
          <span className="name truncate">{tool}</span>
        )}
        <Pill tone="amber">{kind === "staff" ? "Staff approval" : "User approval"}</Pill>
        <span className="push hint">
          Expires <Time at={approval.expires_at} />
        </span>
      </div>
      {approval.why?.map((why) => (
        <Why key={why} why={why} />
      ))}
      <FactValues
        label="Values that the rules used"
        facts={Object.entries(facts ?? {}).map(([name, value]) => ({ name, value }))}
      />
      <Code label="What will run" text={approval.prompt.trimEnd()} whole />
      {!own && (
        <Facts
          of={{
            Agent: approval.agent,
            User: approval.member ?? (approval.user && <UserName of={approval} />),
            Conversation: reads && approval.conversation && <ConversationLink approval={approval} />,
            Asked: <Time at={approval.created_at} />,
            Needs: approval.approvers && `${approval.approvers.count ?? 1} from ${approval.approvers.group ?? "staff"}`,
            "Approved by": approval.approvers && (approval.approved_by?.join(", ") ?? (over ? "—" : "Nobody yet")),
          }}
        />
      )}
      <div className="verdict">
        {over ? (
          <Outcome approval={approval} />
        ) : (
          answered && (
            <p className="strong" role="status">
              You have approved. It waits for someone else.
            </p>
          )
        )}
        {!waitsFor ? (
          <fieldset className="stack tight" disabled={answered || deciding.isPending || deciding.isSuccess}>
            {kind === "staff" && (
              <div className="columns">
                <TextControl
                  label="Reason"
                  hint="If you deny, the agent gets it and may tell the user."
                  text={reason}
                  onText={setReason}
                />
                <TextControl
                  label="Private note"
                  hint="For staff. Never shown to the agent or the user."
                  text={note}
                  onText={setNote}
                />
              </div>
            )}
            <div className="row wrap end">
              <Button onClick={decide("deny")}>Deny</Button>
              {asked && approval.can_remember && <Button onClick={decide("approve", true)}>Always allow</Button>}
              <Button variant="primary" onClick={decide("approve")}>
                Approve
              </Button>
            </div>
          </fieldset>
        ) : (
          <p className="muted">Waiting for {waitsFor}.</p>
        )}
      </div>
      <ErrorNotice error={deciding.error} />
    </article>
  );
}

/** Who must answer, unless the member can. The server has the last word. */
function useWaitsFor({ kind, approvers, user }: Approval, asked?: boolean): string | undefined {
  const { account, scopes, groups } = useSession();
  const group = approvers?.group;
  if (kind === "user") return asked || scopes.includes("approve") ? undefined : "the user";
  if (user === account?.id) return "someone else, as this is your own call";
  if (!group) return scopes.includes("approve") ? undefined : "an approver or an owner";
  const approves = scopes.includes("approve") || scopes.includes("approve_group");
  return approves && groups.includes(group) ? undefined : `an approver in ${group}`;
}

/** A reason to ask. One that names an earlier call, as untrusted text does, links to it. */
function Why({ why }: { why: string }) {
  const [, words, call] = /^(.*) \((call_\w+)\)$/s.exec(why) ?? [];
  if (!useCan("read") || !call) return <p>{words ?? why}</p>;
  return (
    <p>
      {words}.{" "}
      <Link to="/calls/$id" params={{ id: call }}>
        See that result
      </Link>
    </p>
  );
}

/** Those that wait, after those that did, whose places they would otherwise take. */
export function ApprovalCards({ waiting, own }: { waiting: Approval[]; own?: boolean }) {
  return useKept(waiting).items.map(({ item, gone }) => (
    <ApprovalCard key={item.id} approval={item} own={own} over={gone} />
  ));
}

function Outcome({ approval: { id } }: Props) {
  const { status, decided_by } =
    useQuery({ ...approvalQuery(id), queryKey: ["approval's outcome", id], staleTime: "static" }).data ?? {};
  return (
    <p className="strong truncate" role="status">
      {capitalise(status ?? "no longer waiting")}
      {decided_by && ` by ${decided_by}`}
    </p>
  );
}

/** Leads to the Inbox, or to the calls where the loop is the caller's own. Which it is takes a look at the call. */
function ConversationLink({ approval: { call, agent, user, conversation, conversation_id } }: Props) {
  const navigate = useNavigate();
  async function open(click: MouseEvent) {
    if (click.ctrlKey || click.metaKey) return;
    click.preventDefault();
    const { run } = await body(api.GET("/api/v1/calls/{id}", identified(call)));
    if (!run) return navigate({ to: "/calls", search: { agent, user, conversation } });
    await navigate({ to: "/inbox", search: { conversation: conversation_id } });
  }
  return (
    <Link
      to="/calls"
      search={{ agent, user, conversation }}
      onClick={(click) => open(click).catch((error: Error) => toast(error.message))}
    >
      {conversation}
    </Link>
  );
}
