import {
  AppWindow,
  BookOpen,
  Compass,
  Globe,
  type LucideIcon,
  Plug,
  Server,
  ShoppingBag,
  SquareFunction,
  Webhook,
  Workflow,
} from "lucide-react";
import type { ComponentType } from "react";
import type { Tool } from "../api/types";
import type { Lens } from "../form/lens";
import { BrowserForm } from "./input/BrowserForm";
import { ConnectorForm } from "./input/ConnectorForm";
import { EventForm } from "./input/EventForm";
import { FunctionForm } from "./input/FunctionForm";
import { McpForm } from "./input/McpForm";
import { RequestBuilder } from "./input/RequestBuilder";
import { RetrieverForm } from "./input/RetrieverForm";
import { ShopifyForm } from "./input/ShopifyForm";
import { WebhookForm } from "./input/WebhookForm";
import { WorkflowForm } from "./input/WorkflowForm";

export interface TypeFormProps {
  tool: Lens<Tool>;
  stored: Tool;
}

interface ToolType {
  label: string;
  summary: string;
  icon: LucideIcon;
  /** Left out for a type that is not made from a blank form. */
  blank?: Partial<Tool>;
  /** Fills the blank form in for the workflow or knowledge base that it was opened from. */
  from?(source: string): Partial<Tool>;
  /** The type's own part of the Input tab. */
  Form: ComponentType<TypeFormProps>;
  /** The type decides the inputs, and its form holds whatever authentication it takes. */
  readyMade?: boolean;
}

/** The types that have a form here. */
export const toolTypes: Record<string, ToolType> = {
  http: {
    label: "HTTP API",
    summary: "Call an endpoint and give its answer to the agent. Start from a URL or a curl command.",
    icon: Globe,
    blank: { http: { method: "GET", url: "" } },
    Form: RequestBuilder,
  },
  webhook: {
    label: "Webhook",
    summary: "Post a signed event to your own service, with the agent's inputs as its data.",
    icon: Webhook,
    blank: { webhook: { url: "" } },
    Form: WebhookForm,
  },
  function: {
    label: "Function",
    summary: "Run a function of your own, in a worker or in the process that calls it.",
    icon: SquareFunction,
    blank: { function: { worker: "" } },
    Form: FunctionForm,
    readyMade: true,
  },
  event: {
    label: "Chat window event",
    summary: "Ask the visitor's page to do something, such as fill its cart, and hear its answer.",
    icon: AppWindow,
    blank: { event: { mode: "wait" } },
    Form: EventForm,
  },
  mcp: {
    label: "MCP tool",
    summary: "Put one tool of an MCP server behind your controls.",
    icon: Server,
    blank: { mcp: { server: "" } },
    Form: McpForm,
    readyMade: true,
  },
  retriever: {
    label: "RAG retriever",
    summary: "Search a knowledge base, and give the agent passages with their sources.",
    icon: BookOpen,
    blank: { retriever: { knowledge_base: "" } },
    from: (source) => ({ name: `search_${source}`, retriever: { knowledge_base: source } }),
    Form: RetrieverForm,
    readyMade: true,
  },
  browser: {
    label: "Browser",
    summary: "Read a web page, take data from one, or search the web.",
    icon: Compass,
    blank: { browser: { action: "fetch" } },
    Form: BrowserForm,
    readyMade: true,
  },
  shopify: {
    label: "Shopify store",
    summary: "Search products, read policies, look up an order or fill the shopper's cart.",
    icon: ShoppingBag,
    blank: { shopify: { action: "search_products" } },
    Form: ShopifyForm,
    readyMade: true,
  },
  workflow: {
    label: "Workflow",
    summary: "Run a workflow's steps as one call.",
    icon: Workflow,
    blank: {},
    from: (source) => ({ name: source, workflow: { name: source } }),
    Form: WorkflowForm,
    readyMade: true,
  },
  connector: { label: "Connector", summary: "An action of a ready-made app.", icon: Plug, Form: ConnectorForm },
};

/** The types that have a blank form here, of those that the server has. */
export const creatableTypes = (known: string[]) =>
  Object.entries(toolTypes).filter(([type, { blank }]) => blank && known.includes(type));

export const typeLabel = (type: string) => toolTypes[type]?.label ?? type;
