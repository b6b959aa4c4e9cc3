// One turn in each framework. Given a message, it begins. Given a stored state and an answer, it resumes.
// It returns the reply, or the state of an agent that has paused.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Agent, RunState, run, setOpenAIAPI } from "@openai/agents";
import { generateText, stepCountIs, streamText } from "ai";
import { toolOptions } from "toolcrib/ai";
import { answer, tools } from "toolcrib/openai-agents";
import { functions, newUser } from "./rig.ts";

setOpenAIAPI("chat_completions");
const model = createOpenAICompatible({ name: "scripted", baseURL: process.env.OPENAI_BASE_URL })("m");

const requestsIn = (parts) => parts.filter(({ type }) => type === "tool-approval-request");

const vercel =
  (generate) =>
  async (session, { message, state, approved, staff }) => {
    const messages = state ? JSON.parse(state) : [{ role: "user", content: message }];
    if (state) {
      const respond = ({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved });
      messages.push({ role: "tool", content: requestsIn(messages.at(-1).content).map(respond) });
    }
    const options = await toolOptions(session, { message, staff });
    const result = await generate({ model, messages, stopWhen: stepCountIs(9), ...options });
    if (!requestsIn(await result.content).length) return { reply: await result.text };
    return { state: JSON.stringify([...messages, ...(await result.responseMessages)]) };
  };

async function openaiAgents(session, { message, state, approved, staff }) {
  const agent = new Agent({ name: "a", model: "m", tools: await tools(session, { message, staff }) });
  const resumed = state && (await RunState.fromString(agent, state));
  for (const item of resumed?.getInterruptions() ?? []) await answer(session, resumed, item, approved);
  const result = await run(agent, resumed ?? message);
  return result.interruptions.length ? { state: result.state.toString() } : { reply: result.finalOutput };
}

export const frameworks = { generateText: vercel(generateText), streamText: vercel(streamText), openaiAgents };

if (import.meta.main) {
  for (const { name, id, state } of JSON.parse(process.argv[2])) {
    const session = newUser(id).session({ functions });
    console.log((await frameworks[name](session, { state, approved: true, staff: "pause" })).reply);
  }
}
