// What compare.ts asks of each server.
import { join } from "node:path";
import type { CompleteRequest } from "@modelcontextprotocol/sdk/types.js";

interface Script {
  /** A result that varies, such as a file's times or the environment, only has to be no error. */
  calls: [tool: string, given: Record<string, unknown>, outcome?: "fails" | "varies"][];
  prompts?: Record<string, Record<string, string>>;
  /** Beside the resources that are listed. */
  reads?: string[];
  completions?: CompleteRequest["params"][];
  watch?: string;
  answer?: Record<string, string>;
}

const everything: Script = {
  calls: [
    ["echo", { message: "é \u0000 <b>" }],
    ["get-annotated-message", { messageType: "error", includeImage: true }],
    ["get-env", {}, "varies"],
    ["get-resource-links", { count: 2 }],
    ["get-resource-reference", { resourceType: "Blob", resourceId: 2 }],
    ["get-structured-content", { location: "Chicago" }],
    ["get-sum", { a: 1, b: 2.5 }],
    ["get-tiny-image", {}],
    ["gzip-file-as-resource", { name: "a.gz", data: "data:text/plain,hello" }],
    ["toggle-simulated-logging", {}],
    ["toggle-simulated-logging", {}],
    ["toggle-subscriber-updates", {}],
    ["toggle-subscriber-updates", {}],
    ["trigger-long-running-operation", { duration: 0.2, steps: 2 }],
    ["trigger-elicitation-request", {}],
    ["trigger-url-elicitation", { url: "https://example.com/consent", elicitationId: "e1" }],
    ["trigger-url-elicitation", { url: "https://example.com/consent", elicitationId: "e2", message: "Again" }],
    ["simulate-research-query", { topic: "python", ambiguous: true }],
  ],
  answer: { name: "Ann", interpretation: "snake" },
  prompts: {
    "simple-prompt": {},
    "args-prompt": { city: "Oslo" },
    "completable-prompt": { department: "Sales", name: "Eve" },
    "resource-prompt": { resourceType: "Text", resourceId: "1" },
  },
  reads: ["demo://resource/dynamic/text/3", "demo://resource/dynamic/blob/4", "demo://resource/session/a.gz"],
  completions: [
    {
      ref: { type: "ref/prompt", name: "completable-prompt" },
      argument: { name: "name", value: "" },
      context: { arguments: { department: "Sales" } },
    },
    {
      ref: { type: "ref/resource", uri: "demo://resource/dynamic/text/{resourceId}" },
      argument: { name: "resourceId", value: "1" },
    },
  ],
  watch: "demo://resource/dynamic/text/1",
};

function filesystem(path: string): Script {
  const at = (name: string) => join(path, name);
  return {
    calls: [
      ["list_allowed_directories", {}],
      ["read_file", { path: at("long.txt") }],
      ["read_text_file", { path: at("long.txt") }],
      ["read_text_file", { path: at("none.txt") }, "fails"],
      ["read_media_file", { path: at("dot.png") }],
      ["create_directory", { path: at("notes") }],
      ["write_file", { path: at("a.json"), content: '{ "a": 1 }' }],
      ["edit_file", { path: at("a.json"), edits: [{ oldText: "1", newText: "2" }] }],
      ["read_multiple_files", { paths: [at("a.json"), at("none.txt")] }],
      ["move_file", { source: at("a.json"), destination: at("notes/b.json") }],
      ["list_directory", { path }],
      ["list_directory_with_sizes", { path }],
      ["directory_tree", { path }],
      ["search_files", { path, pattern: "**/*.json" }],
      ["get_file_info", { path: at("dot.png") }, "varies"],
    ],
  };
}

const entities = ["Ann", "Bob"].map((name) => ({ name, entityType: "person", observations: ["likes tea"] }));
const relations = [{ from: "Ann", to: "Bob", relationType: "knows" }];
const memory: Script = {
  calls: [
    ["create_entities", { entities }],
    ["create_relations", { relations }],
    ["add_observations", { observations: [{ entityName: "Ann", contents: ["rows"] }] }],
    ["add_observations", { observations: [{ entityName: "Eve", contents: ["rows"] }] }, "fails"],
    ["search_nodes", { query: "rows" }],
    ["open_nodes", { names: ["Ann", "Bob"] }],
    ["delete_observations", { deletions: [{ entityName: "Ann", observations: ["rows"] }] }],
    ["delete_relations", { relations }],
    ["delete_entities", { entityNames: ["Bob"] }],
    ["read_graph", {}],
  ],
};

const fastmcp: Script = {
  calls: [
    ["find_order", { id: 7 }],
    ["find_order", { id: -1 }, "fails"],
    ["add", { a: 1 }],
    ["logo", {}],
    ["restock", {}],
  ],
  prompts: { apologise: { customer: "Ann" } },
  reads: ["shop://orders/7"],
};

export const scripts = (folder: string): Record<string, Script> => ({
  everything,
  filesystem: filesystem(folder),
  memory,
  fastmcp,
});
