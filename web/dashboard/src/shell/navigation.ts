import {
  AppWindow,
  BookOpen,
  Bot,
  Boxes,
  ChartColumn,
  FileUp,
  Inbox,
  Plug,
  ScrollText,
  Server,
  Settings,
  ShieldCheck,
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
    ],
  },
  {
    title: "Integrate",
    pages: [
      { to: "/connections", label: "Connections", icon: Plug },
      { to: "/servers", label: "MCP servers", icon: Server },
      { to: "/applications", label: "Custom applications", icon: FileUp },
    ],
  },
  {
    title: "Operate",
    pages: [
      { to: "/approvals", label: "Approvals", icon: ShieldCheck },
      { to: "/inbox", label: "Inbox", icon: Inbox },
      { to: "/calls", label: "Calls", icon: ScrollText },
    ],
  },
  { title: "Organisation", pages: [{ to: "/settings/{-$section}", label: "Settings", icon: Settings }] },
] as const;
