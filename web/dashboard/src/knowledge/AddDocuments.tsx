import { useState } from "react";
import { cache } from "../api/cache";
import type { KnowledgeDocument, Schemas } from "../api/types";
import { Radios, SelectField } from "../form/choices";
import { Field } from "../form/Field";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { useForm } from "../form/useForm";
import { addDocument, formats, upload } from "./knowledge";

interface Props {
  base: string;
  onClose(): void;
}

const sources = { files: "Files", url: "A URL", text: "Text" };

type Encoded = { encoding?: string };

const encodings = {
  "windows-1252": "Western European (Windows-1252)",
  "windows-1250": "Central European (Windows-1250)",
  "windows-1251": "Cyrillic (Windows-1251)",
  "windows-1253": "Greek (Windows-1253)",
  "windows-1254": "Turkish (Windows-1254)",
  "windows-1255": "Hebrew (Windows-1255)",
  "windows-1256": "Arabic (Windows-1256)",
  gbk: "Simplified Chinese (GBK)",
  big5: "Traditional Chinese (Big5)",
  shift_jis: "Japanese (Shift JIS)",
  "euc-kr": "Korean (EUC-KR)",
};

export function AddDocuments({ base, onClose }: Props) {
  const [source, setSource] = useState<keyof typeof sources>("files");
  const [files, setFiles] = useState<File[]>([]);
  const [sending, setSending] = useState<string>();

  async function uploadAll(encoding?: string) {
    const refused: string[] = [];
    for (const [index, file] of files.entries()) {
      setSending(`Sending ${file.name} (${index + 1} of ${files.length})`);
      await upload(base, file, encoding).catch((error: Error) => refused.push(`${file.name}: ${error.message}`));
      void cache.invalidateQueries({ queryKey: ["documents", base] });
    }
    setSending(undefined);
    if (refused.length > 0)
      throw new Error(`${files.length - refused.length} of ${files.length} added. ${refused.join("; ")}`);
  }

  const form = useForm<Schemas["NewDocument"] & Encoded, void>({}, async ({ name, url, text, encoding }) => {
    await (source === "files"
      ? uploadAll(encoding)
      : addDocument(base, source === "url" ? { name, url } : { name, text }));
    onClose();
  });
  const { fields } = form;
  return (
    <FormDialog title="Add documents" form={form} action="Add" onClose={onClose}>
      <Radios label="From" options={sources} value={source} onChange={setSource} />
      {source === "files" && (
        <FileField label="Files to add" encoding={fields.at("encoding")} multiple onFiles={setFiles} />
      )}
      {source === "url" && (
        <TextField
          bind={fields.at("url")}
          label="URL"
          code
          required
          placeholder="https://shop.example.com/faq"
          hint="It is read once."
        />
      )}
      {source === "text" && <TextField bind={fields.at("text")} label="Markdown or plain text" rows={6} required />}
      {source !== "files" && (
        <TextField
          bind={fields.at("name")}
          label="Name"
          required={source === "text"}
          hint="The agent gives it as the source."
        />
      )}
      <p className="hint" role="status">
        {sending ?? "A document of the same name is replaced."}
      </p>
    </FormDialog>
  );
}

export function ReplaceDocument({ base, document: { name, url }, onClose }: Props & { document: KnowledgeDocument }) {
  const [[file], setFiles] = useState<File[]>([]);
  const form = useForm<Encoded, void>({}, async ({ encoding }) => {
    await (file ? upload(base, file, encoding, name) : addDocument(base, { name, url }));
    onClose();
  });
  return (
    <FormDialog title={`Replace ${name}`} form={form} action={url ? "Read again" : "Replace"} onClose={onClose}>
      {url ? (
        <p className="name">{url}</p>
      ) : (
        <FileField label="New file" encoding={form.fields.at("encoding")} onFiles={setFiles} />
      )}
      <p className="muted">The present version stays until the new one has been read, and stays if that fails.</p>
    </FormDialog>
  );
}

interface FileProps {
  label: string;
  multiple?: boolean;
  encoding: Lens<string>;
  onFiles(files: File[]): void;
}

function FileField({ label, multiple, encoding, onFiles }: FileProps) {
  return (
    <>
      <Field label={label} hint="Text, Markdown, HTML, PDF, DOCX or CSV, up to 50 MB each.">
        {(control) => (
          <input
            {...control}
            type="file"
            required
            multiple={multiple}
            accept={formats}
            onChange={(event) => onFiles([...(event.target.files ?? [])])}
          />
        )}
      </Field>
      <SelectField
        bind={encoding}
        label="Encoding"
        options={encodings}
        unset="Unicode"
        hint="Choose another for text that a spreadsheet or an older program saved."
      />
    </>
  );
}
