import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { ListChecks } from "lucide-react";
import { useCan } from "../access/session";
import { api, body, identified } from "../api/client";
import type { Call, Schemas } from "../api/types";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { prettyJson } from "../lib/json";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Opener } from "../ui/Dialog";
import { ErrorNotice, Skeleton } from "../ui/states";
import { toast } from "../ui/toast";

export function SaveAsTest({ call }: { call: Call }) {
  if (!useCan("write") || !call.decision || call.fact) return null;
  return (
    <Opener
      button={(open) => (
        <Button icon={ListChecks} onClick={open}>
          Save as test
        </Button>
      )}
    >
      {(close) => <Preview id={call.id} onClose={close} />}
    </Opener>
  );
}

function Preview({ id, onClose }: { id: string; onClose(): void }) {
  const navigate = useNavigate();
  const { data: test, error } = useQuery({
    queryKey: ["test of", id],
    queryFn: () =>
      body(api.POST("/api/v1/calls/{id}/test", { params: { path: { id }, query: { dry_run: true } }, body: {} })),
    staleTime: "static",
    gcTime: 0,
  });
  const form = useForm<Schemas["TestName"], void>({}, async (naming) => {
    const { name } = await body(api.POST("/api/v1/calls/{id}/test", { ...identified(id), body: naming }));
    toast(`Saved as ${name}`);
    await navigate({ to: "/tests" });
  });
  return (
    <FormDialog title="Save as test" size="wide" form={form} action="Save test" disabled={!test} onClose={onClose}>
      <p className="muted">
        It expects what the present rules make of this call. It keeps only what they read, with stand-ins for personal
        data.
      </p>
      <TextField bind={form.fields.at("name")} label="Name" code placeholder={test?.name} />
      {test ? <Code label="The test" text={prettyJson({ ...test, name: undefined })} /> : !error && <Skeleton />}
      <ErrorNotice error={error} />
    </FormDialog>
  );
}
