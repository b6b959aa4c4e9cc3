import { expect, test } from "@playwright/test";
import { parseCurl } from "../dashboard/src/tools/input/curl";

const url = "https://api.example.com/v1";

const readable: [string, object][] = [
  [`curl ${url} -H "Authorization: Bearer $TOKEN"`, { http: { method: "GET", url }, auth: { type: "bearer" } }],
  [`curl ${url}`, { http: { method: "GET", url } }],
  [`$ curl -sSL -XDELETE "${url}" | jq .`, { http: { method: "DELETE", url } }],
  [
    `curl -G ${url}?flag= --data-urlencode 'q=a&b c'`,
    { http: { method: "GET", url: `${url}?flag=`, query: [{ name: "q", value: "a&b c" }] } },
  ],
  [
    `curl ${url} -H 'content-type: application/json' -H 'Host: x' --data-raw $'{"a":"it\\'s"}' --compressed`,
    { http: { method: "POST", url, body: { a: "it's" } } },
  ],
  [
    `curl ${url} -u key: -d amount=5 -d 'tags[]=a' -d 'tags[]=b'`,
    {
      http: { method: "POST", url, body: { amount: "5", tags: ["a", "b"] }, body_format: "form" },
      auth: { type: "header", name: "Authorization", value: "Basic a2V5Og==" },
    },
  ],
  [
    `curl ${url} -H 'Idempotency-Key: 1' -H "X-Api-Key: s" -F note=hi`,
    {
      http: {
        method: "POST",
        url,
        headers: [{ name: "Idempotency-Key", value: "1" }],
        body: { note: "hi" },
        body_format: "multipart",
      },
      auth: { type: "api_key", name: "X-Api-Key", key: "s" },
    },
  ],
  [
    `curl '${url}?api_key=s' -H 'Content-Type: text/xml' -d '<a b="c"/>'`,
    {
      http: {
        method: "POST",
        url,
        headers: [{ name: "Content-Type", value: "text/xml" }],
        body: '<a b="c"/>',
        body_format: "text",
      },
      auth: { type: "api_key", in: "query", name: "api_key", key: "s" },
    },
  ],
  [`curl -k --request=PUT --url=${url}`, { http: { method: "PUT", url } }],
  [
    `curl ${url} --json '{"query":"query{viewer{login}}","id":"{id}"}'`,
    { http: { method: "POST", url, body: { query: "query{viewer\\{login}}", id: "{id}" } } },
  ],
];

const refused: [string, string][] = [
  [`wget ${url}`, "must start with curl"],
  [`curl '${url}`, "never closed"],
  [`curl ${url} ${url}`, "exactly one URL"],
  [`curl ${url} -d @body.json`, "reads a file"],
  [`curl ${url} --cert me.pem`, "--cert"],
];

test("curl commands become requests", () => {
  for (const [command, request] of readable) expect(parseCurl(command), command).toEqual(request);
});

test("a curl command that cannot become a request says why", () => {
  for (const [command, reason] of refused) expect(() => parseCurl(command), command).toThrow(reason);
});
