import assert from "node:assert/strict";
import { test } from "node:test";
import {
  AuthenticationError,
  ConflictError,
  InvalidWebhookError,
  NotFoundError,
  Toolcrib,
  verifyWebhook,
} from "toolcrib";
import { functions, list, newUser, ran, restartServer, staff } from "./rig.ts";

test("a repeated call writes once, and keeps its digits", async () => {
  const user = newUser();
  const call = () => user.session().call("note", { n: 9007199254740993n }, { callId: "call_1" });
  assert.equal((await call()).id, (await call()).id);
  assert.deepEqual(await user.sent(), ['{"n":9007199254740993}']);
});

test("a server's question is answered", async () => {
  const session = newUser().session({ agent: "travel" });
  const call = await session.call("book", {});
  assert.deepEqual(call.question.schema.properties, { seat_row: { type: "integer" } });
  assert.equal((await session.answer(call, { seat_row: 7 })).content, "accept map[seat_row:7]");
  assert.equal((await session.answer(await session.call("book", {}), "decline")).content, "decline map[]");
});

test("a lost answer is asked for again", async () => {
  const user = newUser();
  let requests = 0;
  const client = new Toolcrib({
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (++requests === 1) throw new TypeError("cut");
      return response;
    },
  });
  assert.equal((await user.session({ client }).call("note", { n: 1 })).status, "succeeded");
  assert.deepEqual([requests, await user.sent()], [2, ['{"n":1}']]);
});

test("a refusal is a result, and a fault is typed", async () => {
  const { session } = newUser();
  assert.equal((await session().call("note", { n: -1 })).error.code, "POLICY_DENIED");
  assert.equal((await session().call("note", "{oops")).error.code, "INVALID_ARGUMENTS");
  await assert.rejects(session({ client: new Toolcrib({ apiKey: "wrong" }) }).tools(), AuthenticationError);
  await assert.rejects(session({ agent: "nobody" }).tools(), NotFoundError);
});

test("a check sends nothing, and the user decides", async () => {
  const user = newUser();
  const session = user.session();
  assert.equal((await session.check("erase", { n: 1 })).decision, "user_approval");
  assert.deepEqual(await user.calls(), []);
  const { waitingFor } = await session.call("erase", { n: 1 });
  assert.equal((await session.decide(waitingFor.id, true)).status, "succeeded");
  await assert.rejects(session.decide(waitingFor.id, false), ConflictError);
  assert.equal((await session.cancel((await session.call("erase", { n: 2 })).id)).error.code, "CANCELLED");
  assert.deepEqual(await user.sent(), ['{"n":1}']);
});

test("a wait for staff outlasts a restart", async () => {
  const call = await newUser().session().call("refund", { n: 1 });
  assert.equal((await call.wait({ timeout: 50 })).status, "pending");
  const waiting = call.wait();
  await restartServer();
  await staff.decide(call.approval.id, true);
  assert.equal((await waiting).content, '{"n":1}');
});

test("an account is connected from bind", async () => {
  const session = newUser().session();
  const mail = async () => (await session.tools()).find(({ name }) => name === "send_mail");
  const form = await fetch((await mail()).connect.url);
  const cookie = form.headers
    .getSetCookie()
    .map((each) => each.split(";")[0])
    .join("; ");
  const body = new URLSearchParams({ secret: "the-users-own-token" });
  const page = await (await fetch(form.url, { method: "POST", body, headers: { cookie } })).text();
  assert.equal(await session.confirmConnection(/<code[^>]*>([^<]+)/.exec(page)[1]), "mail");
  assert.equal((await mail()).connect, undefined);
});

async function replyTo(session, message) {
  let reply = "";
  for await (const event of session.stream(message)) {
    for (const { id } of event.outcome?.interrupts ?? []) await session.decide(id, true);
    if (event.type === "TEXT_MESSAGE_CONTENT") reply += event.delta;
  }
  return reply;
}

test("a run is streamed through an approval", async () => {
  assert.match(await replyTo(newUser().session(), 'erase {"n":1}'), /\{"n":1\}/);
});

test("a webhook names its user and its call", async () => {
  const user = newUser();
  const call = await user.session().call("hook", { n: 1 });
  const { body, headers } = JSON.parse(call.content);
  const secret = "whsec_c2lnbmluZy1rZXktZm9yLXRlc3Rz";
  const hook = await verifyWebhook(body, headers, secret);
  assert.deepEqual([hook.call, hook.user.id, hook.data], [call.id, user.id, { n: 1 }]);
  await assert.rejects(verifyWebhook(`${body} `, headers, secret), InvalidWebhookError);
});

test("functions run in the calling process", async (t) => {
  t.mock.method(console, "error", () => {});
  const user = newUser();
  const session = user.session({ functions });
  const lookup = (await session.tools()).find(({ name }) => name === "lookup");
  assert.deepEqual([lookup.description, lookup.inputSchema.required], ["Finds an order.", ["n"]]);
  assert.equal((await session.call("double", { n: 9007199254740993n })).content, "18014398509481986");
  assert.match((await session.call("lookup", { n: 404 })).content, /no such order/);
  const { content } = await session.call("lookup", { n: 500 });
  assert.match(content, /RangeError/);
  assert.doesNotMatch(content, /password/);
  assert.equal((await session.call("ship", { n: 13 })).error.code, "POLICY_DENIED");
  await session.call("ship", { n: 14 });
  assert.deepEqual(await user.sent(), ['{"n":14}']);
});

test("a function runs only after staff have approved", async () => {
  const user = newUser();
  const call = await user.session({ functions }).call("pay");
  await staff.decide(call.approval.id, true);
  assert.deepEqual(ran, []);
  assert.equal((await user.session({ functions }).wait(call.id)).content, `paid for ${user.id}`);
  assert.deepEqual(ran, [call.id]);
});

test("a worker serves a server-side agent across a restart", async (t) => {
  const worker = new Toolcrib().serve(functions, { signal: t.signal });
  const session = newUser().session();
  assert.equal((await session.call("double", { n: 2 })).content, "4");
  assert.equal((await list("/workers")).find(({ name }) => name === "crm").connected.length, 1);
  await restartServer();
  assert.match(await Promise.race([worker, replyTo(session, 'double {"n":21}')]), /42/);
});
