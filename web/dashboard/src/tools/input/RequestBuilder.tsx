import { ClipboardPaste } from "lucide-react";
import { type ClipboardEvent, useRef, useState } from "react";
import type { Schemas, Tool } from "../../api/types";
import { SelectField, SwitchField } from "../../form/choices";
import { json, plainText } from "../../form/codecs";
import { GroupFaults } from "../../form/Field";
import { FormDialog } from "../../form/Form";
import { ParsedField, TextField } from "../../form/inputs";
import { Lens, Unparsed } from "../../form/lens";
import { useForm } from "../../form/useForm";
import { Button } from "../../ui/Button";
import { Section } from "../../ui/Page";
import { toast } from "../../ui/toast";
import type { TypeFormProps } from "../toolTypes";
import { defaultSafety, isRead, safetyOf } from "../vocabulary";
import { isCurl, parseCurl } from "./curl";
import { PagingFields } from "./PagingFields";
import { Parameters } from "./Parameters";
import { type Described, followInputs } from "./parameterInputs";

type Http = Schemas["HTTP"];

const methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
const bodyFormats = { json: "JSON", form: "Form", multipart: "Multipart", text: "Text", file: "A file" };

/** Replaces the request. A safety level that only followed the old method follows the new one. */
const withRequest = (tool: Tool, http: Http): Tool => ({
  ...tool,
  http,
  safety:
    tool.safety === defaultSafety(tool) && tool.safety !== defaultSafety({ ...tool, http }) ? undefined : tool.safety,
});

export function RequestBuilder({ tool }: TypeFormProps) {
  const http = tool.at("http");
  const [command, setCommand] = useState<string>();
  const method = http.value?.method ?? "GET";

  const spare = useRef<Described>(undefined);
  /** The parameters of one place, whose inputs' descriptions follow their names. */
  function parameters(place: "query" | "headers" | "cookies") {
    const { value, faults } = http.at(place);
    function update(change: (old?: Schemas["Parameter"][]) => Schemas["Parameter"][] | undefined) {
      const changed = change(value);
      const next = { url: "", ...http.value, [place]: changed };
      const followed = followInputs(tool.value?.input_schema, http.value, next, spare.current);
      spare.current = changed?.length === value?.length ? followed.spare : undefined;
      http.at(place).set(changed);
      tool.at("input_schema").set(followed.schema);
    }
    return new Lens(value, update, faults);
  }

  function fill(curl: string) {
    const { http, auth } = parseCurl(curl);
    tool.update((old) => old && { ...withRequest(old, http), auth: auth ?? old.auth });
    setCommand(undefined);
    toast(auth ? "Filled in. The credential went to Authentication." : "Filled in from the command");
  }

  function onPaste(event: ClipboardEvent) {
    const pasted = event.clipboardData.getData("text");
    if (!isCurl(pasted)) return;
    event.preventDefault();
    try {
      fill(pasted);
    } catch {
      setCommand(pasted);
    }
  }

  return (
    <Section
      title="Request"
      description={
        <>
          Write <code>{"{name}"}</code> for an input, and <code>{"{{auth.user_id}}"}</code> for a claim of the signed-in
          user.
        </>
      }
      actions={
        <Button small icon={ClipboardPaste} onClick={() => setCommand("")}>
          Paste curl
        </Button>
      }
    >
      <div className="request-line">
        <SelectField
          bind={http.at("method")}
          label="Method"
          options={methods}
          fallback="GET"
          onChange={(method) => tool.update((old) => old && withRequest(old, { url: "", ...old.http, method }))}
        />
        <TextField
          bind={http.at("url")}
          label="URL"
          code
          placeholder="https://api.example.com/orders/{order_id}"
          onPaste={onPaste}
        />
      </div>
      <GroupFaults of={http} />
      <Parameters
        label="Query parameters"
        noun="parameter"
        bind={parameters("query")}
        schema={tool.value?.input_schema}
      />
      <Parameters label="Headers" noun="header" bind={parameters("headers")} />
      <Parameters label="Cookies" noun="cookie" bind={parameters("cookies")} />
      {(!["GET", "HEAD"].includes(method) || http.value?.body !== undefined) && <Body http={http} />}
      {(!["GET", "HEAD"].includes(method) || http.value?.redirects_on_success) && (
        <SwitchField
          bind={http.at("redirects_on_success")}
          label="The API redirects on success"
          hint="Otherwise a write that is answered with 302 has an unknown outcome."
        />
      )}
      {(isRead(safetyOf(tool.value ?? { name: "" })) || http.value?.paging) && (
        <PagingFields paging={http.at("paging")} />
      )}
      {command !== undefined && <CurlDialog command={command} onFill={fill} onClose={() => setCommand(undefined)} />}
    </Section>
  );
}

function Body({ http }: { http: Lens<Http> }) {
  const body = http.at("body");
  const isFile = http.value?.body_format === "file";
  const isText = isFile || http.value?.body_format === "text";

  function setFormat(format?: Http["body_format"]) {
    http.at("body_format").set(format);
    if ((format === "text" || format === "file") && body.value !== undefined)
      body.set(body.value instanceof Unparsed ? body.value.text : plainText.format(body.value));
  }

  return (
    <>
      <div className="columns">
        <SelectField
          bind={http.at("body_format")}
          label="Body format"
          options={bodyFormats}
          fallback="json"
          onChange={setFormat}
        />
      </div>
      <ParsedField
        key={String(isText)}
        bind={body}
        codec={isText ? plainText : json}
        label="Body"
        code
        rows={5}
        placeholder={isFile ? "{file}" : isText ? "Hello, {name}" : '{\n  "amount": "{amount}"\n}'}
        hint={
          isFile
            ? "One placeholder. The model gives it the id of a file from an earlier result, or text."
            : !isText &&
              "Written as JSON. A string that is exactly one placeholder takes the input's type. Without a body, the inputs that the request does not use are sent."
        }
      />
    </>
  );
}

function CurlDialog({ command, onFill, onClose }: { command: string; onFill(command: string): void; onClose(): void }) {
  const form = useForm({ command }, async ({ command = "" }) => {
    try {
      onFill(command);
    } catch (error) {
      throw new Error(`The command ${(error as Error).message}.`);
    }
  });
  return (
    <FormDialog title="Paste a curl command" size="wide" form={form} action="Fill the form" onClose={onClose}>
      <TextField
        bind={form.fields.at("command")}
        label="Command"
        code
        rows={8}
        placeholder="curl https://api.example.com/orders"
        hint="It is read in your browser and never run. It replaces the request."
      />
    </FormDialog>
  );
}
