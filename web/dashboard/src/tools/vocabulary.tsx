import type { Schemas, Tool } from "../api/types";
import { Pill, type Tone } from "../ui/Pill";

export type Safety = NonNullable<Tool["safety"]>;
export type Approver = Schemas["ToolSummary"]["approval"];

export const safetyLevels: Record<Safety, string> = {
  safe_read: "Safe read",
  sensitive_read: "Sensitive read",
  write_safe: "Safe write",
  write_sensitive: "Sensitive write",
  destructive: "Destructive",
};

/** The auth types that a connection can have. */
export const credentialTypes = {
  api_key: "API key",
  bearer: "Bearer token",
  basic: "Basic",
  header: "Custom header",
  oauth2: "OAuth2",
  jwt_bearer: "Service account",
  aws_sigv4: "AWS Signature 4",
  certificate: "Client certificate",
};

export const authTypes: Record<NonNullable<Schemas["Auth"]["type"]>, string> = {
  none: "None",
  ...credentialTypes,
  connection: "Connection",
  end_user_token: "End user's token",
};

const { aws_sigv4: _signed, certificate: _certified, ...serverAuthTypes } = authTypes;

/** An MCP server is sent neither a signature nor a certificate. */
export { serverAuthTypes };

/** The level that the server gives a tool that names none. */
export function defaultSafety({ http, read_only }: Tool): Safety {
  const method = http && (http.method ?? "GET");
  if (read_only || method === "GET" || method === "HEAD") return "safe_read";
  return method === "DELETE" ? "destructive" : "write_safe";
}

export const safetyOf = (tool: Tool) => tool.safety ?? defaultSafety(tool);

export const isRead = (safety: Safety) => safety === "safe_read" || safety === "sensitive_read";

export const defaultApprover = (safety: Safety): Approver =>
  safety === "write_sensitive" || safety === "destructive" ? "user" : "none";

const tones: Partial<Record<Safety, Tone>> = { write_safe: "accent", write_sensitive: "amber", destructive: "red" };

export const SafetyPill = ({ safety }: { safety: Safety }) => <Pill tone={tones[safety]}>{safetyLevels[safety]}</Pill>;

/** Whether calls wait for a person: always, for some of them as rules decide, or never. */
export function ApprovalPill({ approvers, rules }: { approvers: (Approver | undefined)[]; rules: number }) {
  const asked = ["user", "staff"].filter((who) => approvers.includes(who as Approver));
  if (asked.length > 0)
    return (
      <Pill tone="amber" title={`Approval by ${asked.join(" and ")}`}>
        Required
      </Pill>
    );
  return <span className="muted">{rules > 0 ? "By rule" : "—"}</span>;
}
