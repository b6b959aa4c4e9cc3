import { useState } from "react";
import { cache } from "../api/cache";
import { ApiError, api, body } from "../api/client";
import { pastTests } from "../api/objects";
import { type Progress, resultOf, streamed } from "../api/progress";
import { importsQuery } from "../api/queries";
import type { ImportedApi, Schemas } from "../api/types";
import { AuthFields } from "../connections/AuthFields";
import { connectionsQuery, originOf, type Standing } from "../connections/connections";
import { Check, Radios } from "../form/choices";
import { Field } from "../form/Field";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { plural } from "../lib/format";
import { authTypes } from "../tools/vocabulary";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Section } from "../ui/Page";
import { Meter, Notice } from "../ui/states";
import { OperationPicker, usePicking } from "./OperationPicker";
import { Report } from "./Report";

type Request = Schemas["ImportRequest"];
type Outline = Schemas["Outline"];

interface Props {
  /** The API to import again. */
  earlier?: ImportedApi;
  onImported(imported: Pick<Outline, "name" | "title">): void;
  onClose(): void;
}

const largestSpec = 64 * 1024 * 1024;

/** Leads from a spec, by way of its operations, to the report of what was imported. */
export function ImportDrawer({ earlier, onImported, onClose }: Props) {
  const [read, setRead] = useState<Pick<ChooseProps, "source" | "outline" | "imports" | "connections">>();
  const [choosing, setChoosing] = useState(false);
  const [report, setReport] = useState<Schemas["ImportReport"]>();
  const [from, setFrom] = useState<"file" | "url">(earlier?.url ? "url" : "file");
  const form = useForm<{ spec?: File; url?: string }, void>({ url: earlier?.url }, async ({ spec, url }) => {
    if (from === "file" && spec && spec.size > largestSpec)
      throw new ApiError(0, "the file is too large", [{ field: "spec", message: "is larger than the limit of 64 MB" }]);
    const source = from === "url" ? { url } : { spec: await spec?.text() };
    const request = { ...source, name: earlier?.name, base_url: earlier?.base_url };
    const [outline, imports, connections] = await Promise.all([
      body(api.POST("/api/v1/applications/preview", { body: request })),
      cache.fetchQuery(importsQuery),
      cache.fetchQuery(connectionsQuery),
    ]);
    setRead({ source, outline, imports, connections });
    setChoosing(true);
  });

  if (report) {
    const done = (
      <Button variant="primary" onClick={() => onImported({ name: report.name, title: report.title })}>
        Done
      </Button>
    );
    return (
      <Dialog title={`Imported ${report.title}`} size="drawer" onClose={onClose} footer={done}>
        <Report report={report} />
      </Dialog>
    );
  }
  const file = form.fields.at("spec");
  const sourceStep = (
    <FormDialog
      title={earlier ? `Import ${earlier.name} again` : "Import an API"}
      size="drawer"
      form={form}
      action="Preview"
      onClose={onClose}
    >
      <p className="muted">
        An OpenAPI or Swagger spec, a Postman collection, or a GraphQL schema or endpoint; up to 64 MB.
      </p>
      <Radios<typeof from>
        label="Read the spec from"
        options={{ file: "A file", url: "A URL" }}
        value={from}
        onChange={setFrom}
      />
      {from === "url" ? (
        <TextField
          bind={form.fields.at("url")}
          label="Spec URL"
          code
          required
          placeholder="https://api.example.com/openapi.json"
          hint={form.value.url?.includes("[secret]") && "A credential is not kept. Type it again in place of [secret]."}
        />
      ) : (
        <Field label="Spec file" faults={file.faults} hint={file.value && `${file.value.name} is chosen.`}>
          {(control) => (
            <input
              {...control}
              type="file"
              required={!file.value}
              onChange={({ target }) => file.set(target.files?.[0])}
            />
          )}
        </Field>
      )}
      {form.pending && <Meter>Reading the spec</Meter>}
    </FormDialog>
  );
  return (
    <>
      {!choosing && sourceStep}
      {read && (
        <Choose
          key={`${read.outline.name} ${read.outline.base_url}`}
          {...read}
          shown={choosing}
          onReport={setReport}
          onBack={() => setChoosing(false)}
          onClose={onClose}
        />
      )}
    </>
  );
}

interface ChooseProps {
  /** It keeps its choices while the step before it is shown. */
  shown: boolean;
  source: Request;
  outline: Outline;
  imports: ImportedApi[];
  connections: Standing[];
  onReport(report: Schemas["ImportReport"]): void;
  onBack(): void;
  onClose(): void;
}

function Choose({ source, outline, imports, connections, shown, onReport, ...dialog }: ChooseProps) {
  const picking = usePicking(outline.operations);
  const [changesAuth, setChangesAuth] = useState(false);
  const [plan, setPlan] = useState<{ request: Request; report: Schemas["ImportReport"] }>();
  const [progress, setProgress] = useState<Progress>();
  // A connection of the same name is taken over, so that too is shown as a difference first.
  const isKnown = (name = outline.name) =>
    imports.some((other) => other.name === name) || connections.some(({ connection }) => connection.name === name);

  /** Whether the import's own connection would go to a new host, which a stored secret never follows unasked. */
  function moves({ name = outline.name, base_url = "" }: Request) {
    const earlier = imports.find((other) => other.name === name);
    const own = connections.find(({ connection }) => connection.name === earlier?.connection)?.connection;
    return Boolean(own && !earlier?.auth && !own.hosts.some((host) => originOf(host) === originOf(base_url)));
  }

  function sendImport(request: Request, dry_run: boolean) {
    setProgress(undefined);
    return pastTests((force) => {
      const sent = { ...streamed, params: { query: { dry_run } }, body: { ...request, force } };
      return resultOf<Schemas["ImportReport"]>(api.POST("/api/v1/applications/import", sent), setProgress);
    });
  }

  const earlier = imports.find(({ name }) => name === outline.name);
  const present =
    earlier?.auth ?? connections.find(({ connection }) => connection.name === earlier?.connection)?.connection.auth;
  const form = useForm<Request, void>(
    { name: outline.name, base_url: outline.base_url, auth: present ?? outline.auth },
    async (typed) => {
      const { name, base_url, auth = { type: "none" } } = typed;
      const again = isKnown(name);
      const keepsAuth = again && !changesAuth && !moves(typed);
      const request = { ...source, ...picking.filters(), name, base_url, auth: keepsAuth ? undefined : auth };
      if (again) setPlan({ request, report: await sendImport(request, true) });
      else onReport(await sendImport(request, false));
    },
  );
  const moving = moves(form.value);
  const applying = useForm({}, async () => plan && onReport(await sendImport(plan.request, false)));
  const again = isKnown(form.value.name);

  if (!shown) return null;
  if (plan)
    return (
      <FormDialog
        key="plan"
        title="What would change"
        size="drawer"
        form={applying}
        action="Apply changes"
        onBack={() => setPlan(undefined)}
        onClose={dialog.onClose}
      >
        <p className="muted">Nothing is saved yet. Your own edits to the tools are kept.</p>
        <Report report={plan.report} />
        {applying.pending && <Meter progress={progress}>Importing</Meter>}
      </FormDialog>
    );
  return (
    <FormDialog
      {...dialog}
      title={`Import ${outline.title}`}
      size="drawer"
      form={form}
      action={again ? "Show the difference" : `Import ${plural(picking.count, "operation")}`}
      disabled={picking.count === 0}
    >
      <div className="columns">
        <TextField bind={form.fields.at("name")} label="Name" code hint="Also of its toolbox and its connection." />
        <TextField bind={form.fields.at("base_url")} label="Base URL" code placeholder="https://api.example.com" />
      </div>
      {moving && (
        <Notice tone="amber">
          The connection moves to this host. Enter its secret again. Anyone who has signed in to it must connect again.
        </Notice>
      )}
      {again && !moving && (
        <Check
          kind="switch"
          label="Change the authentication"
          hint="Otherwise it stays as it is."
          checked={changesAuth}
          onChange={setChangesAuth}
        />
      )}
      {(!again || changesAuth || moving) && <AuthFields auth={form.fields.at("auth")} types={authTypes} signsIn />}
      <Section plain title="Operations">
        <OperationPicker picking={picking} />
      </Section>
      {form.pending && (
        <Meter progress={progress}>{again ? "Comparing" : `Importing ${plural(picking.count, "operation")}`}</Meter>
      )}
    </FormDialog>
  );
}
