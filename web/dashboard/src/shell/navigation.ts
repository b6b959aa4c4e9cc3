import {
  AppWindow,
  BookOpen,
  Bot,
  Boxes,
  ChartColumn,
  CircleHelp,
  FileUp,
  Inbox,
  ListChecks,
  Plug,
  ScrollText,
  Server,
  Settings,
  ShieldCheck,
  UserRound,
  Workflow,
  Wrench,
} from "lucide-react";

/** The sidebar's groups. The search palette offers the same pages. */
export const navigation = [
  { title: "", pages: [{ to: "/", label: "Overview", icon: ChartColumn }] },
  {
    title: "Build",
    pages: [
      { to: "/tools", label: "Tools", icon: Wrench },
      { to: "/toolboxes", label: "Toolboxes", icon: Boxes },
      { to: "/workflows", label: "Workflows", icon: Workflow },
      { to: "/knowledge", label: "Knowledge bases", icon: BookOpen },
      { to: "/agents", label: "Agents", icon: Bot },
      { to: "/apps", label: "Apps", icon: AppWindow },
      { to: "/tests", label: "Tests", icon: ListChecks },
    ],
  },
  {
    title: "Integrate",
    pages: [
      { to: "/connections", label: "Connections", icon: Plug },
      { to: "/servers", label: "MCP servers", icon: Server },
      { to: "/imports", label: "Imported APIs", icon: FileUp },
    ],
  },
  {
    title: "Operate",
    pages: [
      { to: "/approvals", label: "Approvals", icon: ShieldCheck },
      { to: "/unknown", label: "Unknown outcomes", icon: CircleHelp },
      { to: "/inbox", label: "Inbox", icon: Inbox },
      { to: "/calls", label: "Calls", icon: ScrollText },
    ],
  },
  {
    title: "Organisation",
    pages: [
      { to: "/me", label: "Your page", icon: UserRound },
      { to: "/settings/{-$section}", label: "Settings", icon: Settings },
    ],
  },
] as const;
