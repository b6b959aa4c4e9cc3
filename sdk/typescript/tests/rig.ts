// The server and its peer, which `go test ./e2e -run TypeScript` starts.
import { Declined, Functions, Toolcrib } from "toolcrib";
import { z } from "zod";

const { PEER, STAFF_KEY, TOOLCRIB_URL } = process.env;

export const staff = new Toolcrib({ apiKey: STAFF_KEY });
export const ran: string[] = [];

export const functions = new Functions("crm")
  .tool("lookup", {
    description: "Finds an order.",
    input: z.object({ n: z.number() }),
    run({ n }) {
      if (n === 404) throw new Declined("no such order");
      if (n === 500) throw new RangeError("a password");
      return { blocked: n === 13 };
    },
  })
  .tool("double", {
    description: "Doubles a number.",
    inputSchema: { type: "object", properties: { n: { type: "integer" } } },
    run: async ({ n }) => BigInt(n) * 2n,
  })
  .tool("pay", {
    description: "Pays.",
    run(_, { callId, user }) {
      ran.push(callId);
      return `paid for ${user.id}`;
    },
  });

export async function list(path: string) {
  const response = await fetch(`${TOOLCRIB_URL}/api/v1${path}`, { headers: { Authorization: `Bearer ${STAFF_KEY}` } });
  return (await response.json()).items;
}

export const newUser = (id: string = crypto.randomUUID()) => ({
  id,
  session: ({ agent = "a", client = new Toolcrib(), ...more } = {}) =>
    client.session(agent, { user: { id }, conversation: "c1", ...more }),
  sent: async () => (await fetch(`${PEER}/sent/${id}`)).json(),
  calls: () => list(`/calls?user=${id}`),
});

export const restartServer = () => fetch(`${PEER}/restart`, { method: "POST" });
