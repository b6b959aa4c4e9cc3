import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { Toolcrib } from "toolcrib";

const start = (example, ...args) =>
  spawn(process.execPath, [`${import.meta.dirname}/../examples/${example}.ts`, ...args], {
    stdio: ["pipe", "pipe", "inherit"],
  });

for (const example of ["with-ai", "with-openai-agents"]) {
  test(`${example} asks before it deletes`, async () => {
    const { stdin, stdout } = start(example, 'delete_note {"title":"milk"}\nlist_notes {}');
    let printed = "";
    for await (const text of stdout) {
      printed += text;
      if (printed.endsWith("[y/n] ")) stdin.write("y\n");
    }
    assert.match(printed, /\[y\/n\] Deleted milk\n\{"dentist":"Tuesday at nine"\}\n$/);
  });
}

test("the worker serves until it is stopped", async () => {
  const worker = start("notes");
  const call = await new Toolcrib()
    .session("notes", { user: { id: "ann" } })
    .call("list_notes")
    .finally(() => worker.kill());
  assert.match(call.content, /Buy milk/);
  assert.deepEqual(await once(worker, "exit"), [0, null]);
});
