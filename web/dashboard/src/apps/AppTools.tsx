import { Wrench } from "lucide-react";
import { AttachButton, AttachmentList } from "../agents/AttachmentList";
import type { Attachment } from "../api/types";
import type { Lens } from "../form/lens";
import { Section } from "../ui/Page";
import { Empty } from "../ui/states";

export function AppTools({ tools }: { tools: Lens<Attachment[]> }) {
  return (
    <Section
      title="The app's own tools"
      description="The agent has them in this app only. Where both have a tool, the agent's settings hold."
      actions={<AttachButton tools={tools} />}
    >
      {!tools.value?.length && (
        <Empty icon={Wrench} title="No tools of its own yet">
          Chat window events, which only this site answers, belong here.
        </Empty>
      )}
      <AttachmentList tools={tools} owner="app" />
    </Section>
  );
}
