import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { frameworks } from "./frameworks.ts";
import { functions, newUser, restartServer, staff } from "./rig.ts";

for (const [name, framework] of Object.entries(frameworks)) {
  const begin = (agent = "a") => {
    const user = newUser();
    return { user, turn: (given) => framework(user.session({ agent, functions }), given) };
  };

  describe(name, () => {
    test("results and refusals reach the model", async () => {
      const { user, turn } = begin();
      const { reply } = await turn({ message: 'note {"n":9007199254740993}\nnote {"n":-1}\ndouble {"n":21}' });
      assert.match(reply, /^\{"n":9007199254740993\}\n.*Not below zero.*\n42$/);
      assert.deepEqual(await user.sent(), ['{"n":9007199254740993}']);
    });

    for (const [approved, status, sent] of [
      [true, "approved", ['{"n":1}']],
      [false, "denied", []],
    ]) {
      test(`a call is ${status} in Toolcrib too, and once however often it is resumed`, async () => {
        const { user, turn } = begin();
        const { state } = await turn({ message: 'erase {"n":1}' });
        assert.deepEqual(await user.sent(), []);
        for (const _ of [1, 2]) assert.match((await turn({ state, approved })).reply, approved ? /"n":1/ : /denied/i);
        assert.deepEqual(
          (await user.calls()).map(({ approval }) => approval.status),
          [status],
        );
        assert.deepEqual(await user.sent(), sent);
      });
    }

    test("staff can be awaited", async () => {
      const { user, turn } = begin();
      const running = turn({ message: 'refund {"n":1}' });
      while (!(await user.calls()).length) await Promise.race([running, setTimeout(20)]);
      assert.deepEqual(await user.sent(), []);
      await staff.decide((await user.calls())[0].approval.id, true);
      assert.equal((await running).reply, '{"n":1}');
    });

    test("what search_tools finds is callable", async () => {
      const { user, turn } = begin("picky");
      // The message fits refund best, which takes the only place.
      const message = 'note {"n":1}\nrefund {"refunds an order":1}';
      assert.equal((await turn({ message })).reply, "not offered: note");
      await turn({ message: `search_tools {"query":"note"}\n${message}` });
      assert.deepEqual(await user.sent(), ['{"n":1}']);
    });

    test("a server's question is dismissed", async () => {
      assert.equal((await begin("travel").turn({ message: "book {}" })).reply, "cancel map[]");
    });
  });
}

test("a pause for staff outlasts both sides", async () => {
  const paused = [];
  for (const [name, framework] of Object.entries(frameworks)) {
    const user = newUser();
    paused.push({
      name,
      ...user,
      ...(await framework(user.session({ functions }), { message: "pay {}", staff: "pause" })),
    });
  }
  await restartServer();
  for (const { calls } of paused) await staff.decide((await calls())[0].approval.id, true);
  const replies = execFileSync(process.execPath, [`${import.meta.dirname}/frameworks.ts`, JSON.stringify(paused)]);
  assert.equal(String(replies), paused.map(({ id }) => `paid for ${id}\n`).join(""));
});
