import { listen } from "./standIns";

/** A vendor that signs anyone in by OAuth at once, and has a little of Slack's API. */
export const startVendor = () =>
  listen(({ url }, response) => {
    const { pathname, searchParams } = new URL(url, "http://vendor");
    const reply = (value: object) => response.end(JSON.stringify(value));
    // Some providers cut a sign-in window off from the page that opened it.
    if (searchParams.has("isolated")) response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    if (pathname === "/authorize") {
      const back = new URLSearchParams({ code: "granted", state: searchParams.get("state") ?? "" });
      response.writeHead(302, { Location: `${searchParams.get("redirect_uri")}?${back}` }).end();
    } else if (pathname === "/token") reply({ access_token: "vendor-token", token_type: "bearer" });
    else if (pathname !== "/conversations.list") reply({ ok: true, ts: "1712.5", status: "shipped" });
    else if (searchParams.has("cursor")) reply({ ok: true, channels: [{ id: "C2", name: "refunds" }] });
    else reply({ ok: true, channels: [{ id: "C1", name: "general" }], response_metadata: { next_cursor: "more" } });
  });
