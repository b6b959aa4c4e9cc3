package http

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var (
	graphQLAddress  = regexp.MustCompile(`(?i)graphql|/gql\b`)
	graphQLDocument = regexp.MustCompile(`"query"\s*:\s*"(\s|\\n)*(query\b|mutation\b|\{(\s|\\n|[\w:])+[({])`)
)

func speaksGraphQL(definition *tool.HTTP) bool {
	return graphQLAddress.MatchString(definition.URL) || graphQLDocument.Match(definition.Body)
}

// readGraphQL fails a reply that has errors and no data, and notes the errors of one that has both.
func readGraphQL(result *tool.Result) *tool.Failure {
	var reply struct {
		Data   jsonvalue.Object `json:"data"`
		Errors jsonvalue.Array  `json:"errors"`
	}
	if !bytes.Contains(result.Content, []byte(`rrors":[`)) || jsonvalue.Load(result.Content, &reply) != nil {
		return nil
	}
	answered, declined := 0, 0
	for _, field := range reply.Data {
		// By a wide convention, a mutation that was declined says why in its own payload.
		payload, _ := field.(jsonvalue.Object)
		if reasons, _ := payload["userErrors"].(jsonvalue.Array); len(reasons) > 0 {
			declined++
		} else if field != nil {
			answered++
		}
	}
	switch count := len(reply.Errors) + declined; {
	case count > 0 && answered == 0:
		return &tool.Failure{Code: tool.UpstreamError, Message: "the upstream reported an error", Body: *result, Delivery: tool.Answered}
	case count > 0:
		result.Notes = append(result.Notes, fmt.Sprintf("Part of the request failed, so this is not whole (GraphQL errors: %d).", count))
	}
	return nil
}
