import { createInterface } from "node:readline/promises";
import { Agent, run, setOpenAIAPI } from "@openai/agents";
import { Toolcrib } from "toolcrib";
import { answer, callOf, tools } from "toolcrib/openai-agents";
import { functions } from "./notes.ts";

setOpenAIAPI("chat_completions");
const session = new Toolcrib().session("notes", { user: { id: "ann" }, conversation: crypto.randomUUID(), functions });
const terminal = createInterface(process.stdin, process.stdout);

const agent = new Agent({ name: "notes", model: process.env.MODEL, tools: await tools(session) });
let result = await run(agent, process.argv[2] ?? "");
while (result.interruptions.length) {
  for (const item of result.interruptions) {
    const { approval } = await callOf(session, item);
    await answer(session, result.state, item, (await terminal.question(`${approval?.prompt} [y/n] `)) === "y");
  }
  result = await run(agent, result.state);
}
console.log(result.finalOutput);
terminal.close();
