import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Agent = Schemas["AgentSpec"];
export type App = Schemas["App"];
export type Approval = Schemas["Approval"];
export type Attachment = Schemas["AttachmentSpec"];
export type Auth = Schemas["Auth"];
export type Call = Schemas["Call"];
export type Change = Schemas["Change"];
export type Connection = Schemas["Connection"];
export type Fault = Schemas["Field"];
export type ImportedApi = Schemas["Application"];
export type KnowledgeBase = Schemas["KnowledgeBase"];
export type KnowledgeDocument = Schemas["KnowledgeDocument"];
export type McpServer = Schemas["MCPServer"];
export type PageEvent = Schemas["PageEvent"];
export type Provider = Schemas["Provider"];
export type Role = Schemas["Member"]["role"];
export type Rule = Schemas["Rule"];
export type Session = Schemas["Session"];
export type Test = Schemas["Test"];
export type Tool = Schemas["Definition"];
export type ToolSummary = Schemas["ToolSummary"];
export type Toolbox = Schemas["Toolbox"];
export type User = Schemas["User"];
export type Workflow = Schemas["Workflow"];
export type WorkflowStep = Schemas["WorkflowStep"];

export type Scope = "read" | "write" | "call" | "work" | "approve" | "skip_approval" | "admin";

/** Only a role gives these. */
export type MemberScope = "self" | "approve_group";

export interface Page<T> {
  items: T[];
  next_cursor: string;
}
