import { useCan } from "../access/session";
import { api, identified } from "../api/client";
import type { Call, Schemas } from "../api/types";
import { Radios } from "../form/choices";
import { Form } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { isRead } from "../tools/vocabulary";
import { Button } from "../ui/Button";
import { Time } from "../ui/Time";

type Finding = Schemas["Resolution"];

const outcomes = { happened: "It happened", did_not_happen: "It did not happen" };

export const isUnknown = ({ error, safety }: Call) => error?.code === "OUTCOME_UNKNOWN" && !(safety && isRead(safety));

/** What staff found out about a write whose outcome was unknown, or the form in which they record it. */
export function Resolution({ call: { id, resolution } }: { call: Call }) {
  const [canApprove, canWrite] = [useCan("approve"), useCan("write")];
  const form = useForm<Partial<Finding>, unknown>({}, (finding) =>
    api.POST("/api/v1/calls/{id}/resolution", { ...identified(id), body: finding as Finding }),
  );
  if (resolution) {
    return (
      <div className="lines" role="status">
        <span className="strong">{outcomes[resolution.outcome]}</span>
        <span className="muted">
          Recorded by {resolution.by} <Time at={resolution.at ?? ""} />
        </span>
        {resolution.note && <span>{resolution.note}</span>}
      </div>
    );
  }
  if (!canApprove && !canWrite) return <p className="muted">Nobody has recorded that yet.</p>;
  const footer = (
    <>
      <p className="grow hint">It cannot be changed afterwards.</p>
      <Button type="submit" variant="primary" busy={form.pending} disabled={!form.value.outcome}>
        Record
      </Button>
    </>
  );
  return (
    <Form form={form} footer={footer}>
      <Radios<string>
        label="What the other system shows"
        options={outcomes}
        hints={{ did_not_happen: "Its amount goes back to the limits. It is not sent again." }}
        value={form.value.outcome ?? ""}
        onChange={(outcome) => form.fields.at("outcome").set(outcome as Finding["outcome"])}
      />
      <TextField bind={form.fields.at("note")} label="Note" placeholder="For staff alone" />
    </Form>
  );
}
