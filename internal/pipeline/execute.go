package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
)

const (
	defaultInitialDelay = 200 * time.Millisecond
	defaultMaxDelay     = 5 * time.Second
	defaultBackoff      = 2
	// maxRetryAfter is the longest wait that an upstream may ask for, unless max_delay is longer.
	maxRetryAfter = 30 * time.Second
)

// riskOrder ranks what is known about a failed attempt by how likely it is to have had an effect.
var riskOrder = map[tool.Delivery]int{tool.Unsent: 0, tool.Rejected: 1, tool.Answered: 2, tool.Unknown: 3}

// execute sends the request until it succeeds or may not be sent again. worst is what is known
// of the attempts before a restart.
func (c *call) execute(ctx context.Context, worst tool.Delivery) *outcome {
	timeout := c.tool.Controls.Timeout.Or(tool.DefaultTimeout)
	if c.state.Course.Cause != nil {
		timeout = max(timeout, tool.WorkflowTimeout) // a short timeout may be the very cause
	}
	ctx = outbound.WithTurns(c.traced(ctx), c.share().largeReplies)
	if len(c.tool.Secrets)+len(c.secrets) > 0 {
		ctx = outbound.WithQuerySecrets(ctx, slices.Concat(c.tool.Secrets, c.secrets)...)
	}
	for retries := 0; ; retries++ {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		result, failure := c.sendFenced(attempt)
		cancel()
		if c.row.Attempts++; len(result.Waiting) > 0 || result.TurnsBack || result.Asking != nil {
			return &outcome{result: result}
		}
		if failure == nil && result.Question == nil {
			failure = c.failInside(result)
		}
		if failure == nil {
			c.note("execute", describeStatus(result.Status))
			if result.Question == nil {
				result = c.scrub(result)
			}
			return &outcome{result: result}
		}
		c.note("execute", fmt.Sprintf("%s: %s", failure.Code, c.sanitise(failure.Message)))
		delay, again := c.retryDelay(failure, worst, retries)
		if riskOrder[failure.Delivery] > riskOrder[worst] {
			worst = failure.Delivery
		}
		if !again || !sleep(ctx, delay) {
			failure.Delivery, failure.Body = worst, c.scrub(failure.Body)
			return &outcome{failure: failure}
		}
		c.note("retry", "waited")
	}
}

func describeStatus(status int) string {
	if status == 0 {
		return "answered"
	}
	return fmt.Sprint("HTTP ", status)
}

func (c *call) retryDelay(failure *tool.Failure, worst tool.Delivery, retries int) (time.Duration, bool) {
	retry := c.tool.Controls.Retry
	safe := c.tool.Safety.IsRead() || c.tool.Controls.IdempotencyHeader != "" || failure.Delivery == tool.Unsent
	// An upstream answers 409 while it still works on an earlier attempt with the same key.
	stillWorking := worst == tool.Unknown && failure.Body.Status == http.StatusConflict
	maxDelay := retry.MaxDelay.Or(max(defaultMaxDelay, time.Duration(retry.InitialDelay)))
	if retries >= retry.Count || !safe || !failure.Transient && !stillWorking || failure.RetryAfter > max(maxDelay, maxRetryAfter) {
		return 0, false
	}
	growth := math.Pow(cmp.Or(retry.BackoffFactor, defaultBackoff), float64(retries))
	// Jitter only lengthens a delay, so that the configured one is a floor.
	backoff := min(float64(retry.InitialDelay.Or(defaultInitialDelay))*growth*(1+rand.Float64()/4), float64(maxDelay))
	return max(time.Duration(backoff), failure.RetryAfter), true
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Longest is the most time that a tool's call can take without a pause.
func Longest(t *catalog.Attachment) time.Duration {
	controls := t.Controls
	attempt := controls.Timeout.Or(tool.DefaultTimeout)
	retry := attempt + max(time.Duration(controls.Retry.MaxDelay), time.Duration(controls.Retry.InitialDelay), maxRetryAfter)
	total := attempt + time.Duration(controls.Retry.Count)*retry
	for _, shaping := range t.Shapings {
		if check := shaping.Settings.Guardrail.Check; check != nil {
			total += check.Timeout.Or(defaultCheckTimeout)
		}
	}
	if t.ReadsFacts() {
		total += factsTimeout
	}
	return total
}
