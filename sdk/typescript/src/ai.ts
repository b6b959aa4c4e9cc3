import {
  jsonSchema,
  type LanguageModel,
  type LanguageModelMiddleware,
  type ModelMessage,
  type Tool,
  type ToolApprovalStatus,
  wrapLanguageModel,
} from "ai";
import { Adapter, type AdapterOptions, passOn } from "./adapting.ts";
import { canonical, hasRoundedInteger, mayBeRounded, stringify } from "./json.ts";
import type { Call, Session } from "./session.ts";

type Input = Record<string, unknown>;
type Asking = { toolCallId: string; messages: ModelMessage[] };

/** To spread into `generateText`, `streamText` or `new ToolLoopAgent`. */
export interface ToolOptions {
  tools: Record<string, Tool<Input, string>>;
  toolApproval: Record<string, (input: Input, options: Asking) => Promise<ToolApprovalStatus>>;
  prepareStep(step: {
    model: LanguageModel;
    stepNumber: number;
    initialMessages: ModelMessage[];
  }): Promise<{ model: LanguageModel }>;
}

const rounded =
  "INVALID_ARGUMENTS: an integer is too long to survive the pause for approval, so the call did not run. Pass it as a string if you can.";

/** The answers in the latest message, each with the call that it is about. */
function answersIn(messages: ModelMessage[]) {
  const parts = messages.flatMap(({ role, content }) =>
    role === "assistant" && Array.isArray(content) ? content : [],
  );
  const last = messages.at(-1);
  return (last?.role === "tool" ? last.content : []).flatMap((answer) => {
    if (answer.type !== "tool-approval-response") return [];
    const request = parts.findLast(
      (part) => part.type === "tool-approval-request" && part.approvalId === answer.approvalId,
    );
    const callId = request?.type === "tool-approval-request" && request.toolCallId;
    const call = parts.findLast((part) => part.type === "tool-call" && part.toolCallId === callId);
    return call?.type === "tool-call" ? [{ call, approved: answer.approved }] : [];
  });
}

/** Hides the tools that are not bound, and notes each call's text before the SDK rounds its numbers. */
function middleware(adapter: Adapter, written: Map<string, string>): LanguageModelMiddleware {
  const known = new Set(adapter.tools.map(({ name }) => name));
  const note = (part: { type: string; toolCallId?: string; input?: unknown }) => {
    if (part.type === "tool-call" && part.toolCallId && typeof part.input === "string")
      written.set(part.toolCallId, part.input);
  };
  return {
    transformParams: async ({ params }) => ({
      ...params,
      tools: params.tools?.filter(({ name }) => adapter.bound.has(name) || !known.has(name)),
    }),
    async wrapGenerate({ doGenerate }) {
      const result = await doGenerate();
      result.content.forEach(note);
      return result;
    },
    async wrapStream({ doStream }) {
      const result = await doStream();
      const noting = new TransformStream({
        transform(part, controller) {
          note(part);
          controller.enqueue(part);
        },
      });
      return { ...result, stream: result.stream.pipeThrough(noting) };
    },
  };
}

/** The session's tools for the Vercel AI SDK, with their approvals. */
export async function toolOptions(session: Session, options: AdapterOptions = {}): Promise<ToolOptions> {
  const adapter = await Adapter.open(session, options);
  const written = new Map<string, string>();
  const answerTo = ({ toolCallId, messages }: Asking) =>
    answersIn(messages).find(({ call }) => call.toolCallId === toolCallId);
  // Stored messages may come back with their keys in another order.
  const textOf = (input: unknown) => canonical(stringify(input));

  const result: ToolOptions = {
    tools: {},
    toolApproval: {},
    async prepareStep({ model, stepNumber, initialMessages }) {
      // The SDK runs no tool for a denial, so this is where Toolcrib hears of it.
      for (const { call, approved } of stepNumber === 0 ? answersIn(initialMessages) : []) {
        if (approved || !Object.hasOwn(result.tools, call.toolName) || mayBeRounded(call.input)) continue;
        await passOn(session, await callOf(session, call), false);
      }
      if (typeof model === "string") return { model };
      return { model: wrapLanguageModel({ model, middleware: middleware(adapter, written) }) };
    },
  };
  for (const { name, description, inputSchema } of adapter.tools) {
    result.toolApproval[name] = async (input, asking) => {
      if (answerTo(asking)) return "user-approval";
      const { pause, prompt } = await adapter.ask(name, JSON.parse(textOf(input)), asking.toolCallId);
      return pause ? { type: "user-approval", reason: prompt } : "not-applicable";
    };
    result.tools[name] = {
      description,
      inputSchema: jsonSchema<Input>(inputSchema),
      async execute(input, asking) {
        const text = mayBeRounded(input) ? written.get(asking.toolCallId) : undefined;
        if (text === undefined && hasRoundedInteger(input)) return rounded;
        const approved = answerTo(asking)?.approved === true;
        return adapter.run(name, text ?? textOf(input), asking.toolCallId, approved, asking.abortSignal);
      },
    };
  }
  return result;
}

/** The call behind an approval request. Its `waitingFor` says who is asked. */
export function callOf(
  session: Session,
  call: { toolName: string; toolCallId: string; input: unknown },
): Promise<Call> {
  if (mayBeRounded(call.input)) return Promise.reject(new RangeError("a number in this call may have been rounded"));
  return session.call(call.toolName, canonical(stringify(call.input)), { callId: call.toolCallId, hold: true });
}
