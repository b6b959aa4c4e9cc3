import { queryOptions } from "@tanstack/react-query";
import { api, body, named } from "../api/client";
import type { Schemas } from "../api/types";

export const summariesQuery = queryOptions({
  queryKey: ["knowledge bases"],
  queryFn: async () => (await body(api.GET("/api/v1/knowledge_base_summaries"))).items,
});

export const baseQuery = (name: string) =>
  queryOptions({
    queryKey: ["knowledge base", name],
    queryFn: () => body(api.GET("/api/v1/knowledge_bases/{name}", named(name))),
  });

export const formats = ".txt,.md,.markdown,.html,.htm,.pdf,.docx,.csv,.tsv";

const largestFile = 50 * 2 ** 20;

/** Starts the reading of a document, and does not wait for it. */
export const addDocument = (base: string, document: Schemas["NewDocument"] | FormData) =>
  api.POST("/api/v1/knowledge_bases/{name}/documents", {
    params: { path: { name: base }, query: { wait: "0s" } },
    body: document as Schemas["NewDocument"],
  });

export async function upload(base: string, file: File, encoding = "", name = file.name) {
  // The server refuses such a file before it has arrived, and a browser then shows no answer.
  if (file.size > largestFile) throw new Error("the file is over the limit of 50 MB");
  const form = new FormData();
  form.set("name", name);
  form.set("encoding", encoding);
  form.set("file", file);
  await addDocument(base, form);
}
