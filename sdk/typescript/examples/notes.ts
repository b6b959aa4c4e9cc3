// The examples' functions. Run this file, and a worker serves them to every other caller.
import { Declined, Functions, Toolcrib } from "toolcrib";
import { z } from "zod";

const notes = new Map([["ann", new Map(Object.entries({ milk: "Buy milk", dentist: "Tuesday at nine" }))]]);

export const functions = new Functions("notes")
  .tool("list_notes", {
    description: "Lists the user's notes by title.",
    input: z.strictObject({}),
    run: (_, { user }) => Object.fromEntries(notes.get(user?.id ?? "") ?? []),
  })
  .tool("delete_note", {
    description: "Deletes one of the user's notes.",
    input: z.strictObject({ title: z.string() }),
    run({ title }, { user }) {
      if (!notes.get(user?.id ?? "")?.delete(title)) throw new Declined("there is no such note");
      return `Deleted ${title}`;
    },
  });

if (import.meta.main) {
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());
  await new Toolcrib().serve(functions, { signal: stopping.signal });
}
