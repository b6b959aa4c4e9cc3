import { createRootRoute, createRoute, createRouter } from "@tanstack/react-router";
import { JoinPage } from "./access/JoinPage";
import { SignedInPage } from "./access/SignedInPage";
import { AgentPage } from "./agents/AgentPage";
import { AgentsPage } from "./agents/AgentsPage";
import { AppPage } from "./apps/AppPage";
import { AppsPage } from "./apps/AppsPage";
import { ConnectionsPage } from "./connections/ConnectionsPage";
import { ImportsPage } from "./imports/ImportsPage";
import { KnowledgeBasePage } from "./knowledge/KnowledgeBasePage";
import { KnowledgeBasesPage } from "./knowledge/KnowledgeBasesPage";
import { ServerPage } from "./mcp/ServerPage";
import { ServersPage } from "./mcp/ServersPage";
import { ApprovalsPage } from "./operate/ApprovalsPage";
import { CallPage } from "./operate/CallPage";
import { CallsPage } from "./operate/CallsPage";
import { InboxPage } from "./operate/InboxPage";
import { OverviewPage } from "./operate/OverviewPage";
import { RunPage } from "./operate/RunPage";
import { UnknownPage } from "./operate/UnknownPage";
import { ApprovePage } from "./own/ApprovePage";
import { ConsentPage } from "./own/ConsentPage";
import { OwnPage } from "./own/OwnPage";
import { TestsPage } from "./policy/TestsPage";
import { SettingsPage } from "./settings/SettingsPage";
import { CrashPage, NotFoundPage } from "./shell/fallbacks";
import { Shell } from "./shell/Shell";
import { ToolboxesPage } from "./toolboxes/ToolboxesPage";
import { ToolboxPage } from "./toolboxes/ToolboxPage";
import { NewToolPage, ToolPage } from "./tools/ToolPage";
import { ToolsPage } from "./tools/ToolsPage";
import { NewWorkflowPage, WorkflowPage } from "./workflows/WorkflowPage";
import { WorkflowsPage } from "./workflows/WorkflowsPage";

/** Declares the query parameters of a page. */
const parameters =
  <Name extends string>(...names: Name[]) =>
  (search: Record<string, unknown>) =>
    Object.fromEntries(names.map((name) => [name, search[name]])) as Partial<Record<Name, string>>;

const root = createRootRoute();
const app = createRoute({ getParentRoute: () => root, id: "app", component: Shell });
const getParentRoute = () => app;

const routeTree = root.addChildren([
  createRoute({ getParentRoute: () => root, path: "join", component: JoinPage }),
  createRoute({ getParentRoute: () => root, path: "signed-in", component: SignedInPage }),
  createRoute({ getParentRoute: () => root, path: "consent", component: ConsentPage }),
  createRoute({ getParentRoute: () => root, path: "approve/$id", component: ApprovePage }),
  app.addChildren([
    createRoute({ getParentRoute, path: "me", component: OwnPage }),
    createRoute({ getParentRoute, path: "/", component: OverviewPage, validateSearch: parameters("period", "agent") }),
    createRoute({
      getParentRoute,
      path: "tools",
      component: ToolsPage,
      validateSearch: parameters("q", "toolbox", "type", "safety"),
    }),
    createRoute({
      getParentRoute,
      path: "tools/new/$type",
      component: NewToolPage,
      validateSearch: parameters("tab", "toolbox", "agent", "source"),
    }),
    createRoute({ getParentRoute, path: "tools/$name", component: ToolPage, validateSearch: parameters("tab") }),
    createRoute({ getParentRoute, path: "toolboxes", component: ToolboxesPage }),
    createRoute({ getParentRoute, path: "toolboxes/$name", component: ToolboxPage }),
    createRoute({ getParentRoute, path: "workflows", component: WorkflowsPage }),
    createRoute({ getParentRoute, path: "new-workflow", component: NewWorkflowPage }),
    createRoute({
      getParentRoute,
      path: "workflows/$name",
      component: WorkflowPage,
      validateSearch: parameters("tab", "run"),
    }),
    createRoute({ getParentRoute, path: "knowledge", component: KnowledgeBasesPage }),
    createRoute({ getParentRoute, path: "knowledge/$name", component: KnowledgeBasePage }),
    createRoute({ getParentRoute, path: "agents", component: AgentsPage }),
    createRoute({ getParentRoute, path: "agents/$name/{-$tab}", component: AgentPage }),
    createRoute({ getParentRoute, path: "apps", component: AppsPage }),
    createRoute({ getParentRoute, path: "apps/$name", component: AppPage, validateSearch: parameters("tab") }),
    createRoute({ getParentRoute, path: "connections", component: ConnectionsPage }),
    createRoute({ getParentRoute, path: "servers", component: ServersPage }),
    createRoute({ getParentRoute, path: "servers/$name", component: ServerPage }),
    createRoute({ getParentRoute, path: "imports", component: ImportsPage }),
    createRoute({ getParentRoute, path: "tests", component: TestsPage }),
    createRoute({ getParentRoute, path: "unknown", component: UnknownPage, validateSearch: parameters("agent") }),
    createRoute({
      getParentRoute,
      path: "approvals",
      component: ApprovalsPage,
      validateSearch: parameters("tab", "kind"),
    }),
    createRoute({
      getParentRoute,
      path: "inbox",
      component: InboxPage,
      validateSearch: parameters("conversation", "agent", "user"),
    }),
    createRoute({ getParentRoute, path: "runs/$id", component: RunPage }),
    createRoute({
      getParentRoute,
      path: "calls",
      component: CallsPage,
      validateSearch: parameters(
        "q",
        "tool",
        "rule",
        "agent",
        "user",
        "status",
        "channel",
        "error_code",
        "period",
        "conversation",
      ),
    }),
    createRoute({ getParentRoute, path: "calls/$id", component: CallPage }),
    createRoute({ getParentRoute, path: "settings/{-$section}", component: SettingsPage }),
    createRoute({ getParentRoute, path: "$", component: NotFoundPage }),
  ]),
]);

export const router = createRouter({
  routeTree,
  defaultErrorComponent: CrashPage,
  // The default reads each parameter as JSON, which would round a long numeric user id.
  parseSearch: (query) => Object.fromEntries(new URLSearchParams(query)),
  stringifySearch(search) {
    const query = new URLSearchParams(Object.entries(search).filter(([, value]) => value)).toString();
    return query && `?${query}`;
  },
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
