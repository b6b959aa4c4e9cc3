import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/**
 * The binary that TOOLCRIB_TEST_BINARY names, or else one built from this checkout.
 * @returns {string}
 */
export function binary() {
  if (process.env.TOOLCRIB_TEST_BINARY) return process.env.TOOLCRIB_TEST_BINARY;
  const built = fileURLToPath(new URL("../node_modules/.cache/toolcrib", import.meta.url));
  execFileSync("go", ["build", "-o", built, "."], { cwd: new URL("../..", import.meta.url), stdio: "inherit" });
  return built;
}

/**
 * Starts a server on loopback with an empty data folder.
 * @param {string[]} command
 */
export async function startServer(command = ["serve", "--allow-address", "127.0.0.1"]) {
  const data = await mkdtemp(join(tmpdir(), "toolcrib-"));
  const key = randomBytes(24).toString("hex");
  let running = await launch(command, data, "127.0.0.1:0", key);
  const { link, printed } = running;
  /** Kills the server, and starts it again on the same address. */
  async function restart() {
    await running.kill();
    running = await launch(command, data, new URL(link).host, key);
  }
  async function stop() {
    await running.kill();
    await rm(data, { recursive: true });
  }
  return { url: new URL(link).origin, link, printed, key, restart, stop };
}

/**
 * @param {string[]} command
 * @param {string} data
 * @param {string} address
 * @param {string} key
 */
async function launch(command, data, address, key) {
  // No other variable is passed on, so that nobody's own database or model key is picked up. No test reaches the public registry.
  const child = spawn(binary(), [...command, "--data", data, "--listen", address], {
    env: { TOOLCRIB_ADMIN_KEY: key, TOOLCRIB_MCP_REGISTRY: "off" },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const exited = once(child, "exit");
  let printed = "";
  await new Promise((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        printed += `${line}\n`;
        if (line.startsWith("Toolcrib is ready")) resolve(undefined);
      });
    }
    exited.then(() => reject(new Error(`the server ended before it was ready:\n${printed}`)), reject);
  });
  async function kill() {
    child.kill("SIGKILL");
    await exited;
  }
  return { link: /http\S+\/join#\S+/.exec(printed)?.[0] ?? "", printed, kill };
}
