// Usage: node validate.cjs PACKAGE_JSON DOCUMENT... < gzipped introspection. Prints each mistake and deprecated use.
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { gunzipSync } = require("node:zlib");

const [from, ...documents] = process.argv.slice(2);
const graphql = createRequire(from)("graphql");
const schema = graphql.buildClientSchema(JSON.parse(gunzipSync(readFileSync(0))).data, { assumeValid: true });
const rules = [...graphql.specifiedRules, graphql.NoDeprecatedCustomRule];
for (const path of documents) {
  for (const mistake of graphql.validate(schema, graphql.parse(readFileSync(path, "utf8")), rules)) {
    console.log(`${path}: ${mistake.message}`);
  }
}
