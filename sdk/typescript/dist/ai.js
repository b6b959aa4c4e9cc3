import { jsonSchema, wrapLanguageModel, } from "ai";
import { Adapter, passOn } from "./adapting.js";
import { canonical, hasRoundedInteger, mayBeRounded, stringify } from "./json.js";
const rounded = "INVALID_ARGUMENTS: an integer is too long to survive the pause for approval, so the call did not run. Pass it as a string if you can.";
/** The answers in the latest message, each with the call that it is about. */
function answersIn(messages) {
    const parts = messages.flatMap(({ role, content }) => role === "assistant" && Array.isArray(content) ? content : []);
    const last = messages.at(-1);
    return (last?.role === "tool" ? last.content : []).flatMap((answer) => {
        if (answer.type !== "tool-approval-response")
            return [];
        const request = parts.findLast((part) => part.type === "tool-approval-request" && part.approvalId === answer.approvalId);
        const callId = request?.type === "tool-approval-request" && request.toolCallId;
        const call = parts.findLast((part) => part.type === "tool-call" && part.toolCallId === callId);
        return call?.type === "tool-call" ? [{ call, approved: answer.approved }] : [];
    });
}
/** Hides the tools that are not bound, and notes each call's text before the SDK rounds its numbers. */
function middleware(adapter, written) {
    const known = new Set(adapter.tools.map(({ name }) => name));
    const note = (part) => {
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
export async function toolOptions(session, options = {}) {
    const adapter = await Adapter.open(session, options);
    const written = new Map();
    const answerTo = ({ toolCallId, messages }) => answersIn(messages).find(({ call }) => call.toolCallId === toolCallId);
    // Stored messages may come back with their keys in another order.
    const textOf = (input) => canonical(stringify(input));
    const result = {
        tools: {},
        toolApproval: {},
        async prepareStep({ model, stepNumber, initialMessages }) {
            // The SDK runs no tool for a denial, so this is where Toolcrib hears of it.
            for (const { call, approved } of stepNumber === 0 ? answersIn(initialMessages) : []) {
                if (approved || !Object.hasOwn(result.tools, call.toolName) || mayBeRounded(call.input))
                    continue;
                await passOn(session, await callOf(session, call), false);
            }
            if (typeof model === "string")
                return { model };
            return { model: wrapLanguageModel({ model, middleware: middleware(adapter, written) }) };
        },
    };
    for (const { name, description, inputSchema } of adapter.tools) {
        result.toolApproval[name] = async (input, asking) => {
            if (answerTo(asking))
                return "user-approval";
            const { pause, prompt } = await adapter.ask(name, JSON.parse(textOf(input)), asking.toolCallId);
            return pause ? { type: "user-approval", reason: prompt } : "not-applicable";
        };
        result.tools[name] = {
            description,
            inputSchema: jsonSchema(inputSchema),
            async execute(input, asking) {
                const text = mayBeRounded(input) ? written.get(asking.toolCallId) : undefined;
                if (text === undefined && hasRoundedInteger(input))
                    return rounded;
                const approved = answerTo(asking)?.approved === true;
                return adapter.run(name, text ?? textOf(input), asking.toolCallId, approved, asking.abortSignal);
            },
        };
    }
    return result;
}
/** The call behind an approval request. Its `waitingFor` says who is asked. */
export function callOf(session, call) {
    if (mayBeRounded(call.input))
        return Promise.reject(new RangeError("a number in this call may have been rounded"));
    return session.call(call.toolName, canonical(stringify(call.input)), { callId: call.toolCallId, hold: true });
}
