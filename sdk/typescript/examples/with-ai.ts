import { createInterface } from "node:readline/promises";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { type ModelMessage, ToolLoopAgent } from "ai";
import { Toolcrib } from "toolcrib";
import { callOf, toolOptions } from "toolcrib/ai";
import { functions } from "./notes.ts";

const { MODEL = "", OPENAI_BASE_URL: baseURL = "https://api.openai.com/v1", OPENAI_API_KEY: apiKey } = process.env;
const model = createOpenAICompatible({ name: "model", baseURL, apiKey })(MODEL);
const session = new Toolcrib().session("notes", { user: { id: "ann" }, conversation: crypto.randomUUID(), functions });
const terminal = createInterface(process.stdin, process.stdout);

const agent = new ToolLoopAgent({ model, ...(await toolOptions(session)) });
const messages: ModelMessage[] = [{ role: "user", content: process.argv[2] ?? "" }];
for (;;) {
  const result = await agent.generate({ messages });
  messages.push(...result.responseMessages);
  const requests = result.content.filter((part) => part.type === "tool-approval-request");
  if (!requests.length) {
    console.log(result.text);
    break;
  }
  const content = [];
  for (const { approvalId, toolCall } of requests) {
    const { approval } = await callOf(session, toolCall);
    const approved = (await terminal.question(`${approval?.prompt} [y/n] `)) === "y";
    content.push({ type: "tool-approval-response" as const, approvalId, approved });
  }
  messages.push({ role: "tool", content });
}
terminal.close();
