package behaviour_test

import "testing"

func TestArgumentsAreConvertedOnlyWhereTheSchemaLeavesNoDoubt(t *testing.T) {
	c := quick(t, one(`http: {method: POST, url: "${API}/echo"}, controls: {rules: [{when: "has(args.count) && args.count > 50", then: deny}]},
		input_schema: {type: object, additionalProperties: false, properties: {
			count: {type: integer}, gift: {type: boolean}, zip: {type: string}, either: {type: [string, integer]}, size: {enum: [S, M]},
			tags: {type: array, items: {type: integer}}, to: {type: object, properties: {floor: {type: integer}}}}}`))
	for given, sent := range map[string]string{
		`{"count":"2"}`:                `{"count":2}`,
		`{"gift":"True"}`:              `{"gift":true}`,
		`{"zip":10115}`:                `{"zip":"10115"}`,
		`{"zip":12345678901234567890}`: `{"zip":"12345678901234567890"}`,
		`{"tags":"[1, \"2\"]"}`:        `{"tags":[1,2]}`,
		`{"tags":7}`:                   `{"tags":[7]}`,
		`{"to":"{\"floor\": \"3\"}"}`:  `{"to":{"floor":3}}`,
		`{"size":"m"}`:                 `{"size":"M"}`,
		`{"count":"","zip":""}`:        `{"zip":""}`,
		`{"either":"2","count":"2"}`:   `{"count":2,"either":"2"}`,
		`{"arguments":{"count":"2"}}`:  `{"count":2}`,
	} {
		call := c.call("t", given).succeeded().has("arguments", sent)
		call.content().has("body", sent)
		equal(t, call.text("warnings.#") != "", true)
	}
	c.call("t", `{"count":"2"}`).has("warnings.0", "count was converted from text to number")
	c.call("t", `{"count":"51"}`).failed("POLICY_DENIED")
	for _, given := range []string{
		`{"count":"2.5"}`, `{"count":"1,000"}`, `{"count":"007"}`, `{"gift":"yes"}`, `{"gift":1}`, `{"tags":"1,2"}`,
	} {
		c.call("t", given).failed("INVALID_ARGUMENTS")
	}
}
